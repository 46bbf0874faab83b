//! A set of tasks, joined in the order in which they finish.

use std::collections::VecDeque;
use std::fmt;
use std::future::poll_fn;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use slab::Slab;

use super::{AbortHandle, Id, JoinError, JoinHandle};
use crate::sys::sync::Mutex;

/// Tasks that are awaited as they finish. Dropping the set aborts them.
///
/// ```
/// # uvrt::block_on(async {
/// let mut set = uvrt::task::JoinSet::new();
/// for n in 1..=3 {
///     set.spawn(async move { n * n });
/// }
/// assert_eq!(set.join_all().await, [1, 4, 9]);
/// # });
/// ```
pub struct JoinSet<T> {
    members: Slab<Member<T>>,
    finished: Arc<Mutex<Finished>>,
}

struct Member<T> {
    handle: JoinHandle<T>,
    waker: Waker,
    /// The result of a task that had ended before it joined the set. Locked only to be `Sync`.
    early: Option<Box<Mutex<Result<T, JoinError>>>>,
}

#[derive(Default)]
struct Finished {
    keys: VecDeque<usize>,
    joiner: Option<Waker>,
}

struct MemberWaker {
    key: usize,
    finished: Arc<Mutex<Finished>>,
}

impl Wake for MemberWaker {
    #[inline]
    fn wake(self: Arc<Self>) {
        let mut finished = self.finished.lock();
        finished.keys.push_back(self.key);
        let joiner = finished.joiner.take();
        drop(finished);
        joiner.into_iter().for_each(Waker::wake);
    }
}

impl<T> Member<T> {
    fn poll(&mut self) -> Poll<Result<T, JoinError>> {
        match self.early.take() {
            Some(result) => Poll::Ready(result.into_inner()),
            None => Pin::new(&mut self.handle).poll(&mut Context::from_waker(&self.waker)),
        }
    }
}

impl<T> JoinSet<T> {
    /// An empty set.
    pub fn new() -> Self {
        Self { members: Slab::new(), finished: Arc::default() }
    }

    /// How many tasks have not been joined yet.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether every task has been joined.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Adds a task that is already running, such as one from a [`Remote`](crate::Remote).
    pub fn insert(&mut self, handle: JoinHandle<T>) -> AbortHandle {
        let abort = handle.abort_handle();
        let key = self.members.vacant_key();
        let waker = Arc::new(MemberWaker { key, finished: self.finished.clone() }).into();
        let mut member = Member { handle, waker, early: None };
        if let Poll::Ready(result) = member.poll() {
            member.early = Some(Box::new(Mutex::new(result)));
            member.waker.wake_by_ref();
        }
        self.members.insert(member);
        abort
    }

    /// Adds a task, as [`spawn`](super::spawn) does, and panics likewise.
    #[track_caller]
    pub fn spawn<F: Future<Output = T> + 'static>(&mut self, task: F) -> AbortHandle {
        self.insert(super::spawn(task))
    }

    /// The same as [`Self::spawn`].
    #[track_caller]
    pub fn spawn_local<F: Future<Output = T> + 'static>(&mut self, task: F) -> AbortHandle {
        self.spawn(task)
    }

    /// Adds a pool job, as [`spawn_blocking`](super::spawn_blocking) does, and panics likewise.
    #[track_caller]
    pub fn spawn_blocking<F>(&mut self, job: F) -> AbortHandle
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.insert(super::spawn_blocking(job))
    }

    /// Waits for a task to finish. `None` means that the set is empty.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future removes no task.
    pub async fn join_next(&mut self) -> Option<Result<T, JoinError>> {
        poll_fn(|cx| self.poll_join_next(cx)).await
    }

    /// [`Self::join_next`], with the task's id, and as safe to cancel.
    pub async fn join_next_with_id(&mut self) -> Option<Result<(Id, T), JoinError>> {
        poll_fn(|cx| self.poll_join_next_with_id(cx)).await
    }

    /// The result of a task that has finished, if there is one.
    pub fn try_join_next(&mut self) -> Option<Result<T, JoinError>> {
        self.try_join_next_with_id().map(without_id)
    }

    /// [`Self::try_join_next`], with the task's id.
    pub fn try_join_next_with_id(&mut self) -> Option<Result<(Id, T), JoinError>> {
        loop {
            let key = self.finished.lock().keys.pop_front()?;
            if let Some(Poll::Ready(result)) = self.members.get_mut(key).map(Member::poll) {
                let id = self.members.remove(key).handle.id();
                return Some(result.map(|output| (id, output)));
            }
        }
    }

    /// [`Self::join_next`], for code that polls.
    pub fn poll_join_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<T, JoinError>>> {
        self.poll_join_next_with_id(cx).map(|next| next.map(without_id))
    }

    /// [`Self::join_next_with_id`], for code that polls.
    pub fn poll_join_next_with_id(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<(Id, T), JoinError>>> {
        loop {
            let next = self.try_join_next_with_id();
            if next.is_some() || self.is_empty() {
                return Poll::Ready(next);
            }
            let mut joiner = Some(cx.waker().clone());
            let mut finished = self.finished.lock();
            if finished.keys.is_empty() {
                std::mem::swap(&mut finished.joiner, &mut joiner);
                return Poll::Pending;
            }
        }
    }

    /// Waits for every task, and returns the outputs in the order of finishing.
    ///
    /// # Panics
    ///
    /// If a task panicked or was cancelled.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future aborts the rest, and loses the outputs so far.
    pub async fn join_all(mut self) -> Vec<T> {
        let mut outputs = Vec::with_capacity(self.len());
        while let Some(result) = self.join_next().await {
            match result.map_err(JoinError::try_into_panic) {
                Ok(output) => outputs.push(output),
                Err(Ok(payload)) => resume_unwind(payload),
                Err(Err(error)) => panic!("{error}"),
            }
        }
        outputs
    }

    /// Aborts every task and waits until they have ended, discarding the results.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, those that have not ended stay in the set.
    pub async fn shutdown(&mut self) {
        self.abort_all();
        while self.join_next().await.is_some() {}
    }

    /// Aborts every task. They stay in the set until joined.
    pub fn abort_all(&mut self) {
        self.members.iter().for_each(|(_, member)| member.handle.abort());
    }

    /// Empties the set and lets its tasks go on.
    pub fn detach_all(&mut self) {
        self.members.clear();
        self.finished.lock().keys.clear();
    }
}

fn without_id<T>(result: Result<(Id, T), JoinError>) -> Result<T, JoinError> {
    result.map(|(_, output)| output)
}

impl<T> Drop for JoinSet<T> {
    fn drop(&mut self) {
        self.abort_all();
    }
}

impl<T> Default for JoinSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, F: Future<Output = T> + 'static> Extend<F> for JoinSet<T> {
    #[track_caller]
    fn extend<I: IntoIterator<Item = F>>(&mut self, tasks: I) {
        for task in tasks {
            self.spawn(task);
        }
    }
}

impl<T, F: Future<Output = T> + 'static> FromIterator<F> for JoinSet<T> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = F>>(tasks: I) -> Self {
        let mut set = Self::new();
        set.extend(tasks);
        set
    }
}

impl<T> fmt::Debug for JoinSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinSet").field("len", &self.len()).finish()
    }
}
