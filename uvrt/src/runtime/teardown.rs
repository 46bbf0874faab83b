//! Ending a loop, always in one order: refuse new tasks, drop the live ones and every callback,
//! let writes and jobs finish, close the inbox, and release the poller.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::event_loop::clock::Moment;
use crate::event_loop::observer::Event;
use crate::event_loop::target::Target;
use crate::event_loop::timers::{Deadline, Spacing};
use crate::event_loop::{Core, RunMode, Stage, current};
use crate::task::raw::drop_quietly;

/// For all queued writes together.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn tear_down(core: &Core) {
    if current::thread_is_ending() || !core.shared.process.is_current() {
        return abandon(core);
    }
    if !core.is_open() {
        return;
    }
    core.stage.set(Stage::Draining);
    core.shared.clock.resume();
    core.enter(|| {
        finish_writes_and_jobs(core);
        core.stage.set(Stage::Closing);
        // A task that another thread is just now waking is on its way through the inbox.
        sweep_while(core, || core.tasks.any_left().then_some(Moment::NEVER));
        core.close_inbox();
        close(core);
    });
    release(core);
}

/// Ends a loop without waiting and without running any task's destructor, which might need
/// thread-locals that are gone, or threads that `fork` left behind.
pub(super) fn abandon(core: &Core) {
    if core.is_open() {
        core.stage.set(Stage::Closing);
        core.forget_tasks();
        core.enter(|| close(core));
        release(core);
    }
}

fn finish_writes_and_jobs(core: &Core) {
    let clock = &core.shared.clock;
    let start = clock.now();
    // A job that waits on one of this loop's sockets must fail now, or it would never end.
    core.dismiss_watches();
    sweep(core);
    quietly(|| core.turn_once(RunMode::NoWait));
    sweep_while(core, || {
        let writes = core.tasks.any_left().then_some(start.after(WRITE_TIMEOUT));
        let jobs_end = start.after(core.ending.job_timeout.get().unwrap_or(Duration::MAX));
        let jobs = (core.shared.jobs.watch().0 > 0).then_some(jobs_end);
        [writes, jobs].into_iter().flatten().filter(|&end| end > clock.now()).min()
    });
}

fn close(core: &Core) {
    while quietly(|| core.deliver_mail()).is_none() {}
    while sweep(core) {}
    core.stage.set(Stage::Closed);
}

fn release(core: &Core) {
    quietly(|| core.dismiss_watches());
    core.shared.unregister();
    current::disown(core);
    quietly(|| core.dismiss_timers());
    core.poll.release_poller();
    core.observe(Event::Closed);
}

/// Sweeps and iterates for as long as `waiting` gives a time to wait until.
fn sweep_while(core: &Core, waiting: impl Fn() -> Option<Moment>) {
    loop {
        while sweep(core) {}
        let Some(until) = waiting() else { return };
        let alarm =
            core.timers.arm(Deadline { at: until, spacing: Spacing::Wide }, Target::default());
        core.handles.hold();
        core.cancel_stop();
        quietly(|| core.turn_once(RunMode::Once));
        core.handles.let_go();
        core.timers.remove(alarm);
    }
}

/// Drops tasks and callbacks once over. Says whether their destructors may have made more.
fn sweep(core: &Core) -> bool {
    let pass = || {
        core.abort_tasks();
        core.resume_deferred();
        core.drain();
        core.discard_callbacks()
    };
    quietly(pass).unwrap_or(true)
}

/// A destructor that panics must not cut teardown short. The panic hook has reported it.
fn quietly<R>(f: impl FnOnce() -> R) -> Option<R> {
    catch_unwind(AssertUnwindSafe(f)).map_err(drop_quietly).ok()
}
