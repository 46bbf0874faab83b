//! The handles that wait for a task and cancel it.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use async_task::FallibleTask;

use super::raw::Outcome;
use super::{Id, JoinError};
use crate::event_loop::task_info::{Kind, TaskInfo, TaskRef};
use crate::pool;

/// A task's result, as a future. It can be awaited on any thread.
///
/// Dropping it detaches the task, which goes on running.
///
/// # Cancel safety
///
/// Awaiting `&mut handle` can be abandoned and tried again without losing the result.
pub struct JoinHandle<T> {
    task: AbortHandle,
    /// `None` only while dropping.
    output: Option<FallibleTask<Outcome<T>, TaskInfo>>,
}

impl<T> JoinHandle<T> {
    #[inline]
    pub(super) fn new(task: TaskRef, output: FallibleTask<Outcome<T>, TaskInfo>) -> Self {
        Self { task: AbortHandle(task), output: Some(output) }
    }

    pub(crate) fn info(&self) -> &TaskInfo {
        self.task.0.info()
    }

    /// Cancels the task; see [`AbortHandle::abort`].
    pub fn abort(&self) {
        self.task.abort();
    }

    /// A handle that can cancel the task but not wait for it.
    pub fn abort_handle(&self) -> AbortHandle {
        self.task.clone()
    }

    /// Whether the task has ended, and its future has been dropped.
    pub fn is_finished(&self) -> bool {
        self.task.is_finished()
    }

    /// The task's id.
    pub fn id(&self) -> Id {
        self.task.id()
    }

    /// With `false`, makes this a background task: one that does not keep its loop alive.
    ///
    /// From another thread, this takes effect in the loop's next poll phase.
    pub fn set_ref(&self, referenced: bool) {
        self.task.0.set_ref(referenced);
    }

    /// Whether the task keeps its loop alive, as it does at first.
    pub fn has_ref(&self) -> bool {
        self.info().has_ref()
    }
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, JoinError>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let outcome = match &mut self.output {
            Some(output) => ready!(Pin::new(output).poll(cx)),
            None => None,
        };
        let result = outcome.and_then(|mut outcome| outcome.0.take());
        Poll::Ready(result.unwrap_or_else(|| Err(JoinError::cancelled(self.id()))))
    }
}

impl<T> Drop for JoinHandle<T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(output) = self.output.take() {
            output.detach();
        }
    }
}

impl<T> UnwindSafe for JoinHandle<T> {}
impl<T> RefUnwindSafe for JoinHandle<T> {}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("JoinHandle").field(&self.id()).finish()
    }
}

/// Cancels a task, from any thread. Dropping it does nothing.
#[derive(Clone)]
pub struct AbortHandle(TaskRef);

impl AbortHandle {
    pub(crate) fn info(&self) -> &TaskInfo {
        self.0.info()
    }

    /// Has the task's loop drop its future in place of polling it again. Its [`JoinHandle`] then
    /// gives a cancelled error, unless the task finished first.
    ///
    /// A pool job is cancelled only if it has not started.
    pub fn abort(&self) {
        let info = self.0.info();
        if info.kind != Kind::Job {
            info.abort();
            self.0.waker.wake_by_ref();
        } else {
            pool::cancel(info);
        }
    }

    /// Whether the task has ended, and its future has been dropped.
    pub fn is_finished(&self) -> bool {
        self.0.info().is_finished()
    }

    /// The task's id.
    pub fn id(&self) -> Id {
        self.0.info().id
    }
}

impl fmt::Debug for AbortHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AbortHandle").field(&self.id()).finish()
    }
}
