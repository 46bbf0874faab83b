//! Signals: Ctrl-C everywhere, and any other on Unix.
//!
//! Any number of listeners may wait on any number of loops, and each hears every signal. Deliveries
//! that come before a listener next looks are merged into one.
//!
//! Once a signal has been listened for it stays caught, even with no listener left, so a loop that
//! remakes its listener on every pass is never killed in between. On Unix, `reset` undoes that. A
//! handler that was installed earlier keeps being called. A forked child starts afresh: it has the
//! earlier actions back, and its signals never reach its parent's listeners.

#[cfg(unix)]
pub mod unix;
#[cfg_attr(unix, path = "wait_unix.rs")]
#[cfg_attr(windows, path = "wait_windows.rs")]
pub(crate) mod wait;

use std::future::poll_fn;
use std::io;

#[cfg(unix)]
pub use unix::reset;

use crate::sys::signal::handler::INTERRUPT;

/// Waits for the next Ctrl-C (`SIGINT` on Unix). From the first poll on, that no longer ends the
/// process.
///
/// ```no_run
/// # uvrt::block_on(async {
/// uvrt::signal::ctrl_c().await?;
/// println!("shutting down");
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
///
/// # Errors
///
/// If the handler cannot be installed, or there is no loop to wait on.
///
/// # Cancel safety
///
/// The future hears only what comes between its first poll and its drop. To miss nothing in a
/// loop, make it once, outside.
pub async fn ctrl_c() -> io::Result<()> {
    let mut wait = wait::SignalWait::new(INTERRUPT)?;
    poll_fn(|cx| wait.poll(cx)).await
}
