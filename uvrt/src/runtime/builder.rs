//! A loop's settings.

use std::io;
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Loop, default, inspect};
use crate::event_loop::{Core, DEFAULT_BUDGET, Shared};

/// Makes a [`Loop`] with other settings than the defaults.
///
/// ```
/// let event_loop = uvrt::Builder::new().spin(false).build()?;
/// assert_eq!(event_loop.block_on(async { 1 + 1 }), 2);
/// # std::io::Result::Ok(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    spin: bool,
    task_budget: Option<u32>,
    start_paused: bool,
    shutdown_timeout: Option<Duration>,
    fail_on_unjoined_panic: bool,
    progress_timeout: Option<Duration>,
    pub(super) wait_for_tasks: bool,
    pub(super) install_context: Option<fn(&Shared) -> io::Result<()>>,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            spin: true,
            task_budget: Some(DEFAULT_BUDGET),
            start_paused: false,
            shutdown_timeout: None,
            fail_on_unjoined_panic: false,
            progress_timeout: None,
            wait_for_tasks: false,
            install_context: None,
        }
    }
}

impl Builder {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the loop, and a pool worker that has just served it, look for work for 80 µs before
    /// they sleep. On by default: it halves a round trip, and stops by itself when it does not pay.
    /// It also makes a lone timer under 10 ms exact to a few microseconds.
    pub fn spin(self, spin: bool) -> Self {
        Self { spin, ..self }
    }

    /// How many repeat polls, or generations of spawning and waking, may follow one callback before
    /// the remaining tasks wait for the next iteration. The default is 32.
    ///
    /// `None` is no limit, as in Node, where tasks that keep waking each other starve I/O.
    pub fn task_budget(self, task_budget: Option<u32>) -> Self {
        Self { task_budget, ..self }
    }

    /// Whether the clock starts [paused](crate::time::pause).
    pub fn start_paused(self, start_paused: bool) -> Self {
        Self { start_paused, ..self }
    }

    /// Limits how long teardown waits for blocking jobs and file writes. There is no limit by
    /// default. Jobs that take longer go on in the pool, and their results are discarded.
    pub fn shutdown_timeout(self, timeout: Duration) -> Self {
        Self { shutdown_timeout: Some(timeout), ..self }
    }

    /// Whether [`block_on`](Self::block_on) also waits for the tasks that outlive its future.
    pub fn wait_for_tasks(self, wait_for_tasks: bool) -> Self {
        Self { wait_for_tasks, ..self }
    }

    /// Whether the run panics when a task has panicked and its handle is dropped unawaited.
    /// Off by default, and on under [`#[uvrt::test]`](crate::test).
    pub fn fail_on_unjoined_panic(self, fail_on_unjoined_panic: bool) -> Self {
        Self { fail_on_unjoined_panic, ..self }
    }

    /// Makes the run panic, with a [dump](crate::inspect::Dump), if no task poll or callback begins
    /// for `timeout` of real time. There is none by default, and it is a minute under
    /// [`#[uvrt::test]`](crate::test).
    ///
    /// A thread that is stuck inside one poll cannot panic. If it still is five seconds later, the
    /// culprit is named on stderr and the process exits with status 101.
    pub fn progress_timeout(self, timeout: Option<Duration>) -> Self {
        Self { progress_timeout: timeout, ..self }
    }

    /// Makes the loop.
    ///
    /// # Errors
    ///
    /// If the system refuses the descriptors of its poller, or if a variable of
    /// [`inspect`](crate::inspect) has a bad value.
    pub fn build(self) -> io::Result<Loop> {
        let event_loop = Loop { core: Core::new()?, owns: true };
        self.apply(&event_loop.core)?;
        inspect::apply_environment(event_loop.remote())?;
        Ok(event_loop)
    }

    /// Gives this thread's default loop these settings, and then is [`block_on`](crate::block_on).
    #[track_caller]
    pub fn block_on<F: Future>(self, future: F) -> F::Output {
        default::run_main(self, Location::caller(), future, |_| false)
    }

    pub(super) fn apply(&self, core: &Core) -> io::Result<()> {
        core.shared.spins.store(self.spin, Relaxed);
        core.run_queue.budget.set(self.task_budget.map_or(u64::MAX, u64::from));
        core.ending.job_timeout.set(self.shutdown_timeout);
        core.ending.fails_on_unjoined_panic.set(self.fail_on_unjoined_panic);
        if let Some(limit) = self.progress_timeout {
            inspect::require_progress(core, limit)?;
        }
        if self.start_paused {
            core.shared.clock.pause_at(core.shared.clock.now());
        }
        self.install_context.map_or(Ok(()), |install| install(&core.shared))
    }
}
