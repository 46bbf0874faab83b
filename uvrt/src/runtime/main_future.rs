//! Running a loop for the sake of one future.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, resume_unwind};

use futures_lite::FutureExt as _;

use crate::event_loop::{Core, Origin, RunMode};
use crate::task::raw;

/// What the loop does once the future has returned.
pub(super) enum Then {
    Stop,
    WaitForCallbacks,
    WaitForAll,
}

/// The first poll is Node's script: it comes before the ticks and tasks. Later ones are a task's.
/// The loop goes on in the same run afterwards, so that the order of phases has no seam.
pub(super) fn run<F: Future>(
    core: &Core,
    origin: Origin,
    future: F,
    then: impl FnOnce(&F::Output) -> Then,
) -> F::Output {
    let (result, done, was_stopped) = (Cell::new(None), Cell::new(false), Cell::new(false));
    let main = async {
        let output = AssertUnwindSafe(future).catch_unwind().await;
        match output.as_ref().map(then) {
            Ok(Then::WaitForAll) if !was_stopped.get() => {}
            Ok(Then::WaitForCallbacks) if !was_stopped.get() => core.release_tasks(),
            _ => core.stop(),
        }
        result.set(Some(output));
        done.set(true);
    };
    raw::scoped(core, origin, main, || {
        core.drain();
        core.run(RunMode::Default);
        while !done.get() {
            super::raise_failure(core);
            was_stopped.set(true);
            core.run(RunMode::Default);
        }
    });
    result.take().expect("the future is done").unwrap_or_else(|payload| resume_unwind(payload))
}
