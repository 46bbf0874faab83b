//! The one thread pool of the process, for files, lookups and users' blocking jobs.

mod door;
#[cfg(all(test, loom))]
mod models;
mod queue;
mod size;
mod workers;

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use crate::event_loop::running;
use crate::event_loop::shared::{Context, JobTally, in_context};
use crate::event_loop::task_info::{Id, Runnable, TaskInfo, prefetch_task};
use crate::event_loop::{Core, LoopId, Origin, Shared, current};
use crate::sys::fork::PerProcess;
use crate::sys::threads;
use queue::{Lane, Ticket};
use workers::{Afterwards, Pool, Work};

static POOL: PerProcess<Pool<Job>> = PerProcess::new(|| Pool::new(size::Size::from_environment()));

/// How a job is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Has effects that must not be cut short, so teardown waits for it.
    Awaited,
    /// Only reads, and may block for ever.
    Expendable,
    /// An expendable job that is often slow, and so may take only half of the threads.
    Lookup,
}

struct Job {
    task: Runnable,
    class: Class,
    /// No `Arc`, whose count would pass between the cores twice for each job.
    submitter: Option<LoopId>,
    context: Option<Context>,
    submitted_by: Option<Id>,
    afterwards: Afterwards,
}

/// What a dump shows of a job.
#[derive(Clone, Copy)]
pub(crate) struct JobNote {
    pub(crate) id: Id,
    pub(crate) origin: Origin,
    pub(crate) class: Class,
    pub(crate) submitted_by: Option<Id>,
    submitter: Option<LoopId>,
}

impl Class {
    fn tally(self, submitter: &Shared) -> &JobTally {
        if self == Class::Awaited { &submitter.jobs.awaited } else { &submitter.jobs.others }
    }
}

impl Job {
    /// Gives the task to `conclude`, and only then stops counting it: by that time its result is
    /// on its way.
    fn end(self, conclude: impl FnOnce(Runnable)) {
        let submitter = self.submitter.and_then(Shared::find);
        let conclude = || in_context(self.context, || conclude(self.task));
        current::working_for(self.submitter, submitter.as_ref(), conclude);
        submitter.inspect(|submitter| submitter.end_job(self.class.tally(submitter)));
    }
}

impl Work for Job {
    type Note = JobNote;

    fn note(&self) -> JobNote {
        let &TaskInfo { id, origin, .. } = self.task.metadata();
        let &Self { class, submitted_by, submitter, .. } = self;
        JobNote { id, origin, class, submitted_by, submitter }
    }

    fn afterwards(&self) -> Afterwards {
        self.afterwards
    }

    fn keep_ticket(&self, ticket: Ticket) {
        prefetch_task(&self.task);
        self.task.metadata().slot.store(ticket.0, Relaxed);
    }

    fn run(self) {
        #[cfg(feature = "tracing")]
        let _span = {
            let TaskInfo { id, origin, .. } = self.task.metadata();
            tracing::trace_span!(target: "uvrt", "pool job", %id, location = %origin).entered()
        };
        self.end(|task| _ = task.run());
    }
}

/// Makes sure that there is a thread, after which [`submit`] cannot fail.
#[inline]
pub(crate) fn start() -> io::Result<()> {
    POOL.get().start().map_err(threads::refused("pool"))
}

pub(crate) fn submit(task: Runnable, class: Class, submitter: Option<&Shared>) {
    submitter.inspect(|submitter| class.tally(submitter).add());
    let afterwards = match submitter.is_some_and(|submitter| submitter.spins.load(Relaxed)) {
        false => Afterwards::Sleep,
        true if current::with(|core| core.is_some_and(Core::is_in_step)) => Afterwards::Spin,
        true => Afterwards::SpinIfDue,
    };
    let job = Job {
        task,
        class,
        submitter: submitter.map(|submitter| submitter.id),
        context: submitter.and_then(Shared::context),
        submitted_by: running::with(|task| task.map(|task| task.id)),
        afterwards,
    };
    if POOL.get().submit(job, if class == Class::Lookup { Lane::Slow } else { Lane::Fast }) {
        current::with(|core| core.map(Core::join_in_spin));
    }
}

/// The jobs that a loop has submitted, each with whether it has started.
pub(crate) fn jobs_of(id: LoopId) -> Vec<(JobNote, bool)> {
    let mut jobs = POOL.get().jobs();
    jobs.retain(|(job, _)| job.submitter == Some(id));
    jobs
}

/// How many threads there are, how many of them are busy, and how many jobs wait.
pub(crate) fn load() -> (usize, usize, usize) {
    POOL.get().load()
}

/// Cancels a job if it is still queued, and says whether it was.
pub(crate) fn cancel(task: &TaskInfo) -> bool {
    let is_it = |job: &Job| job.task.metadata().id == task.id;
    let Some(job) = POOL.get().withdraw(|| Ticket(task.slot.load(Relaxed)), is_it) else {
        return false;
    };
    task.abort();
    job.end(Runnable::schedule);
    true
}

/// Called by a job between its work and the delivery of its result. Whoever gets the result often
/// submits the next job at once, and need not wake a second worker for it.
pub(crate) fn job_is_ending() {
    POOL.get().expect_worker();
}

/// Called before a job's unclaimed result is dropped, which may block. Other jobs must not wait.
#[inline]
pub(crate) fn job_goes_on() {
    if workers::is_expected() {
        POOL.get().stop_expecting_worker();
    }
}
