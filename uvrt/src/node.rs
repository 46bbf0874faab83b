//! Node's scheduling functions, in Node's order.
//!
//! After each callback the loop runs every tick, then every microtask and ready task in one queue,
//! and repeats until both are empty. Immediates run in the check phase.
//!
//! All of these panic if no loop is running on this thread. What the `set_*` functions return is a
//! token: dropping it cancels nothing.
//!
//! ```
//! use std::{cell::RefCell, rc::Rc};
//! use uvrt::node;
//!
//! let order = Rc::new(RefCell::new(Vec::new()));
//! let log = |name| {
//!     let order = order.clone();
//!     move || order.borrow_mut().push(name)
//! };
//! uvrt::block_on(async {
//!     node::set_immediate(log("immediate"));
//!     node::queue_microtask(log("microtask"));
//!     node::next_tick(log("tick"));
//!     log("script")();
//! });
//! assert_eq!(*order.borrow(), ["script", "tick", "microtask", "immediate"]);
//! ```

use std::fmt;
use std::panic::Location;
use std::rc::Rc;
use std::time::Duration;

use crate::event_loop::immediates::ImmediateKey;
use crate::event_loop::{Callback, Core, current};
use crate::handle::Timer;
use crate::task::{self, JoinHandle, YieldNow};

/// Runs `callback` right after the current callback, before any microtask or task.
#[track_caller]
pub fn next_tick(callback: impl FnOnce() + 'static) {
    let callback = Callback::new(callback);
    current::expect("next_tick", |core| core.run_queue.push_tick(callback));
}

/// Runs `callback` after the ticks, in one order with the tasks that are ready.
#[track_caller]
pub fn queue_microtask(callback: impl FnOnce() + 'static) {
    let callback = Callback::new(callback);
    current::expect("queue_microtask", |core| core.run_queue.push_microtask(callback));
}

/// Starts a task and polls it before returning, as calling an async function does in JavaScript.
#[track_caller]
pub fn spawn<F: Future + 'static>(future: F) -> JoinHandle<F::Output> {
    let origin = Location::caller();
    current::expect("node::spawn", |core| task::raw::spawn_now(core, origin, future))
}

/// Resumes in the check phase, as `await setImmediate()` does. It takes its place among the
/// immediates when it is first polled, and dropping it loses nothing.
pub fn immediate() -> YieldNow {
    task::yield_now()
}

/// Runs `callback` in the check phase: in the next iteration's, if called during this one's.
#[inline]
#[track_caller]
pub fn set_immediate(callback: impl FnOnce() + 'static) -> Immediate {
    let callback = Callback::new(callback);
    current::expect("set_immediate", |core| Immediate {
        key: core.immediates.push_callback(callback),
        core: core.to_rc(),
    })
}

/// Cancels an immediate, unless it has run.
pub fn clear_immediate(immediate: &Immediate) {
    immediate.core.immediates.clear(immediate.key);
}

/// The token of [`set_immediate`].
#[derive(Clone)]
pub struct Immediate {
    core: Rc<Core>,
    key: ImmediateKey,
}

impl Immediate {
    /// With `false`, it neither keeps the loop alive nor keeps it from sleeping.
    pub fn set_ref(&self, referenced: bool) {
        self.core.immediates.set_ref(self.key, referenced);
        self.core.wake_host();
    }

    /// Whether it is still to run, and keeps the loop alive.
    pub fn has_ref(&self) -> bool {
        self.core.immediates.has_ref(self.key) == Some(true)
    }
}

impl fmt::Debug for Immediate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Immediate").field(&self.key).finish()
    }
}

/// Runs `callback` in the timers phase, once `delay` has passed. Zero is not rounded up to 1 ms.
#[track_caller]
pub fn set_timeout(delay: Duration, callback: impl FnOnce() + 'static) -> Timeout {
    let mut callback = Some(callback);
    Timeout::start("set_timeout", delay, None, move |timer| {
        timer.close_quietly();
        callback.take().into_iter().for_each(|callback| callback());
    })
}

/// Runs `callback` every `period`, counted from the start of each call, until it is cleared.
#[track_caller]
pub fn set_interval(period: Duration, mut callback: impl FnMut(&Timeout) + 'static) -> Timeout {
    Timeout::start("set_interval", period, Some(period), move |timer| {
        callback(&Timeout { timer: timer.view(), delay: period });
    })
}

/// Cancels a timeout or an interval.
#[inline]
pub fn clear_timeout(timeout: &Timeout) {
    timeout.timer.close_quietly();
}

/// The same as [`clear_timeout`].
#[inline]
pub fn clear_interval(interval: &Timeout) {
    clear_timeout(interval);
}

/// The token of [`set_timeout`] and [`set_interval`].
#[derive(Debug)]
pub struct Timeout {
    timer: Timer,
    delay: Duration,
}

impl Timeout {
    #[track_caller]
    fn start(
        name: &'static str,
        delay: Duration,
        repeat: Option<Duration>,
        callback: impl FnMut(&Timer) + 'static,
    ) -> Self {
        let timer = Timer::unowned(&current::expect(name, Core::to_rc), name);
        timer.start(delay, repeat, callback);
        Self { timer, delay }
    }

    /// With `false`, it does not keep the loop alive, but still fires while something else does.
    pub fn set_ref(&self, referenced: bool) {
        self.timer.set_ref(referenced);
    }

    /// Whether it keeps the loop alive while it is pending.
    pub fn has_ref(&self) -> bool {
        self.timer.has_ref()
    }

    /// Starts its delay again from now, and returns whether it was still pending.
    ///
    /// A timeout's callback runs only once, so unlike in Node one that has fired stays so. For a
    /// timer that can be revived, use [`Timer`].
    #[inline]
    pub fn refresh(&self) -> bool {
        let pending = self.timer.is_active();
        if pending {
            self.timer.restart(self.delay);
        }
        pending
    }
}

impl Clone for Timeout {
    fn clone(&self) -> Self {
        Self { timer: self.timer.view(), delay: self.delay }
    }
}
