//! The timers phase, and when the loop must wake for it.

use std::cell::{Cell, RefCell};
use std::mem;
use std::task::{Poll, Waker};
use std::time::Duration;

use super::clock::Moment;
use super::target::Target;
use super::task_info::TaskRef;
pub(crate) use super::wheel::TimerKey;
use super::wheel::Wheel;
use super::{Core, Phase};

const PREFETCH: usize = 32;

/// How long after one wake-up for timers the next may come. One for each of many timers would cost
/// many times the CPU, so the longer a timer was set for, the more it shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spacing {
    None,
    Close,
    Wide,
}

impl Spacing {
    #[inline]
    pub(crate) fn of(delay: Duration) -> Self {
        match delay.as_millis() {
            0 => Self::None,
            1..10 => Self::Close,
            _ => Self::Wide,
        }
    }

    fn gap(self) -> Duration {
        match self {
            Self::None => Duration::ZERO,
            Self::Close => Duration::from_micros(250),
            Self::Wide => Duration::from_millis(2),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    pub(crate) at: Moment,
    pub(crate) spacing: Spacing,
}

impl Deadline {
    #[inline]
    pub(crate) fn after(now: Moment, delay: Duration) -> Self {
        Self { at: now.after(delay), spacing: Spacing::of(delay) }
    }

    #[inline]
    pub(crate) fn at(now: Moment, at: Moment) -> Self {
        Self { at, spacing: Spacing::of(at.since(now)) }
    }
}

/// When a sleeping loop should wake for its timers.
#[derive(Clone, Copy)]
pub(super) struct Alarm {
    pub(super) at: Moment,
    /// It is the very deadline of what may be a short timer.
    pub(super) is_exact: bool,
}

#[derive(Default)]
pub(crate) struct Timers {
    wheel: RefCell<Wheel<Target>>,
    /// The latest deadline that was set with each [`Spacing`].
    latest: [Cell<Moment>; 3],
    last_fired: Cell<Option<Moment>>,
    /// `Loop::now`, read when first asked for so that an iteration need not.
    cached_now: Cell<Option<Moment>>,
}

impl Timers {
    #[inline]
    pub(crate) fn arm(&self, deadline: Deadline, target: Target) -> TimerKey {
        let latest = &self.latest[deadline.spacing as usize];
        latest.set(latest.get().max(deadline.at));
        self.wheel.borrow_mut().insert(deadline.at, target)
    }

    /// Cancels a timer if it has not fired, and frees its key.
    #[inline]
    pub(crate) fn remove(&self, key: TimerKey) -> Target {
        self.wheel.borrow_mut().remove(key)
    }

    pub(super) fn next_deadline(&self) -> Moment {
        self.wheel.borrow_mut().next_deadline()
    }

    /// The closest spacing of any timer that may still be pending holds for all before it.
    pub(super) fn next_alarm(&self) -> Alarm {
        let next = self.next_deadline();
        let is_pending = |&spacing: &Spacing| next <= self.latest[spacing as usize].get();
        let spacing =
            [Spacing::None, Spacing::Close].into_iter().find(is_pending).unwrap_or(Spacing::Wide);
        // One that was armed when overdue does not wait, or a series of them would crawl.
        let last_fired = self.last_fired.get().filter(|&last| last < next);
        let at = last_fired.map_or(next, |last| next.max(last.after(spacing.gap())));
        Alarm { at, is_exact: at == next && spacing != Spacing::Wide }
    }

    /// Whether the timers phase would fire anything at `now`.
    pub(super) fn any_due(&self, now: Moment) -> bool {
        self.wheel.borrow_mut().collect(now)
    }

    #[inline]
    pub(crate) fn forget_now(&self) {
        self.cached_now.set(None);
    }

    pub(crate) fn for_each_waiting(&self, mut visit: impl FnMut(Moment, &Target)) {
        self.wheel.borrow_mut().all_waiting().for_each(|(at, target)| visit(at, target));
    }
}

impl Core {
    /// Ready once the timer has fired. Until then `waker` is the one that it will wake.
    #[inline]
    pub(crate) fn poll_timer(&self, key: TimerKey, waker: &Waker) -> Poll<()> {
        let wheel = &self.timers.wheel;
        let Some(is_known) = wheel.borrow_mut().waiting(key).map(|target| target.is(waker)) else {
            return Poll::Ready(());
        };
        if !is_known {
            let new = self.target_for(waker);
            let old = wheel.borrow_mut().waiting(key).map(|target| mem::replace(target, new));
            drop(old);
        }
        Poll::Pending
    }

    /// Wakes every waiting future, so that it finds another loop or fails.
    pub(crate) fn dismiss_timers(&self) {
        let mut wheel = self.timers.wheel.borrow_mut();
        let targets: Vec<_> = wheel.all_waiting().map(|(_, target)| mem::take(target)).collect();
        drop(wheel);
        targets.into_iter().for_each(|target| target.wake(self));
    }

    /// The time as of this phase, or of the last one that refreshed it.
    pub(crate) fn cached_now(&self) -> Moment {
        let now = self.timers.cached_now.get().unwrap_or_else(|| self.shared.clock.now());
        self.timers.cached_now.set(Some(now));
        now
    }

    #[inline]
    pub(super) fn run_timers(&self) {
        self.enter_phase(Phase::Timers);
        self.timers.forget_now();
        if !self.timers.wheel.borrow().is_idle() {
            self.fire_due_timers();
        }
    }

    /// All are collected first, so a timer that a callback starts waits for the next pass.
    #[inline(never)]
    fn fire_due_timers(&self) {
        let now = self.cached_now();
        if !self.timers.any_due(now) {
            return;
        }
        self.timers.last_fired.set(Some(now));
        for fired in 0usize.. {
            if fired % PREFETCH == 0 {
                self.prefetch_due_tasks();
            }
            let Some(target) = self.timers.wheel.borrow_mut().fire_next().map(mem::take) else {
                return;
            };
            self.fire(target);
        }
    }

    /// Timers fire in an order that has nothing to do with where they are in memory, so among many
    /// each would wait for three cache misses: the timer, the registry and the task. Here the
    /// misses of a batch overlap.
    fn prefetch_due_tasks(&self) {
        let mut slots = [None; PREFETCH];
        let wheel = self.timers.wheel.borrow();
        slots.iter_mut().zip(wheel.collected()).for_each(|(slot, timer)| *slot = timer.task_slot());
        slots
            .into_iter()
            .flatten()
            .for_each(|slot| self.tasks.with_parked(slot, TaskRef::prefetch));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Microseconds to the alarm, and whether it is exact, just after a firing. Each timer was set
    /// for the first time, and has the second left.
    fn alarm(pending: &[(u64, u64)]) -> (u128, bool) {
        let (timers, now) = (Timers::default(), Moment(0));
        timers.last_fired.set(Some(now));
        for &(set_for, left) in pending {
            let spacing = Spacing::of(Duration::from_micros(set_for));
            let at = now.after(Duration::from_micros(left));
            timers.arm(Deadline { at, spacing }, Target::default());
        }
        let Alarm { at, is_exact } = timers.next_alarm();
        (at.since(now).as_micros(), is_exact)
    }

    #[test]
    fn a_timer_waits_only_for_the_gap_of_its_own_length() {
        assert_eq!(alarm(&[(999, 10)]), (10, true));
        assert_eq!(alarm(&[(1000, 10)]), (250, false));
        assert_eq!(alarm(&[(9999, 300)]), (300, true));
        assert_eq!(alarm(&[(10_000, 300)]), (2000, false));
    }

    #[test]
    fn a_long_timer_does_not_hold_back_a_short_one() {
        assert_eq!(alarm(&[(10_000, 10), (500, 100)]), (10, true));
        assert_eq!(alarm(&[(10_000, 10), (5000, 400)]), (250, false));
    }
}
