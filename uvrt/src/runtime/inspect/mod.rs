//! Seeing inside a loop: who blocked it, why it is still running, and where its time goes.
//!
//! Nothing is recorded until it is asked for, here or through the environment:
//!
//! | Variable | Effect |
//! |---|---|
//! | `UVRT_STALL_MS=50` | Every loop [reports stalls](Inspector::on_stall) of 50 ms to stderr. |
//! | `UVRT_DUMP_SIGNAL=USR1` | That signal prints a [`Dump`] of every loop to stderr. |
//!
//! With a value that is not valid, making a loop fails, and the error says what is.

mod board;
mod census;
mod dump;
#[cfg_attr(not(unix), path = "no_dump_signal.rs")]
mod dump_signal;
mod environment;
mod metrics;
mod probe;
mod progress;
mod stall;
#[cfg_attr(not(feature = "tracing"), path = "no_timeline.rs")]
mod timeline;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::Remote;
use crate::event_loop::{Core, current};
use crate::sys::sync::Mutex;
use crate::sys::threads;
pub use dump::{Dump, Entry, EntryKind, Wait};
pub(super) use environment::apply as apply_environment;
pub use metrics::{Histogram, Metrics, Snapshot};
use probe::Probe;
pub(super) use progress::require as require_progress;
pub use stall::Stall;
pub(super) use timeline::attach as attach_timeline;

/// How long a dump from another thread waits for the loop to answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);

/// Lists what is alive on the running loop. It polls nothing.
///
/// # Panics
///
/// If no loop is running on this thread. From another, use [`Inspector::dump`].
///
/// ```
/// # uvrt::block_on(async {
/// uvrt::spawn(uvrt::time::sleep(std::time::Duration::from_secs(60)));
/// uvrt::task::yield_now().await;
/// assert!(uvrt::inspect::dump().to_string().contains("a timer due in"));
/// # });
/// ```
#[track_caller]
pub fn dump() -> Dump {
    current::expect("inspect::dump", census::take)
}

/// Looks into one loop, from any thread.
///
/// ```
/// # uvrt::block_on(async {
/// let metrics = uvrt::inspect::Inspector::current().metrics();
/// uvrt::time::sleep(std::time::Duration::from_millis(5)).await;
/// assert!(metrics.snapshot().iterations > 0);
/// # });
/// ```
#[derive(Clone, Debug)]
pub struct Inspector(Remote);

impl Inspector {
    /// For the loop behind `remote`.
    pub fn new(remote: Remote) -> Self {
        Self(remote)
    }

    /// For [`Remote::current`], and it panics likewise.
    #[track_caller]
    pub fn current() -> Self {
        Self(Remote::current())
    }

    fn on_loop(&self, f: impl FnOnce(&Core) + Send + 'static) -> io::Result<()> {
        current::on_loop(self.0.shared.id, f).map_err(|_| shut_down())
    }

    /// Lists what is alive on the loop. On another thread, it blocks until the loop's next poll
    /// phase.
    ///
    /// # Errors
    ///
    /// If the loop has shut down, or has not answered in two seconds because it is blocked or is
    /// not being run.
    pub fn dump(&self) -> io::Result<Dump> {
        let ((token, answered), answer) = (threads::token(), Arc::new(Mutex::new(None)));
        let place = answer.clone();
        self.on_loop(move |core| {
            let dump = census::take(core);
            *place.lock() = Some(dump);
            drop(token);
        })?;
        if !answered.comes_within(ANSWER_TIMEOUT) {
            return Err(io::Error::new(
                io::ErrorKind::TimedOut,
                "the loop does not answer: it is blocked (UVRT_STALL_MS tells by what), or nobody runs it",
            ));
        }
        answer.lock().take().ok_or_else(shut_down)
    }

    /// The loop's metrics. They count from the first call of this, so keep the result or call it
    /// early. Those of a loop that has shut down stand still.
    pub fn metrics(&self) -> Metrics {
        let metrics = Metrics::of(&self.0.shared);
        let shared = metrics.clone();
        let _ = self.on_loop(move |core| Probe::of(core).measure(core, shared));
        metrics
    }

    /// Calls `report` when one task poll or callback has held the loop for `threshold`: once for
    /// each stall, while it lasts, on a thread that this starts.
    ///
    /// # Errors
    ///
    /// If the thread cannot be started, or the loop has shut down.
    pub fn on_stall(
        &self,
        threshold: Duration,
        report: impl FnMut(&Stall) + Send + 'static,
    ) -> io::Result<()> {
        let watch = stall::watch(threshold, report)?;
        self.on_loop(move |core| Probe::of(core).add_watch(core, watch))
    }
}

fn shut_down() -> io::Error {
    io::Error::other("the loop has shut down")
}
