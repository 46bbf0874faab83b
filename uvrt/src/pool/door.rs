//! Where submitters leave jobs for the workers.
//!
//! Each cache line that passes between two cores costs more than a whole small job. In steady work
//! this is all of the pool that a submitter touches, and a worker that falls behind collects many
//! jobs at once.

use std::collections::VecDeque;

use super::queue::Lane;
use crate::sys::batch::Batch;
use crate::sys::sync::Mutex;
use crate::sys::sync::atomic::AtomicBool;
use crate::sys::sync::atomic::Ordering::Relaxed;

/// In this order, the flag, the lock and one job share a cache line.
#[repr(C)]
pub(super) struct Door<J> {
    /// Set by every job since the spinner began to watch.
    knocked: AtomicBool,
    step: Mutex<Step<J>>,
}

#[repr(C)]
struct Step<J> {
    has_spinner: bool,
    ending_workers: u16,
    jobs: Batch<(J, Lane)>,
}

/// A worker that has promised to collect the jobs in a moment, unasked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Promise {
    Spinning,
    /// It is delivering the result of its last job.
    Ending,
}

/// Why a job that has been left will be collected.
pub(super) enum Prospect {
    Promised(Promise),
    /// The submitter of the first of its batch has seen to it.
    Batched,
    /// It will not, unless its submitter sees to it.
    None,
}

impl<J> Door<J> {
    pub(super) fn new() -> Self {
        let step = Step { jobs: Batch::new(), has_spinner: false, ending_workers: 0 };
        Self { step: Mutex::new(step), knocked: AtomicBool::new(false) }
    }

    pub(super) fn leave(&self, job: J, lane: Lane) -> Prospect {
        let mut step = self.step.lock();
        let is_first = step.jobs.push((job, lane));
        self.knocked.store(true, Relaxed);
        match *step {
            Step { has_spinner: true, .. } => Prospect::Promised(Promise::Spinning),
            Step { ending_workers: 1.., .. } => Prospect::Promised(Promise::Ending),
            _ if is_first => Prospect::None,
            _ => Prospect::Batched,
        }
    }

    pub(super) fn promise(&self, promise: Promise) {
        let mut step = self.step.lock();
        match promise {
            Promise::Spinning => {
                step.has_spinner = true;
                self.knocked.store(!step.jobs.is_empty(), Relaxed);
            }
            Promise::Ending => step.ending_workers += 1,
        }
    }

    /// Moves the jobs into `batch`, which fulfils the caller's `promise`.
    pub(super) fn collect(&self, batch: &mut VecDeque<(J, Lane)>, promise: Option<Promise>) {
        let mut step = self.step.lock();
        step.jobs.move_into(batch);
        match promise {
            Some(Promise::Spinning) => step.has_spinner = false,
            Some(Promise::Ending) => step.ending_workers -= 1,
            None => {}
        }
    }

    pub(super) fn has_knocked(&self) -> bool {
        self.knocked.load(Relaxed)
    }
}
