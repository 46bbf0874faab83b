//! The timer handle.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::rc::Rc;
use std::time::Duration;

use super::owner::{Owner, Slot};
use crate::Loop;
use crate::event_loop::Core;
use crate::event_loop::clock::Moment;
use crate::event_loop::handles::{HandleState, Resource};
use crate::event_loop::timers::{Deadline, TimerKey};

/// Runs a callback in the timers phase, once or repeatedly.
///
/// ```
/// use std::time::Duration;
/// use uvrt::{RunMode, default_loop, handle::Timer};
///
/// let timer = Timer::new(&default_loop());
/// let mut left = 3;
/// timer.start(Duration::ZERO, Some(Duration::from_millis(1)), move |timer| {
///     left -= 1;
///     if left == 0 {
///         timer.stop();
///     }
/// });
/// default_loop().run(RunMode::Default);
/// ```
pub struct Timer(Owner<TimerHandle>);

struct TimerHandle {
    state: HandleState,
    armed: Cell<Option<(TimerKey, Moment)>>,
    repeat: Cell<Option<Duration>>,
    callback: Slot<dyn FnMut(&Timer)>,
}

impl TimerHandle {
    #[track_caller]
    #[inline]
    fn open(core: &Core, kind: &'static str) -> Rc<Self> {
        core.open(kind, Location::caller(), |state| Self {
            state,
            armed: Cell::new(None),
            repeat: Cell::new(None),
            callback: Slot::default(),
        })
    }

    /// Replaces the deadline; `None` stops the timer.
    #[inline]
    fn set(&self, delay: Option<Duration>) {
        let core = &self.state.core;
        let armed = delay.map(|delay| {
            let deadline = Deadline::after(core.shared.clock.now(), delay);
            (core.timers.arm(deadline, self.state.key.into()), deadline.at)
        });
        if let Some((old, _)) = self.armed.replace(armed) {
            core.timers.remove(old);
        }
        self.state.set_active(armed.is_some());
    }
}

impl Resource for TimerHandle {
    fn state(&self) -> &HandleState {
        &self.state
    }

    #[inline]
    fn fire(self: Rc<Self>) {
        self.set(self.repeat.get());
        let timer = Timer(Owner::view(self));
        timer.0.callback.call(&timer.0.state, |callback| callback(&timer));
    }

    #[inline]
    fn release(self: Rc<Self>) {
        self.set(None);
        self.callback.clear();
    }
}

impl Timer {
    /// A timer that is not started. Panics if the loop has shut down.
    #[track_caller]
    #[inline]
    pub fn new(event_loop: &Loop) -> Self {
        Self(Owner::new(TimerHandle::open(&event_loop.core, "timer")))
    }

    /// A timer that stays open until [`Self::close_quietly`].
    #[track_caller]
    #[inline]
    pub(crate) fn unowned(core: &Core, kind: &'static str) -> Self {
        Self(Owner::view(TimerHandle::open(core, kind)))
    }

    pub(crate) fn view(&self) -> Self {
        Self(Owner::view(self.0.resource.clone()))
    }

    #[inline]
    pub(crate) fn close_quietly(&self) {
        self.0.close(None);
    }

    /// Runs `callback` after `delay`, and then every `repeat`. Replaces an earlier start.
    ///
    /// A repeating timer is set again just before its callback, so it drifts, and missed periods
    /// are not made up.
    ///
    /// # Panics
    ///
    /// If the timer is closed.
    #[track_caller]
    pub fn start(
        &self,
        delay: Duration,
        repeat: Option<Duration>,
        callback: impl FnMut(&Self) + 'static,
    ) {
        self.0.state.starting();
        self.0.repeat.set(repeat);
        self.0.set(Some(delay));
        self.0.callback.set(Rc::new(RefCell::new(callback)));
    }

    /// Starts the timer for `delay` from now, with the callback and repeat that it has.
    ///
    /// # Panics
    ///
    /// If the timer is closed, or was never started.
    #[track_caller]
    #[inline]
    pub fn restart(&self, delay: Duration) {
        assert!(
            self.0.callback.is_set(),
            "this timer has no callback: it is closed, or needs `start` first"
        );
        self.0.set(Some(delay));
    }

    /// [Restarts](Self::restart) a repeating timer for its period, and leaves any other alone.
    #[track_caller]
    #[inline]
    pub fn again(&self) {
        if let Some(period) = self.repeat() {
            self.restart(period);
        }
    }

    /// Stops the timer, even if it is already due.
    #[inline]
    pub fn stop(&self) {
        self.0.set(None);
    }

    /// The period, if it repeats.
    pub fn repeat(&self) -> Option<Duration> {
        self.0.repeat.get()
    }

    /// Sets the period. The current deadline stays.
    pub fn set_repeat(&self, repeat: Option<Duration>) {
        self.0.repeat.set(repeat);
    }

    /// The time until it is due, if it is started.
    pub fn due_in(&self) -> Option<Duration> {
        self.0.armed.get().map(|(_, at)| at.since(self.0.state.core.shared.clock.now()))
    }
}

common_methods!(Timer);
