//! Making tasks, and the wrapper that stands between `async-task` and the user's future.
//!
//! `async-task` aborts the process if a destructor panics, so the wrapper drops the future and any
//! unclaimed output itself, and catches what they throw.
#![allow(unsafe_code)]

use std::io;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use futures_lite::future;

use super::{JoinError, JoinHandle};
use crate::event_loop::current::Defer;
use crate::event_loop::running;
use crate::event_loop::task_info::{Kind, Runnable, TaskInfo, TaskRef};
use crate::event_loop::tasks::schedule;
use crate::event_loop::{Core, Origin, Shared, coop};
use crate::pool::{self, Class};

/// Drops `value`. If that panics, the panic hook has reported it and nobody else can be told.
pub(crate) fn drop_quietly<T>(value: T) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(value))) {
        // The payload's own destructor may panic in turn.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(payload))).map_err(std::mem::forget);
    }
}

/// A task's result, until its handle claims it.
pub(super) struct Outcome<T>(pub(super) Option<Result<T, JoinError>>);

impl<T> Drop for Outcome<T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(unclaimed) = self.0.take() {
            if std::mem::needs_drop::<T>() || unclaimed.is_err() {
                pool::job_goes_on();
            }
            drop_quietly(unclaimed.inspect_err(JoinError::report_unjoined));
        }
    }
}

struct Supervised<'a, F> {
    info: &'a TaskInfo,
    /// Pinned, and gone once `info` says that the task has finished.
    future: ManuallyDrop<F>,
}

impl<F> Supervised<'_, F> {
    /// Drops the future unless the task has finished, which it has afterwards.
    #[inline]
    fn end(&mut self) -> std::thread::Result<()> {
        if self.info.is_finished() {
            return Ok(());
        }
        // SAFETY: it is dropped in place, and once: `finish` follows whatever happens.
        let dropped =
            catch_unwind(AssertUnwindSafe(|| unsafe { ManuallyDrop::drop(&mut self.future) }));
        self.info.finish();
        dropped
    }
}

impl<F: Future> Future for Supervised<'_, F> {
    type Output = Outcome<F::Output>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        // SAFETY: the future is never moved. It is dropped in place, or its memory is leaked.
        let this = unsafe { self.get_unchecked_mut() };
        let info = this.info;
        running::enter(info, cx.waker(), || {
            let polled = catch_unwind(AssertUnwindSafe(|| {
                if info.is_aborted() {
                    return Poll::Ready(None);
                }
                // SAFETY: as above. A task that has finished is not polled, so it is still there.
                let future = unsafe { Pin::new_unchecked(&mut *this.future) };
                let budget = (info.kind != Kind::Job).then_some(coop::OPERATIONS);
                coop::with_budget(budget, || future.poll(cx)).map(Some)
            }));
            let mut result = match polled {
                Ok(Poll::Pending) => {
                    info.park(cx.waker());
                    return Poll::Pending;
                }
                Ok(Poll::Ready(output)) => output.ok_or_else(|| JoinError::cancelled(info.id)),
                Err(payload) => Err(JoinError::panic(info, payload)),
            };
            if let Err(payload) = this.end() {
                let mut other = Err(JoinError::panic(info, payload));
                // The first panic is the one to report.
                if !result.as_ref().is_err_and(JoinError::is_panic) {
                    std::mem::swap(&mut result, &mut other);
                }
                drop_quietly(other);
            }
            Poll::Ready(Outcome(Some(result)))
        })
    }
}

impl<F> Drop for Supervised<'_, F> {
    #[inline]
    fn drop(&mut self) {
        let _ = self.end().map_err(drop_quietly);
    }
}

/// # Safety
///
/// Unless the future is `Send`, the task must be handed to the loop that `info` names, on whose
/// thread the future was made. The future must be valid for as long as the task polls it.
#[inline]
unsafe fn create<F: Future>(info: TaskInfo, future: F) -> (Runnable, JoinHandle<F::Output>) {
    let builder = async_task::Builder::new().metadata(info);
    let supervise = |info| Supervised { info, future: ManuallyDrop::new(future) };
    // SAFETY: `schedule` returns a task to its home, where alone it is polled or dropped (see
    // `event_loop::tasks`). It is a plain function, and the metadata is `Send` and `Sync`.
    let (task, output) = unsafe { builder.spawn_unchecked(supervise, schedule) };
    let handle = JoinHandle::new(TaskRef::of(&task), output.fallible());
    (task, handle)
}

