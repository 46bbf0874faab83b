//! One loop for each core.
//!
//! A task never leaves the loop that it started on, so a [`Cluster`] balances when it starts one:
//! it picks the loop with the fewest unfinished tasks of those that the cluster put there.
//!
//! ```
//! use std::time::Duration;
//! use uvrt::cluster::Cluster;
//!
//! #[uvrt::main]
//! async fn main() -> std::io::Result<()> {
//!     let cluster = Cluster::new()?;
//!     for (index, task) in cluster.spawn_on_each(|index| async move { index }).into_iter().enumerate() {
//!         assert_eq!(task.await?, index);
//!     }
//!     assert_eq!(cluster.spawn(async { 6 * 7 }).await?, 42);
//!     cluster.shutdown(Duration::from_secs(30)).await
//! }
//! ```

pub(crate) mod accept;
mod member;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fmt, io, thread};

use futures_lite::future;

use crate::net::{TcpListener, TcpStream};
use crate::task::{JoinHandle, JoinSet};
use crate::time::timeout;
use crate::{Builder, Remote};
use member::{Ending, Member};

/// A set of loops, each on a thread of its own.
///
/// A loop *dies* if a callback panics on it or something stops it; a task's panic is only that
/// task's [`JoinError`](crate::task::JoinError). A dead loop gets no more work, and
/// [`failure`](Self::failure), [`serve`](Self::serve) and [`shutdown`](Self::shutdown) report it.
///
/// Dropping the cluster cancels its tasks and blocks until the threads have ended. To let the tasks
/// finish, use [`shutdown`](Self::shutdown).
#[derive(Debug)]
pub struct Cluster {
    members: Vec<Member>,
    /// Where the search for the least busy loop starts, so that equals take turns.
    turn: AtomicUsize,
}

impl Cluster {
    /// Starts a loop with the default settings for each core that this process may use.
    ///
    /// # Errors
    ///
    /// If the system cannot count the cores, or refuses a thread or a poller.
    #[inline]
    pub fn new() -> io::Result<Self> {
        Self::with_builder(Builder::new())
    }

    /// [`Self::new`], with `builder`'s settings on every loop.
    #[inline]
    pub fn with_builder(builder: Builder) -> io::Result<Self> {
        Self::with_loops(thread::available_parallelism()?.get(), builder)
    }

    /// Starts `count` loops with `builder`'s settings.
    ///
    /// # Errors
    ///
    /// If `count` is zero, or the system refuses a thread or a poller.
    #[inline]
    pub fn with_loops(count: usize, builder: Builder) -> io::Result<Self> {
        if count == 0 {
            let message = "a cluster needs at least one loop";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let members = (0..count).map(|index| Member::start(index, builder.clone()));
        Ok(Self { members: members.collect::<io::Result<_>>()?, turn: AtomicUsize::new(0) })
    }

    /// The loops, in order. What is spawned through these does not count as load.
    pub fn loops(&self) -> impl ExactSizeIterator<Item = &Remote> {
        self.members.iter().map(Member::remote)
    }

    /// Starts a task on the least busy loop. If all have died, the task is cancelled.
    #[track_caller]
    pub fn spawn<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        self.spawn_with(|| future)
    }

    /// [`Self::spawn`] for a future that is made on the loop's thread, and so need not be `Send`.
    #[track_caller]
    pub fn spawn_with<M, F>(&self, make: M) -> JoinHandle<F::Output>
    where
        M: FnOnce() -> F + Send + 'static,
        F: Future<Output: Send> + 'static,
    {
        self.least_busy().spawn(make)
    }

