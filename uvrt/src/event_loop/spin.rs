//! The adaptive spin, for the loop and for the pool.
//!
//! Putting a thread to sleep and waking it is half of a round trip. So a thread about to sleep
//! looks for work for a moment first, for as long as that tends to find some.

use std::time::{Duration, Instant};

use crate::sys::sync;

const WINDOW: Duration = Duration::from_micros(30);
const MAX_BACK_OFF: u16 = 256;
/// This many hits in a row halve the back-off.
const STREAK: u8 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spin {
    back_off: u16,
    /// Waits that will not spin.
    skips: u16,
    hits: u8,
}

impl Spin {
    /// Whether this wait should spin.
    pub(crate) fn is_due(&mut self) -> bool {
        let due = self.skips == 0;
        self.skips = self.skips.saturating_sub(1);
        due
    }

    /// Calls `found` until it holds or the window ends, but not past `limit`.
    pub(crate) fn run(&mut self, limit: Option<Instant>, mut found: impl FnMut() -> bool) -> bool {
        let end = sync::now() + WINDOW;
        loop {
            let hit = found();
            let now = sync::now();
            if now >= end {
                // A late hit means that the thread was preempted, perhaps by the very thread it
                // was waiting for. That is no reason to spin again.
                self.back_off = (self.back_off * 2).clamp(1, MAX_BACK_OFF);
                (self.skips, self.hits) = (self.back_off, 0);
                return hit;
            }
            if hit {
                self.hits = (self.hits + 1) % STREAK;
                if self.hits == 0 {
                    self.back_off /= 2;
                }
                return true;
            }
            if limit.is_some_and(|limit| now >= limit) {
                return false;
            }
            // Never `yield_now`: beside a CPU hog that gives away a whole time slice.
            std::hint::spin_loop();
        }
    }
}
