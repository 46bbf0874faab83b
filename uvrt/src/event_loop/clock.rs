//! A loop's clock, which tests can pause, and the compact form of time that timers use.

use std::sync::LazyLock;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::current;

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// Nanoseconds from the first use of any clock. Saturates 292 years either side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(pub(crate) i64);

#[inline]
fn nanos(duration: Duration) -> i64 {
    duration.as_nanos().try_into().unwrap_or(i64::MAX)
}

impl Moment {
    pub(crate) const NEVER: Moment = Moment(i64::MAX);

    /// The time on the clock of the loop that this thread runs or works for.
    #[inline]
    pub(crate) fn now() -> Self {
        current::with(|core| match core {
            Some(core) => core.shared.clock.now(),
            None => current::ambient().map_or_else(Self::real, |shared| shared.clock.now()),
        })
    }

    #[inline]
    pub(crate) fn real() -> Self {
        let epoch = *EPOCH;
        Self(nanos(Instant::now() - epoch))
    }

    #[inline]
    pub(crate) fn after(self, delay: Duration) -> Self {
        match nanos(delay) {
            i64::MAX => Self::NEVER,
            delay => Self(self.0.saturating_add(delay)),
        }
    }

    /// Zero if `earlier` is not.
    pub(crate) fn since(self, earlier: Moment) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }
}

impl From<Instant> for Moment {
    fn from(instant: Instant) -> Self {
        match instant.checked_duration_since(*EPOCH) {
            Some(after) => Self(nanos(after)),
            None => Self(-nanos(*EPOCH - instant)),
        }
    }
}

impl From<Moment> for Instant {
    fn from(moment: Moment) -> Self {
        let distance = Duration::from_nanos(moment.0.unsigned_abs());
        if moment.0 < 0 { *EPOCH - distance } else { *EPOCH + distance }
    }
}

/// Only the loop's own thread changes it.
#[derive(Debug)]
pub(crate) struct Clock {
    paused_at: AtomicI64,
    /// How far pauses and jumps have put it ahead of real time.
    lead: AtomicI64,
}

const RUNNING: i64 = i64::MIN;

impl Default for Clock {
    fn default() -> Self {
        Self { paused_at: AtomicI64::new(RUNNING), lead: AtomicI64::new(0) }
    }
}

impl Clock {
    #[inline]
    pub(crate) fn now(&self) -> Moment {
        match self.paused_at.load(Relaxed) {
            RUNNING => Moment(Moment::real().0.saturating_add(self.lead.load(Relaxed))),
            paused_at => Moment(paused_at),
        }
    }

    #[inline]
    pub(crate) fn is_paused(&self) -> bool {
        self.paused_at.load(Relaxed) != RUNNING
    }

    /// Stops the clock at `moment`, unless it is already past that.
    pub(crate) fn pause_at(&self, moment: Moment) {
        self.paused_at.store(moment.max(self.now()).0, Relaxed);
    }

    pub(crate) fn resume(&self) {
        self.lead.store(self.now().0 - Moment::real().0, Relaxed);
        self.paused_at.store(RUNNING, Relaxed);
    }

    /// When the running clock will show `moment`.
    pub(super) fn real_time_of(&self, moment: Moment) -> Instant {
        Moment(moment.0.saturating_sub(self.lead.load(Relaxed))).into()
    }
}