    /// Calls `make` on every loop with that loop's index, and runs its future there. The handles
    /// are in the loops' order; that of a dead loop gives a cancelled error.
    #[track_caller]
    pub fn spawn_on_each<M, F>(&self, make: M) -> Vec<JoinHandle<F::Output>>
    where
        M: FnOnce(usize) -> F + Clone + Send + 'static,
        F: Future<Output: Send> + 'static,
    {
        // No closure, which would take the caller's place in dumps and stall reports.
        let mut tasks = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            let make = make.clone();
            tasks.push(member.spawn(move || make(index)));
        }
        tasks
    }

    /// Accepts connections on the calling loop, and runs `handler` for each on the least busy one.
    ///
    /// # Errors
    ///
    /// It ends only if a loop dies or the socket stops listening. Other accept errors, such as
    /// running out of descriptors, are waited out.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes the listener. The handlers go on, and
    /// [`shutdown`](Self::shutdown) waits for them.
    ///
    /// ```no_run
    /// # uvrt::block_on(async {
    /// let listener = uvrt::net::TcpListener::bind("127.0.0.1:7000").await?;
    /// let cluster = uvrt::cluster::Cluster::new()?;
    /// let echo = |stream, peer| async move {
    ///     if let Err(error) = uvrt::io::copy(&stream, &stream).await {
    ///         eprintln!("{peer}: {error}");
    ///     }
    /// };
    /// cluster.serve(listener, echo).await
    /// # }).unwrap();
    /// ```
    pub async fn serve<H, F>(&self, listener: TcpListener, handler: H) -> io::Result<Infallible>
    where
        H: FnOnce(TcpStream, SocketAddr) -> F + Clone + Send + 'static,
        F: Future<Output = ()> + 'static,
    {
        let accepting = accept::each(listener, |stream, peer| {
            let handler = handler.clone();
            self.spawn_with(move || handler(stream, peer));
        });
        Err(future::or(self.failure(), accepting).await)
    }

    /// Waits until a loop has died, and says which and why. Dropping the future loses nothing.
    pub async fn failure(&self) -> io::Error {
        let mut ends = self.ends();
        loop {
            if let Some(death) = self.members.iter().find_map(Member::death) {
                return death;
            }
            ends.join_next().await;
        }
    }

    /// Lets every loop run until nothing [keeps it alive](crate::Loop::is_alive), stops those that
    /// are still running after `limit`, and waits for their teardown.
    ///
    /// Make a task that never ends a [background task](JoinHandle::set_ref), or it uses up the
    /// limit. Each loop ends by itself, and then cancels what another still spawns on it.
    ///
    /// # Errors
    ///
    /// If a loop has died, or else [`TimedOut`](io::ErrorKind::TimedOut) if one had to be stopped.
    /// The threads have ended either way.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future drops the cluster.
    pub async fn shutdown(self, limit: Duration) -> io::Result<()> {
        let mut ends = self.ends();
        self.members.iter().for_each(Member::release);
        // Which loops were late is read from their endings below.
        let _ = timeout(limit, async { while ends.join_next().await.is_some() {} }).await;
        let death = self.members.iter().find_map(Member::death);
        self.stop();
        let mut late = 0;
        for member in &self.members {
            late += usize::from(member.torn_down().await != Some(&Ending::Drained));
        }
        match (late, death) {
            (_, Some(death)) => Err(death),
            (0, None) => Ok(()),
            (late, None) => Err(overdue(format_args!("{late} of the cluster's loops"), limit)),
        }
    }

    #[inline]
    fn least_busy(&self) -> &Member {
        let (earlier, later) =
            self.members.split_at(self.turn.fetch_add(1, Relaxed) % self.members.len());
        let candidates = later.iter().chain(earlier);
        candidates.min_by_key(|member| member.load()).expect("a cluster has a loop")
    }

    /// For each loop, a task that ends when that loop does.
    #[inline]
    fn ends(&self) -> JoinSet<()> {
        let mut ends = JoinSet::new();
        for remote in self.loops() {
            let until_teardown = remote.spawn(future::pending());
            until_teardown.set_ref(false);
            ends.insert(until_teardown);
        }
        ends
    }

    fn stop(&self) {
        self.loops().for_each(Remote::stop);
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // All at once, before the members wait for their threads one by one.
        self.stop();
    }
}

/// The error of a shutdown that had to cut `what` short.
pub(crate) fn overdue(what: fmt::Arguments<'_>, limit: Duration) -> io::Error {
    let message = format!("shutdown cut off {what}, still busy after {limit:?}");
    io::Error::new(io::ErrorKind::TimedOut, message)
}
