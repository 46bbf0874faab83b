//! One loop of a cluster, and its thread.

use std::any::Any;
use std::future::{pending, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::task::{Poll, Waker};
use std::{io, process, thread};

use crate::task::{AbortHandle, JoinHandle};
use crate::{Builder, Loop, Remote, RunMode};

/// Why a loop's run returned.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Drained,
    Stopped,
    Panicked(String),
}

#[derive(Debug)]
pub(super) struct Member {
    index: usize,
    remote: Remote,
    /// A task that never ends, and so keeps the loop running while it has no work.
    keeper: AbortHandle,
    status: Arc<Status>,
    thread: Option<thread::JoinHandle<()>>,
    /// The thread exists in this process only, and not in a forked child.
    process: u32,
}

#[derive(Debug, Default)]
struct Status {
    load: AtomicUsize,
    /// Set before teardown, so whoever sees a task cancelled by that can read why.
    ending: OnceLock<Ending>,
    teardown: Mutex<Teardown>,
}

#[derive(Debug, Default)]
struct Teardown {
    is_over: bool,
    waiter: Option<Waker>,
}

impl Status {
    fn teardown(&self) -> MutexGuard<'_, Teardown> {
        self.teardown.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Announces the end of teardown when dropped, by a panic too.
struct Farewell(Arc<Status>);

impl Drop for Farewell {
    fn drop(&mut self) {
        self.0.teardown().is_over = true;
        let waiter = self.0.teardown().waiter.take();
        waiter.into_iter().for_each(Waker::wake);
    }
}

/// Counts as one task of a loop's load for as long as it lives.
struct Load(Arc<Status>);

impl Load {
    fn add(status: &Arc<Status>) -> Self {
        status.load.fetch_add(1, Relaxed);
        Self(status.clone())
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.0.load.fetch_sub(1, Relaxed);
    }
}

impl Member {
    #[inline]
    pub(super) fn start(index: usize, builder: Builder) -> io::Result<Self> {
        let status = Arc::new(Status::default());
        let (report, started) = mpsc::channel();
        let thread = thread::Builder::new().name(format!("uvrt-loop-{index}")).spawn({
            let farewell = Farewell(status.clone());
            // Neither send can fail: `start` waits for it.
            move || match builder.build() {
                Ok(event_loop) => {
                    let keeper = event_loop.spawn(pending::<()>()).abort_handle();
                    let _ = report.send(Ok((event_loop.remote(), keeper)));
                    farewell.0.ending.get_or_init(|| run(&event_loop));
                    drop((event_loop, farewell));
                }
                Err(error) => drop(report.send(Err(error))),
            }
        });
        let thread = thread.map_err(|error| {
            let message = format!("could not start a thread for loop {index}: {error}");
            io::Error::new(io::ErrorKind::QuotaExceeded, message)
        })?;
        let panicked = |_| io::Error::other(format!("loop {index} of the cluster failed to start"));
        let (remote, keeper) = started.recv().map_err(panicked)??;
        Ok(Self { index, remote, keeper, status, thread: Some(thread), process: process::id() })
    }

    pub(super) fn remote(&self) -> &Remote {
        &self.remote
    }

    /// A loop that has ended is busier than any other.
    pub(super) fn load(&self) -> usize {
        self.status.ending.get().map_or(self.status.load.load(Relaxed), |_| usize::MAX)
    }

    #[track_caller]
    pub(super) fn spawn<M, F>(&self, make: M) -> JoinHandle<F::Output>
    where
        M: FnOnce() -> F + Send + 'static,
        F: Future<Output: Send> + 'static,
    {
        // Counted from now, so that a burst is spread before any of it has run.
        let load = Load::add(&self.status);
        self.remote.spawn_with(|| async move {
            let _load = load;
            make().await
        })
    }

    /// Meaningful until the cluster itself stops the loop.
    #[inline]
    pub(super) fn death(&self) -> Option<io::Error> {
        let cause = match self.status.ending.get() {
            _ if self.is_inherited() => "fork left its thread behind".to_owned(),
            None | Some(Ending::Drained) => return None,
            Some(Ending::Stopped) => "it was stopped".to_owned(),
            Some(Ending::Panicked(message)) => format!("a callback panicked: {message}"),
        };
        Some(io::Error::other(format!("loop {} of the cluster died: {cause}", self.index)))
    }

    fn is_inherited(&self) -> bool {
        self.process != process::id()
    }

    /// Lets the loop end once it has nothing left to do.
    pub(super) fn release(&self) {
        self.keeper.abort();
    }

    /// Waits until the loop has been torn down. Joining its thread on the pool would not do, since
    /// teardown may be waiting for the pool.
    pub(super) async fn torn_down(&self) -> Option<&Ending> {
        if self.is_inherited() {
            return None;
        }
        poll_fn(|cx| {
            let _replaced = self.status.teardown().waiter.replace(cx.waker().clone());
            if self.status.teardown().is_over { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        self.status.ending.get()
    }
}

impl Drop for Member {
    #[inline]
    fn drop(&mut self) {
        if self.is_inherited() {
            return std::mem::forget(self.thread.take());
        }
        self.remote.stop();
        // One of the loop's own tasks may have been the cluster's last owner.
        let other = self.thread.take().filter(|it| it.thread().id() != thread::current().id());
        if let Some(thread) = other {
            // The thread catches its panics.
            let _ = thread.join();
        }
    }
}

#[inline]
fn run(event_loop: &Loop) -> Ending {
    match catch_unwind(AssertUnwindSafe(|| event_loop.run(RunMode::Default))) {
        Ok(false) => Ending::Drained,
        Ok(true) => Ending::Stopped,
        Err(payload) => Ending::Panicked(message_of(&*payload).to_owned()),
    }
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let owned = || payload.downcast_ref::<String>().map(String::as_str);
    payload.downcast_ref::<&str>().copied().or_else(owned).unwrap_or("(no message)")
}
