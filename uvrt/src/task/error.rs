//! Why a task gave no output.

use std::any::Any;
use std::{fmt, io};

use super::Id;
use crate::event_loop::task_info::TaskInfo;
use crate::event_loop::{LoopId, Origin, current};
use crate::sys::sync::Mutex;

type Payload = Box<dyn Any + Send>;

/// A task was cancelled or panicked, or a pool job found no thread to run on.
pub struct JoinError {
    id: Id,
    cause: Option<Box<Failure>>,
}

/// Where a task that panicked was spawned.
struct Source {
    home: Option<LoopId>,
    origin: Origin,
}

enum Failure {
    /// The payload is in a mutex only to be `Sync`.
    Panic(Mutex<Payload>, Source),
    NoThread(io::Error),
}

impl JoinError {
    pub(super) fn cancelled(id: Id) -> Self {
        Self { id, cause: None }
    }

    pub(super) fn panic(task: &TaskInfo, payload: Payload) -> Self {
        let source = Source { home: task.home, origin: task.origin };
        Self { id: task.id, cause: Some(Box::new(Failure::Panic(Mutex::new(payload), source))) }
    }

    /// Nobody will ever see this error. If it is a panic, its loop may want to fail.
    #[cold]
    pub(super) fn report_unjoined(&self) {
        let Some(Failure::Panic(_, Source { home: Some(home), origin })) = self.cause.as_deref()
        else {
            return;
        };
        let message = format!("{self}, and nobody joined it; it was spawned at {origin}");
        // A loop that is gone has no run left to fail.
        let _ = current::on_loop(*home, |core| {
            if core.ending.fails_on_unjoined_panic.get() {
                core.fail(message);
            }
        });
    }

    pub(super) fn no_thread(id: Id, error: io::Error) -> Self {
        Self { id, cause: Some(Box::new(Failure::NoThread(error))) }
    }

    /// Whether the task was aborted, or dropped by its loop's teardown.
    pub fn is_cancelled(&self) -> bool {
        self.cause.is_none()
    }

    /// Whether the task, or its destructor, panicked.
    pub fn is_panic(&self) -> bool {
        matches!(self.cause.as_deref(), Some(Failure::Panic(..)))
    }

    /// What the task panicked with, for [`std::panic::resume_unwind`].
    ///
    /// # Panics
    ///
    /// If the task did not panic.
    #[track_caller]
    pub fn into_panic(self) -> Box<dyn Any + Send> {
        self.try_into_panic().expect("this task did not panic: check `is_panic` first")
    }

    /// What the task panicked with, or else this error again.
    pub fn try_into_panic(self) -> Result<Box<dyn Any + Send>, Self> {
        match self.cause.as_deref() {
            Some(Failure::Panic(payload, _)) => {
                Ok(std::mem::replace(&mut *payload.lock(), Box::new(())))
            }
            _ => Err(self),
        }
    }

    /// The task's id.
    pub fn id(&self) -> Id {
        self.id
    }
}

impl fmt::Display for JoinError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "task {} ", self.id)?;
        match self.cause.as_deref() {
            None => f.write_str("was cancelled"),
            Some(Failure::NoThread(error)) => error.fmt(f),
            Some(Failure::Panic(payload, _)) => {
                let payload = payload.lock();
                let text = payload.downcast_ref::<&str>().copied();
                match text.or_else(|| payload.downcast_ref::<String>().map(String::as_str)) {
                    Some(text) => write!(f, "panicked with message {text:?}"),
                    None => f.write_str("panicked"),
                }
            }
        }
    }
}

impl fmt::Debug for JoinError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JoinError({self})")
    }
}

impl std::error::Error for JoinError {}

impl From<JoinError> for io::Error {
    fn from(error: JoinError) -> Self {
        match error.cause.as_deref() {
            Some(Failure::NoThread(cause)) => Self::new(cause.kind(), error),
            _ => Self::other(error),
        }
    }
}
