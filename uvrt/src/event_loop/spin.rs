//! The adaptive spin, for the loop and for the pool.
//!
//! Putting a thread to sleep and waking it is half of a round trip. So a thread about to sleep
//! looks for work for a moment first, for as long as that pays. It does not if it finds nothing, or
//! if the work that it finds would have come just as fast without it.

use std::time::{Duration, Instant};

use crate::sys::sync;

/// Long enough for a peer that has to wake up first, in a virtual machine too.
pub(super) const WINDOW: Duration = Duration::from_micros(80);
const MAX_BACK_OFF: u32 = 512;
/// This many hits in a row halve the back-off.
const STREAK: u8 = 16;
/// A spin shorter than this costs no more CPU than the sleep that it saves.
const CHEAP: Duration = Duration::from_micros(8);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spin {
    back_off: u32,
    /// Waits that will not spin because it missed.
    skips: u32,
    /// Waits that will not spin because of the audit.
    rests: u32,
    hits: u8,
    audit: Audit,
    stand: Option<Stand>,
}

impl Spin {
    /// For a pool worker, which now and then spins for much longer; see [`Stand`].
    pub(crate) fn persistent() -> Self {
        Self { stand: Some(Stand::default()), ..Self::default() }
    }

    /// Whether this wait should spin.
    pub(crate) fn is_due(&mut self) -> bool {
        let due = self.skips == 0 && self.rests == 0;
        (self.skips, self.rests) = (self.skips.saturating_sub(1), self.rests.saturating_sub(1));
        due
    }

    /// The other side is spinning. Were each to back off by itself, the two would seldom spin at the
    /// same time, and only then does either gain.
    pub(crate) fn join_in(&mut self) {
        self.skips = 0;
    }

    /// Calls `found` until it holds or the window ends, but not past `limit`. `served` is a running
    /// count of the caller's work.
    pub(crate) fn run(
        &mut self,
        limit: Option<Instant>,
        served: usize,
        mut found: impl FnMut() -> bool,
    ) -> bool {
        let start = Mark { at: sync::now(), served };
        self.rests = self.audit.review(start);
        if self.rests > 0 {
            return false;
        }
        let window = self.stand.as_mut().map_or(WINDOW, |stand| stand.window(start, self.back_off));
        loop {
            let (hit, now) = (found(), sync::now());
            if now - start.at >= window {
                // A late hit means that the thread was preempted, perhaps by the very thread it
                // was waiting for. That is no reason to spin again.
                self.back_off = (self.back_off * 2).clamp(1, MAX_BACK_OFF);
                (self.skips, self.hits) = (self.back_off, 0);
                return hit;
            }
            if hit {
                self.hits = (self.hits + 1) % STREAK;
                self.back_off /= if self.hits == 0 { 2 } else { 1 };
                self.audit.charge(WINDOW.min(now - start.at), start);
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

/// A scheduler, or a hypervisor's, puts two threads that keep waking each other on one core, where
/// every spin misses. It parts them only when it sees both runnable for milliseconds. So while work
/// is dense and the spin keeps missing, one spin lasts that long; ever more rarely if it is no use.
#[derive(Clone, Copy, Debug, Default)]
struct Stand {
    last: Option<Mark>,
    failures: u32,
}

impl Stand {
    const WINDOW: Duration = Duration::from_millis(4);
    const FIRST_PAUSE: Duration = Duration::from_millis(5);
    const MAX_FAILURES: u32 = 7;
    /// Work is dense if it comes at least this often.
    const DENSE: Duration = Duration::from_micros(200);

    fn window(&mut self, now: Mark, back_off: u32) -> Duration {
        if back_off == 0 {
            *self = Self::default();
            return WINDOW;
        }
        let last = *self.last.get_or_insert(now);
        if now.at - last.at < Self::FIRST_PAUSE * (1 << self.failures) {
            return WINDOW;
        }
        self.last = Some(now);
        if now.rate_since(last) * Self::DENSE.as_secs_f64() < 1.0 {
            return WINDOW;
        }
        self.failures = (self.failures + 1).min(Self::MAX_FAILURES);
        Self::WINDOW
    }
}

/// Requests that come evenly, just inside the window, make every spin a hit and keep a core busy
/// for nothing. A peer that waits for our answer looks the same, but slows down when we sleep. So
/// after many costly spins, some waits sleep on trial, and the two rates of work are compared.
#[derive(Clone, Copy, Debug, Default)]
struct Audit {
    /// When the costly spins began, or the trial.
    since: Option<Mark>,
    cost: Duration,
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

impl Mark {
    /// Work served in a second.
    fn rate_since(self, earlier: Mark) -> f64 {
        self.served.wrapping_sub(earlier.served) as f64 / (self.at - earlier.at).as_secs_f64()
    }
}

impl Audit {
    const TRIAL_WAITS: u32 = 64;
    /// Time spent in costly spins before a trial. It doubles with each win.
    const BUDGET: Duration = Duration::from_millis(1);
    /// Waits that sleep after a lost trial. They double with each loss.
    const REST: u32 = 256;
    const MAX_RECORD: i32 = 7;
    /// The spin must make work this much faster.
    const MARGIN: f64 = 1.15;

    fn charge(&mut self, spun: Duration, start: Mark) {
        if spun > CHEAP {
            self.since.get_or_insert(start);
            self.cost += spun;
        } else if self.since.is_some() {
            self.cost = self.cost.saturating_sub(CHEAP);
            self.since.take_if(|_| self.cost.is_zero());
        }
    }

    /// Returns how many waits must now go without a spin.
    fn review(&mut self, now: Mark) -> u32 {
        let is_due =
            self.rate_to_beat.is_some() || self.cost >= Self::BUDGET * (1 << self.record.max(0));
        let Some(since) = self.since.take_if(|_| is_due) else { return 0 };
        let rate = now.rate_since(since);
        match self.rate_to_beat.take() {
            None => {
                (self.since, self.rate_to_beat, self.cost) =
                    (Some(now), Some(rate), Duration::ZERO);
                Self::TRIAL_WAITS
            }
            Some(with_spin) if with_spin > rate * Self::MARGIN => {
                self.record = (self.record + 1).clamp(1, Self::MAX_RECORD);
                0
            }
            Some(_) => {
                self.record = (self.record - 1).clamp(-Self::MAX_RECORD, -1);
                Self::REST << -self.record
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