#[inline]
pub(crate) fn spawn<F>(core: &Core, kind: Kind, origin: Origin, future: F) -> JoinHandle<F::Output>
where
    F: Future + 'static,
{
    // SAFETY: `core` belongs to this thread and gets the task, and the future borrows nothing.
    let (task, handle) = unsafe { create(TaskInfo::new(kind, Some(core.id()), origin), future) };
    core.start(task);
    handle
}

/// Polls the task before returning. `core` must be the running loop.
pub(crate) fn spawn_now<F>(core: &Core, origin: Origin, future: F) -> JoinHandle<F::Output>
where
    F: Future + 'static,
{
    // SAFETY: as in `spawn`.
    let (task, handle) =
        unsafe { create(TaskInfo::new(Kind::Future, Some(core.id()), origin), future) };
    core.admit(task.metadata());
    core.poll_task(task);
    handle
}

/// From any thread. The future is made by the task's first poll, so only `make` need be `Send`.
pub(crate) fn spawn_remote<M, F>(
    home: &Shared,
    kind: Kind,
    origin: Origin,
    make: M,
) -> JoinHandle<F::Output>
where
    M: FnOnce() -> F + Send + 'static,
    F: Future<Output: Send> + 'static,
{
    let future = async move { make().await };
    // SAFETY: until it is first polled, which happens at home, the future holds only `make`.
    let (task, handle) = unsafe { create(TaskInfo::new(kind, Some(home.id), origin), future) };
    home.spawn(task);
    handle
}

/// Runs a borrowing future as a task of the running loop, polled at once, while `drive` lasts.
pub(crate) fn scoped(
    core: &Core,
    origin: Origin,
    future: impl Future<Output = ()>,
    drive: impl FnOnce(),
) {
    let mut future: Pin<&mut dyn Future<Output = ()>> = pin!(future);
    let pointer = &raw mut future;
    // SAFETY: the task is aborted before `future` goes out of scope, and is not polled after that.
    let proxy = future::poll_fn(move |cx| unsafe { &mut *pointer }.as_mut().poll(cx));
    // SAFETY: as above, and dropping the proxy touches nothing.
    let (task, handle) =
        unsafe { create(TaskInfo::new(Kind::Future, Some(core.id()), origin), proxy) };
    let _abort = Defer(|| handle.abort());
    core.tasks.set_name(task.metadata(), "main");
    core.admit(task.metadata());
    core.poll_task(task);
    drive();
}

/// A pool job that has not been submitted. With a `home`, its result becomes visible only in that
/// loop's poll phase; without one, as soon as the job ends.
pub(crate) fn job<F, T>(home: Option<&Core>, origin: Origin, job: F) -> (Runnable, JoinHandle<T>)
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    let goes_home = home.is_some();
    let future = async move {
        let result = catch_unwind(AssertUnwindSafe(job));
        pool::job_is_ending();
        if goes_home {
            future::yield_now().await;
        }
        result.unwrap_or_else(|payload| resume_unwind(payload))
    };
    // SAFETY: the future is `Send`, and borrows nothing.
    let (task, handle) =
        unsafe { create(TaskInfo::new(Kind::Job, home.map(Core::id), origin), future) };
    home.inspect(|core| core.admit(task.metadata()));
    (task, handle)
}

pub(crate) fn spawn_blocking<F, T>(
    home: Option<&Core>,
    submitter: &Shared,
    origin: Origin,
    work: F,
) -> JoinHandle<T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    let (task, handle) = match pool::start() {
        Ok(()) => job(home, origin, work),
        Err(error) => return refused(origin, error),
    };
    pool::submit(task, Class::Awaited, Some(submitter));
    handle
}

/// The handle of a job that has failed because the pool could start no thread.
#[cold]
pub(crate) fn refused<T>(origin: Origin, error: io::Error) -> JoinHandle<T> {
    let info = TaskInfo::new(Kind::Job, None, origin);
    let outcome = Outcome(Some(Err(JoinError::no_thread(info.id, error))));
    info.finish();
    let builder = async_task::Builder::new().metadata(info);
    // SAFETY: the task is run to its end right here.
    let (task, output) =
        unsafe { builder.spawn_unchecked(|_| std::future::ready(outcome), schedule) };
    let handle = JoinHandle::new(TaskRef::of(&task), output.fallible());
    task.run();
    handle
}
