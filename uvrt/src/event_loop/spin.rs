//! The adaptive spin, for the loop and for the pool.
//!
//! Putting a thread to sleep and waking it is half of a round trip. So a thread about to sleep
//! looks for work for a moment first, for as long as that pays. It does not if it finds nothing, or
//! if the work that it finds would have come just as fast without it.

use std::time::{Duration, Instant};

use crate::sys::sync;

/// Long enough for a peer that has to wake up first, in a virtual machine too.
pub(super) const WINDOW: Duration = Duration::from_micros(80);
const MAX_BACK_OFF: u32 = 1024;
/// This many hits in a row halve the back-off.
const STREAK: u8 = 16;
/// A spin shorter than this costs no more CPU than the sleep that it saves.
const CHEAP: Duration = Duration::from_micros(8);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spin {
    back_off: u32,
    /// Waits that will not spin.
    skips: u32,
    hits: u8,
    audit: Audit,
}

impl Spin {
    /// Whether this wait should spin.
    pub(crate) fn is_due(&mut self) -> bool {
        let due = self.skips == 0;
        self.skips = self.skips.saturating_sub(1);
        due
    }

    /// Calls `found` until it holds or the window ends, but not past `limit`. `served` is a running
    /// count of the caller's work.
    pub(crate) fn run(
        &mut self,
        limit: Option<Instant>,
        served: usize,
        mut found: impl FnMut() -> bool,
    ) -> bool {
        let start = sync::now();
        self.skips = self.audit.review(Mark { at: start, served });
        if self.skips > 0 {
            return false;
        }
        loop {
            let (hit, now) = (found(), sync::now());
            if now - start >= WINDOW {
                // A late hit means that the thread was preempted, perhaps by the very thread it
                // was waiting for. That is no reason to spin again.
                self.back_off = (self.back_off * 4).clamp(1, MAX_BACK_OFF);
                (self.skips, self.hits) = (self.back_off, 0);
                return hit;
            }
            if hit {
                self.hits = (self.hits + 1) % STREAK;
                self.back_off /= if self.hits == 0 { 2 } else { 1 };
                self.audit.charge(now - start, Mark { at: start, served });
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

/// Requests that come evenly, just inside the window, make every spin a hit and keep a core busy
/// for nothing. A peer that waits for our answer looks the same, but slows down when we sleep. So
/// after many costly spins, some waits sleep on trial, and the two rates of work are compared.
#[derive(Clone, Copy, Debug, Default)]
struct Audit {
    /// When the costly spins began, or the trial.
    since: Option<Mark>,
    costly_spins: u32,
    /// During a trial, the rate of work with the spin.
    rate_to_beat: Option<f64>,
    /// How many trials in a row the spin has won, or if negative, lost.
    record: i32,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    at: Instant,
    served: usize,
}

impl Audit {
    const TRIAL_WAITS: u32 = 64;
    /// Costly spins before a trial, and waits that sleep after a lost one. Each doubles with every
    /// further win or loss.
    const BASE: u32 = 128;
    const MAX_RECORD: i32 = 6;
    /// The spin must make work this much faster.
    const MARGIN: f64 = 1.15;

    fn charge(&mut self, spun: Duration, start: Mark) {
        if spun > CHEAP {
            self.since.get_or_insert(start);
            self.costly_spins += 1;
        } else if self.costly_spins > 0 {
            self.costly_spins -= 1;
            self.since.take_if(|_| self.costly_spins == 0);
        }
    }

    /// Returns how many waits must now go without a spin.
    fn review(&mut self, now: Mark) -> u32 {
        let is_due =
            self.rate_to_beat.is_some() || self.costly_spins >= Self::BASE << self.record.max(0);
        let Some(since) = self.since.take_if(|_| is_due) else { return 0 };
        let rate = now.served.wrapping_sub(since.served) as f64 / (now.at - since.at).as_secs_f64();
        match self.rate_to_beat.take() {
            None => {
                (self.since, self.rate_to_beat, self.costly_spins) = (Some(now), Some(rate), 0);
                Self::TRIAL_WAITS
            }
            Some(with_spin) if with_spin > rate * Self::MARGIN => {
                self.record = (self.record + 1).clamp(1, Self::MAX_RECORD);
                0
            }
            Some(_) => {
                self.record = (self.record - 1).clamp(-Self::MAX_RECORD, -1);
                Self::BASE << -self.record
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of waits that spin, when a request takes these many microseconds with and without.
    fn share_spinning(with_spin: u64, without: u64) -> f64 {
        let (mut audit, mut at, mut skips, mut spins) = (Audit::default(), Instant::now(), 0, 0);
        for served in 0..100_000 {
            skips = if skips == 0 { audit.review(Mark { at, served }) } else { skips - 1 };
            if skips == 0 {
                audit.charge(Duration::from_micros(with_spin - 4), Mark { at, served });
                spins += 1;
            }
            at += Duration::from_micros(if skips == 0 { with_spin } else { without });
        }
        f64::from(spins) / 100_000.0
    }

    #[test]
    fn a_costly_spin_stays_only_if_it_speeds_the_work_up() {
        assert!(share_spinning(28, 28) < 0.05);
        assert!(share_spinning(28, 50) > 0.98);
        assert_eq!(share_spinning(10, 10), 1.0);
    }
}
