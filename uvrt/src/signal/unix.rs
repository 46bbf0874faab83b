//! Listening for any Unix signal.

use std::ffi::c_int;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::wait::SignalWait;
use crate::sys::signal::handler;

/// A signal's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignalKind(c_int);

impl SignalKind {
    /// Any signal, such as a real-time one. The number is checked when it is used.
    pub const fn from_raw(signum: c_int) -> Self {
        Self(signum)
    }

    /// The system's number for this signal.
    pub const fn as_raw_value(&self) -> c_int {
        self.0
    }

    /// `SIGALRM`: a timer set with `alarm` has run out.
    pub const fn alarm() -> Self {
        Self(libc::SIGALRM)
    }

    /// `SIGCHLD`: a child process has exited, stopped or continued.
    pub const fn child() -> Self {
        Self(libc::SIGCHLD)
    }

    /// `SIGHUP`: the terminal has gone; daemons take it as a request to reload.
    pub const fn hangup() -> Self {
        Self(libc::SIGHUP)
    }

    /// `SIGINT`: Ctrl-C.
    pub const fn interrupt() -> Self {
        Self(libc::SIGINT)
    }

    /// `SIGIO`: a descriptor in asynchronous mode is ready.
    pub const fn io() -> Self {
        Self(libc::SIGIO)
    }

    /// `SIGPIPE`: a write found no reader.
    pub const fn pipe() -> Self {
        Self(libc::SIGPIPE)
    }

    /// `SIGQUIT`: Ctrl-\\.
    pub const fn quit() -> Self {
        Self(libc::SIGQUIT)
    }

    /// `SIGTERM`: a polite request to exit.
    pub const fn terminate() -> Self {
        Self(libc::SIGTERM)
    }

    /// `SIGUSR1`: means whatever the program likes.
    pub const fn user_defined1() -> Self {
        Self(libc::SIGUSR1)
    }

    /// `SIGUSR2`: means whatever the program likes.
    pub const fn user_defined2() -> Self {
        Self(libc::SIGUSR2)
    }

    /// `SIGWINCH`: the terminal has been resized.
    pub const fn window_change() -> Self {
        Self(libc::SIGWINCH)
    }

    /// `SIGINFO`: Ctrl-T, a request for a status report.
    #[cfg(any(
        target_vendor = "apple",
        target_os = "dragonfly",
        target_os = "freebsd",
        target_os = "netbsd",
        target_os = "openbsd"
    ))]
    pub const fn info() -> Self {
        Self(libc::SIGINFO)
    }
}

impl From<c_int> for SignalKind {
    fn from(signum: c_int) -> Self {
        Self(signum)
    }
}

impl From<SignalKind> for c_int {
    fn from(kind: SignalKind) -> Self {
        kind.0
    }
}

/// Starts listening for `kind` at once. It needs no running loop until it is polled.
///
/// ```
/// use uvrt::signal::unix::{SignalKind, signal};
///
/// # uvrt::block_on(async {
/// let mut exits = signal(SignalKind::child())?;
/// std::process::Command::new("true").status()?;
/// assert_eq!(exits.recv().await, Some(()));
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
///
/// # Errors
///
/// `InvalidInput` for a number that is no signal, for `SIGKILL` and `SIGSTOP`, and for the faults
/// `SIGILL`, `SIGFPE`, `SIGSEGV` and `SIGBUS`. The first listener also needs two descriptors.
pub fn signal(kind: SignalKind) -> io::Result<Signal> {
    SignalWait::new(kind.0).map(Signal)
}

/// Gives `kind` the action that it had before it was listened for; with none, does nothing.
///
/// Listeners that are left hear nothing until a new one catches the signal again.
///
/// ```no_run
/// use uvrt::signal::{self, unix::SignalKind};
///
/// # uvrt::block_on(async {
/// signal::ctrl_c().await?;
/// // A second Ctrl-C cuts the clean-up short.
/// signal::reset(SignalKind::interrupt())?;
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
///
/// # Errors
///
/// `InvalidInput` as for [`signal`]. `ResourceBusy` if other code has since installed a handler of
/// its own, which is left in place; and for `SIGCHLD` while a wait for a child depends on it.
pub fn reset(kind: SignalKind) -> io::Result<()> {
    handler::reset(kind.0)
}

/// The deliveries of one signal, made by [`signal`]. It is also a stream.
///
/// Dropping it leaves the signal caught; see [`reset`].
#[derive(Debug)]
#[must_use = "a listener that is dropped hears nothing"]
pub struct Signal(SignalWait);

impl Signal {
    /// Waits until the signal has come at least once since the last call, or since [`signal`].
    ///
    /// `None` means that it cannot wait: no loop runs on this thread and its last one is gone, or
    /// it was inherited through `fork`.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no signal.
    pub async fn recv(&mut self) -> Option<()> {
        poll_fn(|cx| self.poll_recv(cx)).await
    }

    /// [`Self::recv`], for a hand-written future.
    #[inline]
    pub fn poll_recv(&mut self, cx: &mut Context<'_>) -> Poll<Option<()>> {
        self.0.poll(cx).map(Result::ok)
    }
}

impl futures_core::Stream for Signal {
    type Item = ();

    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<()>> {
        self.poll_recv(cx)
    }
}
