//! Each thread's default loop, and running a program on it.

use std::cell::RefCell;
use std::io;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};

use super::main_future::{self, Then};
use super::{Builder, Loop, forbid_nesting, inspect, raise_failure, teardown};
use crate::event_loop::Origin;

struct DefaultLoop(RefCell<Option<Loop>>);

thread_local!(static DEFAULT: DefaultLoop = const { DefaultLoop(RefCell::new(None)) });

impl Drop for DefaultLoop {
    fn drop(&mut self) {
        if let Some(event_loop) = self.0.take() {
            teardown::abandon(&event_loop.core);
        }
    }
}

/// This thread's own loop. It is made at the first call, and anew after it has shut down.
///
/// # Panics
///
/// If the system refuses to make it; [`try_default_loop`] gives the error instead.
#[track_caller]
pub fn default_loop() -> Loop {
    match try_default_loop() {
        Ok(event_loop) => event_loop,
        Err(error) => panic!("uvrt cannot make the default loop: {error}"),
    }
}

/// [`default_loop`], or the error with which the system refused it.
pub fn try_default_loop() -> io::Result<Loop> {
    // While the thread ends there is nowhere to keep one, so the caller owns it.
    let Ok(known) = DEFAULT.try_with(|default| default.0.borrow().clone()) else {
        return Loop::new();
    };
    let usable = |known: &Loop| {
        known.core.shared.process.is_current() && (known.core.is_open() || known.core.is_running())
    };
    if let Some(known) = known.filter(usable) {
        return Ok(known);
    }
    let owner = Loop::new()?;
    let view = owner.clone();
    drop(DEFAULT.with(|default| default.0.replace(Some(owner))));
    Ok(view)
}

/// Runs `future` as a program on the [default loop](default_loop), and then tears that down.
/// This is what [`#[uvrt::main]`](crate::main) does.
///
/// When the future returns, the tasks then alive stop counting, and so do those that they go on to
/// spawn. The loop runs until nothing else keeps it alive. So a pending
/// [`set_timeout`](crate::node::set_timeout) fires, as in Node, and a leftover accept loop does
/// not hold up the exit, as in tokio.
///
/// # Panics
///
/// If a loop is already running on this thread, if the system refuses to make one, or if the future
/// or a callback panics.
///
/// ```
/// let answer = uvrt::block_on(async { uvrt::spawn(async { 42 }).await });
/// assert_eq!(answer.unwrap(), 42);
/// ```
#[track_caller]
pub fn block_on<F: Future>(future: F) -> F::Output {
    run_main(Builder::new(), Location::caller(), future, |_| false)
}

/// If `ends_now` holds of the output, no further callback is waited for.
#[track_caller]
pub(super) fn run_main<F: Future>(
    settings: Builder,
    origin: Origin,
    future: F,
    ends_now: fn(&F::Output) -> bool,
) -> F::Output {
    forbid_nesting("block_on");
    let event_loop = default_loop();
    let core = &event_loop.core;
    if let Err(error) = settings.apply(core) {
        panic!("uvrt cannot set up the default loop: {error}");
    }
    let then = |output: &F::Output| match (ends_now(output), settings.wait_for_tasks) {
        (true, _) => Then::Stop,
        (false, true) => Then::WaitForAll,
        (false, false) => Then::WaitForCallbacks,
    };
    inspect::attach_timeline(core);
    // Caught, so that the tasks' destructors do not run during an unwind.
    let result = catch_unwind(AssertUnwindSafe(|| {
        core.enter(|| main_future::run(core, origin, future, then))
    }));
    teardown::tear_down(core);
    let output = result.unwrap_or_else(|payload| resume_unwind(payload));
    raise_failure(core);
    output
}
