//! One loop of a cluster, and its thread.

use std::any::Any;
use std::future::pending;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, mpsc};
use std::{io, thread};

use crate::task::{AbortHandle, JoinHandle};
use crate::{Builder, Loop, Remote, RunMode};

/// Why a loop's run returned.
#[derive(Clone, Debug, PartialEq, Eq)]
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
}

#[derive(Debug, Default)]
struct Status {
    load: AtomicUsize,
    /// Set before teardown, so whoever sees a task cancelled by that can read why.
    ending: OnceLock<Ending>,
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
    pub(super) fn start(index: usize, builder: Builder) -> io::Result<Self> {
        let status = Arc::new(Status::default());
        let (report, started) = mpsc::channel();
        let thread = thread::Builder::new().name(format!("uvrt-loop-{index}")).spawn({
            let status = status.clone();
            // Neither send can fail: `start` waits for it.
            move || match builder.build() {
                Ok(event_loop) => {
                    let keeper = event_loop.spawn(pending::<()>()).abort_handle();
                    let _ = report.send(Ok((event_loop.remote(), keeper)));
                    status.ending.get_or_init(|| run(&event_loop));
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
        Ok(Self { index, remote, keeper, status, thread: Some(thread) })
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
    pub(super) fn death(&self) -> Option<io::Error> {
        let cause = match self.status.ending.get()? {
            Ending::Drained => return None,
            Ending::Stopped => "it was stopped".to_owned(),
            Ending::Panicked(message) => format!("a callback panicked: {message}"),
        };
        Some(io::Error::other(format!("loop {} of the cluster died: {cause}", self.index)))
    }

    /// Lets the loop end once it has nothing left to do.
    pub(super) fn release(&self) {
        self.keeper.abort();
    }

    /// Stops the loop, and blocks until its thread has ended.
    pub(super) fn join(self) -> Option<Ending> {
        let status = self.status.clone();
        drop(self);
        status.ending.get().cloned()
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.remote.stop();
        // One of the loop's own tasks may have been the cluster's last owner.
        let other = self.thread.take().filter(|it| it.thread().id() != thread::current().id());
        if let Some(thread) = other {
            // The thread catches its panics.
            let _ = thread.join();
        }
    }
}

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
