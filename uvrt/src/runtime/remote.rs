//! Using a loop from other threads.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::forbid_nesting;
use crate::event_loop::task_info::Kind;
use crate::event_loop::{Core, Shared, current};
use crate::task::{JoinError, JoinHandle, raw};

/// A handle to a loop for any thread. It does not keep the loop alive.
///
/// What it asks for happens in the loop's next poll phase. Once the loop has shut down, its tasks
/// are cancelled at once.
///
/// ```
/// # uvrt::block_on(async {
/// let job = uvrt::task::spawn_blocking(|| {
///     uvrt::Remote::current().block_on(async { uvrt::Phase::current() })
/// });
/// assert_eq!(job.await.unwrap().unwrap(), Some(uvrt::Phase::Poll));
/// # });
/// ```
#[derive(Clone)]
pub struct Remote {
    pub(crate) shared: Arc<Shared>,
}

impl Remote {
    /// The loop that is running on this thread, or in a pool job the one that submitted it.
    ///
    /// # Panics
    ///
    /// If there is neither.
    #[track_caller]
    pub fn current() -> Self {
        let Some(remote) = Self::try_current() else { current::no_loop("Remote::current") };
        remote
    }

    /// [`Self::current`], if there is one.
    pub fn try_current() -> Option<Self> {
        current::ambient().map(|shared| Self { shared })
    }

    /// Starts a task on the loop.
    #[track_caller]
    pub fn spawn<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        self.spawn_with(|| future)
    }

    /// Starts a task whose future is made on the loop's thread, and so need not be `Send`.
    #[track_caller]
    pub fn spawn_with<M, F>(&self, make: M) -> JoinHandle<F::Output>
    where
        M: FnOnce() -> F + Send + 'static,
        F: Future<Output: Send> + 'static,
    {
        raw::spawn_remote(&self.shared, Kind::Future, Location::caller(), make)
    }

    /// Queues a pool job on the loop's behalf; see [`spawn_blocking`](crate::task::spawn_blocking).
    #[track_caller]
    pub fn spawn_blocking<F, T>(&self, job: F) -> JoinHandle<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        raw::spawn_blocking(None, &self.shared, Location::caller(), job)
    }

    /// Runs `future` on the loop, and blocks this thread until it has finished.
    ///
    /// # Errors
    ///
    /// If the future panics, or the loop shuts down first.
    ///
    /// # Panics
    ///
    /// On a thread whose loop is running, and on this loop's own thread.
    #[track_caller]
    pub fn block_on<F>(&self, future: F) -> Result<F::Output, JoinError>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        forbid_nesting("Remote::block_on");
        assert!(
            current::owned(self.shared.id).is_none(),
            "`Remote::block_on` would wait for ever on its loop's own thread: use `Loop::block_on`"
        );
        futures_lite::future::block_on(self.spawn(future))
    }

    /// Does [`Loop::stop`](super::Loop::stop).
    pub fn stop(&self) {
        // A loop that is gone has stopped.
        let _ = current::on_loop(self.shared.id, Core::stop);
    }

    /// Whether the loop has shut down.
    pub fn is_closed(&self) -> bool {
        Shared::find(self.shared.id).is_none()
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Remote").field(&self.shared.id).finish()
    }
}
