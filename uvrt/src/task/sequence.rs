//! Pool jobs that run one at a time, in the order in which they were submitted.
//!
//! Nobody has to poll a job for the next to start, so one that was abandoned holds up nothing
//! beyond its own run. A job that waits for its turn takes no thread.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use super::Id;
use crate::event_loop::Shared;
use crate::event_loop::task_info::Runnable;
use crate::pool::{self, Class};
use crate::sys::sync::Mutex;

#[derive(Default)]
pub(crate) struct Sequence(Mutex<State>);

#[derive(Default)]
struct State {
    /// Whether one of the jobs is on the pool.
    is_busy: bool,
    waiting: VecDeque<(Runnable, Class, Option<Arc<Shared>>)>,
}

impl Sequence {
    /// Whether every job has ended.
    pub(crate) fn is_idle(&self) -> bool {
        !self.0.lock().is_busy
    }

    /// `task` must call [`Self::advance`] when it ends.
    #[inline]
    pub(super) fn submit(&self, task: Runnable, class: Class, submitter: Option<&Arc<Shared>>) {
        let mut state = self.0.lock();
        if std::mem::replace(&mut state.is_busy, true) {
            state.waiting.push_back((task, class, submitter.cloned()));
        } else {
            drop(state);
            pool::submit(task, class, submitter.map(Arc::as_ref));
        }
    }

    #[inline]
    pub(super) fn advance(&self) {
        let mut state = self.0.lock();
        let next = state.waiting.pop_front();
        state.is_busy = next.is_some();
        drop(state);
        if let Some((task, class, submitter)) = next {
            pool::submit(task, class, submitter.as_deref());
        }
    }

    /// Cancels a job whose turn has not come.
    #[inline]
    pub(super) fn withdraw(&self, id: Id) {
        let mut state = self.0.lock();
        let place = state.waiting.iter().position(|(task, ..)| task.metadata().id == id);
        let withdrawn = place.and_then(|place| state.waiting.remove(place));
        drop(state);
        drop(withdrawn);
    }
}

impl fmt::Debug for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sequence").finish_non_exhaustive()
    }
}
