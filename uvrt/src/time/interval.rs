//! Ticks at a fixed period.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use super::{Instant, Sleep, sleep_until};
use crate::event_loop::timers::{Deadline, Spacing};

/// A tick is missed when it is taken this much later than it was due, as in tokio.
const TOLERANCE: Duration = Duration::from_millis(5);

/// Ticks at once, in the next timers phase, and then every `period`.
///
/// # Panics
///
/// If `period` is zero.
///
/// ```
/// # uvrt::block_on(async {
/// let mut interval = uvrt::time::interval(std::time::Duration::from_millis(2));
/// let (first, second) = (interval.tick().await, interval.tick().await);
/// assert_eq!(second - first, interval.period());
/// # });
/// ```
#[track_caller]
pub fn interval(period: Duration) -> Interval {
    interval_at(Instant::now(), period)
}

/// Ticks at `start`, and then every `period`. Panics if that is zero.
#[track_caller]
pub fn interval_at(start: Instant, period: Duration) -> Interval {
    assert!(
        !period.is_zero(),
        "an interval's period must not be zero: use `yield_now` to run in every iteration"
    );
    Interval { next: sleep_until(start), period, on_missed: MissedTickBehavior::default() }
}

/// What an [`Interval`] does after a tick that was taken more than 5 ms late.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MissedTickBehavior {
    /// Gives the missed ticks one after another until it has caught up.
    #[default]
    Burst,
    /// Starts a new schedule from the late tick.
    Delay,
    /// Leaves the missed ticks out, and keeps to the schedule.
    Skip,
}

/// The ticks of [`interval`] and [`interval_at`]. It is also a stream of them.
#[derive(Debug)]
pub struct Interval {
    next: Sleep,
    period: Duration,
    on_missed: MissedTickBehavior,
}

impl Interval {
    /// Waits for the next tick, and returns when that was due.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future uses up no tick.
    pub async fn tick(&mut self) -> Instant {
        poll_fn(|cx| self.poll_tick(cx)).await
    }

    /// [`Self::tick`], for code that polls.
    #[inline]
    pub fn poll_tick(&mut self, cx: &mut Context<'_>) -> Poll<Instant> {
        ready!(Pin::new(&mut self.next).poll(cx));
        let (due, now) = (self.next.deadline(), Instant::now());
        let late = now - due;
        let base = match self.on_missed {
            MissedTickBehavior::Delay if late > TOLERANCE => now,
            // The remainder is under `late`, which two moments keep within 64 bits.
            MissedTickBehavior::Skip if late > TOLERANCE => {
                now - Duration::from_nanos((late.as_nanos() % self.period.as_nanos()) as u64)
            }
            _ => due,
        };
        // By its period: what is left of that would make a long timer look like a short one.
        let at = (base + self.period).moment();
        self.next.move_to(Deadline { at, spacing: Spacing::of(self.period) });
        Poll::Ready(due)
    }

    /// Makes the next tick due one period from now.
    pub fn reset(&mut self) {
        self.reset_after(self.period);
    }

    /// Makes the next tick due now.
    pub fn reset_immediately(&mut self) {
        self.reset_at(Instant::now());
    }

    /// Makes the next tick due `after` from now.
    pub fn reset_after(&mut self, after: Duration) {
        self.reset_at(Instant::now() + after);
    }

    /// Makes the next tick due at `deadline`.
    pub fn reset_at(&mut self, deadline: Instant) {
        Pin::new(&mut self.next).reset(deadline);
    }

    /// When the next tick is due.
    ///
    /// ```
    /// use uvrt::time::{Duration, Instant, interval_at};
    ///
    /// # uvrt::block_on(async {
    /// let (start, period) = (Instant::now(), Duration::from_secs(60));
    /// let mut ticks = interval_at(start, period);
    /// ticks.tick().await;
    /// assert_eq!(ticks.deadline(), start + period);
    /// # });
    /// ```
    pub fn deadline(&self) -> Instant {
        self.next.deadline()
    }

    /// The time between ticks.
    pub fn period(&self) -> Duration {
        self.period
    }

    /// What it does after a late tick.
    pub fn missed_tick_behavior(&self) -> MissedTickBehavior {
        self.on_missed
    }

    /// Sets what it does after a late tick.
    pub fn set_missed_tick_behavior(&mut self, behavior: MissedTickBehavior) {
        self.on_missed = behavior;
    }
}

impl futures_core::Stream for Interval {
    type Item = Instant;

    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Instant>> {
        self.poll_tick(cx).map(Some)
    }
}
