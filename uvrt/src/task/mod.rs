//! Tasks: futures that run on a loop, as microtasks do in Node.
//!
//! A task that is woken runs right after the callback or event that woke it, in the same phase.
//! Tasks stay on their loop's thread, so they need not be `Send`.

pub(crate) mod blocking;
mod builder;
pub mod coop;
mod error;
mod join;
mod join_set;
mod local;
pub(crate) mod raw;
mod sequence;
mod yield_now;

use std::panic::Location;

use crate::event_loop::current;
use crate::event_loop::running;
pub use crate::event_loop::task_info::Id;
use crate::event_loop::task_info::Kind;
pub use builder::Builder;
pub use coop::{consume_budget, unconstrained};
pub use error::JoinError;
pub use join::{AbortHandle, JoinHandle};
pub use join_set::JoinSet;
pub use local::{AccessError, LocalKey, TaskLocalFuture};
pub use yield_now::{YieldNow, yield_now};

pub use self::spawn as spawn_local;
pub use crate::task_local;

/// The futures of this module, at tokio's path.
pub mod futures {
    pub use super::TaskLocalFuture;
}

/// Starts a task on the running loop. Its first poll comes after the current callback or poll.
///
/// The task keeps the loop alive, and goes on if its handle is dropped.
///
/// # Panics
///
/// If no loop is running on this thread. Use [`Loop::spawn`](crate::Loop::spawn) before `run`,
/// and [`Remote::spawn`](crate::Remote::spawn) from another thread.
///
/// ```
/// # uvrt::block_on(async {
/// let shared = std::rc::Rc::new(20);
/// let task = uvrt::spawn(async move { *shared + 1 });
/// assert_eq!(task.await.unwrap(), 21);
/// # });
/// ```
#[inline]
#[track_caller]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + 'static,
{
    let origin = Location::caller();
    current::expect("spawn", |core| raw::spawn(core, Kind::Future, origin, future))
}

/// Runs `job` on the thread pool, where it may block. The result returns in the poll phase.
///
/// The job is queued at once. [`JoinHandle::abort`] cancels it only while it is still queued, and
/// teardown waits for it. If the system can start no thread at all, the handle gives an error.
///
/// # Panics
///
/// If called neither on a running loop nor in a pool job.
///
/// ```
/// # uvrt::block_on(async {
/// let sum = uvrt::task::spawn_blocking(|| (1..=100).sum::<u32>());
/// assert_eq!(sum.await.unwrap(), 5050);
/// # });
/// ```
#[track_caller]
pub fn spawn_blocking<F, T>(job: F) -> JoinHandle<T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    let origin = Location::caller();
    let spawned = current::with_ambient(|submitter| {
        current::with(|home| Some(raw::spawn_blocking(home, submitter?, origin, job)))
    });
    let Some(handle) = spawned else { current::no_loop("spawn_blocking") };
    handle
}

/// The id of the task or pool job that is running.
///
/// # Panics
///
/// Outside of one; see [`try_id`].
#[track_caller]
pub fn id() -> Id {
    try_id().expect("`task::id` was called outside a task: use `task::try_id` there")
}

/// The id of the task or pool job that is running, if any.
pub fn try_id() -> Option<Id> {
    running::with(|task| task.map(|task| task.id))
}
