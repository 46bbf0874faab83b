//! Terminals: their modes, their size, and their bytes.

mod modes;

use std::fs;
use std::io::{self, IoSlice, IsTerminal, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_io::{AsyncRead, AsyncWrite};

use super::tokio_traits::{tokio_read, tokio_write};
use crate::event_loop::readiness::{Side, Watched};
use crate::fs::File;
use crate::sys::os::expose_descriptor;
use crate::sys::terminal as sys;

/// How a terminal treats the bytes that pass through it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TtyMode {
    /// As it was found: usually with echo, line editing, and Ctrl-C as a signal.
    Normal,
    /// Every key is read at once, unchanged and not echoed, Ctrl-C too. A written `\n` still starts
    /// a new line.
    Raw,
    /// Nothing is changed in either direction.
    Binary,
}

/// The size of a terminal, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowSize {
    /// The width.
    pub columns: u16,
    /// The height.
    pub rows: u16,
}

/// A terminal, or either side of a pseudo-terminal.
///
/// ```no_run
/// # #[uvrt::main] async fn main() -> std::io::Result<()> {
/// use uvrt::io::{Tty, TtyMode};
/// use uvrt::prelude::*;
///
/// let mut terminal = Tty::new(std::io::stdin())?;
/// terminal.set_mode(TtyMode::Raw)?;
/// println!("Press any key.");
/// terminal.read(&mut [0; 8]).await?;
/// # Ok(()) }
/// ```
///
/// # Restoring the mode
///
/// The terminal returns to normal when this is dropped, when the program exits (by
/// [`std::process::exit`] too), and when a panic ends it. A panic's message is printed in normal
/// mode; if the panic is caught, the mode holds. A signal that kills the program leaves no chance
/// to restore anything, so listen for those that you expect.
///
/// # Cancel safety
///
/// On Linux the terminal is opened anew, so that it can be non-blocking without affecting anybody
/// else, and a cancelled read or write has no effect. Elsewhere, and where opening it is not
/// allowed, it is used as a [`File`] is: a cancelled write may still land, and a cancelled read goes
/// on in the background and keeps its bytes for this value's next read.
///
/// A master cannot be opened anew. On Linux it is written as a `File` is, and read when it has
/// input, so nobody else may read it meanwhile.
#[derive(Debug)]
pub struct Tty {
    terminal: Arc<OwnedFd>,
    bytes: Bytes,
}

#[derive(Debug)]
enum Bytes {
    Polled(Watched<fs::File>),
    /// A read in the background would keep a dropped master open, and its programs running.
    Master(Watched<OwnedFd>, Box<File>),
    Pooled(Box<File>),
}

impl Tty {
    /// Uses the terminal behind a descriptor, in the directions that it is open for. The descriptor
    /// stays the caller's, and its flags are never changed.
    ///
    /// # Errors
    ///
    /// `InvalidInput` if it is not a terminal.
    pub fn new(terminal: impl AsFd) -> io::Result<Self> {
        let given = terminal.as_fd();
        if !given.is_terminal() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a terminal"));
        }
        let pooled = || given.try_clone_to_owned().map(|copy| Box::new(File::from(copy)));
        // Opening a master's name would make a new pseudo-terminal.
        let bytes = if sys::is_master(given) {
            Bytes::Master(Watched::new(given.try_clone_to_owned()?), pooled()?)
        } else if let Some(own) = sys::reopen(given) {
            Bytes::Polled(Watched::new(own))
        } else {
            Bytes::Pooled(pooled()?)
        };
        Ok(Self { terminal: Arc::new(given.try_clone_to_owned()?), bytes })
    }

    /// Switches the mode at once. If several values set one on the same terminal, the latest that
    /// has not returned to `Normal` is in force.
    ///
    /// # Errors
    ///
    /// Fails if the terminal has hung up.
    #[inline]
    pub fn set_mode(&self, mode: TtyMode) -> io::Result<()> {
        modes::set(&self.terminal, mode)
    }

    /// Returns every terminal of this process to `Normal`, as before running another program in
    /// its place. It takes a lock, so call it from a task and not from a raw signal handler.
    #[inline]
    pub fn reset_modes() {
        modes::release_all();
    }

    /// The present size. `SIGWINCH` tells when that of the program's own terminal changes.
    ///
    /// # Errors
    ///
    /// Fails if the terminal has hung up.
    pub fn window_size(&self) -> io::Result<WindowSize> {
        sys::window_size(self).map(|(columns, rows)| WindowSize { columns, rows })
    }

    /// Sets the size that a pseudo-terminal reports, and signals the programs that run on it.
    ///
    /// # Errors
    ///
    /// Fails if the terminal has hung up.
    pub fn set_window_size(&self, size: WindowSize) -> io::Result<()> {
        sys::set_window_size(self, size.columns, size.rows)
    }
}

impl Drop for Tty {
    #[inline]
    fn drop(&mut self) {
        // This fails when the terminal is gone, and then its mode no longer matters.
        let _ = self.set_mode(TtyMode::Normal);
    }
}

impl AsyncRead for Tty {
    #[inline]
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        match &mut self.bytes {
            _ if buf.is_empty() => Poll::Ready(Ok(0)),
            Bytes::Polled(own) => own.poll_io(Side::Read, cx, |mut own| own.read(buf)),
            Bytes::Master(master, _) => {
                master.poll_io(Side::Read, cx, |io| sys::read_master(io, buf))
            }
            Bytes::Pooled(file) => Pin::new(file).poll_read(cx, buf),
        }
    }
}

impl AsyncWrite for Tty {
    #[inline]
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    #[inline]
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        match &mut self.bytes {
            Bytes::Polled(own) => own.poll_io(Side::Write, cx, |mut own| own.write_vectored(bufs)),
            Bytes::Master(_, file) | Bytes::Pooled(file) => {
                Pin::new(file).poll_write_vectored(cx, bufs)
            }
        }
    }

    #[inline]
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match &mut self.bytes {
            Bytes::Polled(_) => Poll::Ready(Ok(())),
            Bytes::Master(_, file) | Bytes::Pooled(file) => Pin::new(file).poll_flush(cx),
        }
    }

    /// Only flushes. The terminal stays open until this is dropped.
    #[inline]
    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

tokio_read!([] Tty);
tokio_write!([] Tty);
expose_descriptor!(Tty, |this| &this.terminal);
