//! Tasks with names.

use std::io;

use super::JoinHandle;
use crate::event_loop::current;
use crate::pool;

/// Spawns a task with a name, which dumps and stall reports show.
///
/// ```
/// # uvrt::block_on(async {
/// let task = uvrt::task::Builder::new().name("janitor").spawn(async { 7 })?;
/// assert_eq!(task.await?, 7);
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
#[derive(Debug, Default)]
pub struct Builder<'a> {
    name: Option<&'a str>,
}

impl<'a> Builder<'a> {
    /// A builder of a task with no name.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the task.
    pub fn name(&self, name: &'a str) -> Self {
        Self { name: Some(name) }
    }

    /// As [`spawn`](super::spawn), and it panics likewise. It never fails; the `Result` is tokio's.
    #[track_caller]
    pub fn spawn<F: Future + 'static>(self, future: F) -> io::Result<JoinHandle<F::Output>> {
        Ok(self.label(super::spawn(future)))
    }

    /// The same as [`Self::spawn`].
    #[track_caller]
    pub fn spawn_local<F: Future + 'static>(self, future: F) -> io::Result<JoinHandle<F::Output>> {
        self.spawn(future)
    }

    /// As [`spawn_blocking`](super::spawn_blocking), and it panics likewise.
    ///
    /// # Errors
    ///
    /// If the pool has no thread and cannot start one.
    #[track_caller]
    pub fn spawn_blocking<F, T>(self, job: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        pool::start()?;
        Ok(self.label(super::spawn_blocking(job)))
    }

    fn label<T>(self, handle: JoinHandle<T>) -> JoinHandle<T> {
        current::with(|core| {
            if let (Some(core), Some(name), false) = (core, self.name, handle.is_finished()) {
                core.tasks.set_name(handle.info(), name);
            }
        });
        handle
    }
}
