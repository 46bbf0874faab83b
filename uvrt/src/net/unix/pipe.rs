//! Anonymous pipes and FIFOs.
//!
//! A write to a pipe that nobody reads fails with `BrokenPipe`. Unlike a socket it also raises
//! `SIGPIPE`, which a Rust program ignores unless it has asked otherwise.
//!
//! ```
//! use uvrt::prelude::*;
//!
//! # uvrt::block_on(async {
//! let (mut sender, mut receiver) = uvrt::net::unix::pipe::pipe()?;
//! sender.write_all(b"hello").await?;
//! drop(sender);
//! let mut text = String::new();
//! receiver.read_to_string(&mut text).await?;
//! assert_eq!(text, "hello");
//! # std::io::Result::Ok(()) }).unwrap();
//! ```

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_io::{AsyncRead, AsyncWrite};

use crate::event_loop::readiness::{Side, Watched};
use crate::io::tokio_traits::tokio_write;
use crate::net::readiness::{readiness_methods, try_read_methods, try_write_methods};
use crate::sys::os::expose_descriptor;
use crate::sys::socket::{pipe as sys, read_vectored};

/// Makes an anonymous pipe.
#[inline]
pub fn pipe() -> io::Result<(Sender, Receiver)> {
    let (reader, writer) = io::pipe()?;
    let sender = Sender::from_owned_fd_unchecked(writer.into())?;
    Ok((sender, Receiver::from_owned_fd_unchecked(reader.into())?))
}

/// How to open a FIFO that exists. Opening never waits for the other end.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    read_write: bool,
    unchecked: bool,
}

impl OpenOptions {
    /// Opens for one direction, and checks that the file is a FIFO.
    pub fn new() -> Self {
        Self::default()
    }

    /// Opens for both directions, so that a sender needs no reader yet and a receiver never sees
    /// the end. Linux promises this to work; POSIX does not.
    pub fn read_write(&mut self, value: bool) -> &mut Self {
        self.read_write = value;
        self
    }

    /// Skips the check that the file is a FIFO.
    pub fn unchecked(&mut self, value: bool) -> &mut Self {
        self.unchecked = value;
        self
    }

    /// Opens the reading end. A read waits for the first writer.
    ///
    /// # Errors
    ///
    /// `InvalidInput` if the file is no FIFO.
    pub fn open_receiver<P: AsRef<Path>>(&self, path: P) -> io::Result<Receiver> {
        Receiver::from_file_unchecked(self.open(path.as_ref(), Side::Read)?)
    }

    /// Opens the writing end.
    ///
    /// # Errors
    ///
    /// `ENXIO` if nobody has it open for reading, and `InvalidInput` if the file is no FIFO.
    pub fn open_sender<P: AsRef<Path>>(&self, path: P) -> io::Result<Sender> {
        Sender::from_file_unchecked(self.open(path.as_ref(), Side::Write)?)
    }

    #[inline]
    fn open(&self, path: &Path, side: Side) -> io::Result<File> {
        let file = sys::open(path, Side::BOTH.map(|each| each == side || self.read_write))?;
        if !self.unchecked {
            sys::check(&file, side)?;
        }
        Ok(file)
    }
}

/// The writing end of a pipe. The reader sees the end when it is dropped: closing it as a writer
/// does nothing.
///
/// # Cancel safety
///
/// A write that is dropped while pending has moved no bytes.
#[derive(Debug)]
pub struct Sender {
    io: Watched<File>,
}

/// The reading end of a pipe.
///
/// # Cancel safety
///
/// A read that is dropped while pending has moved no bytes.
#[derive(Debug)]
pub struct Receiver {
    io: Watched<File>,
}

macro_rules! pipe_end {
    ($end:ty, $side:expr) => {
        impl $end {
            /// Adopts an end of a pipe, and makes it non-blocking for all who share it.
            ///
            /// # Errors
            ///
            /// `InvalidInput` if it is no pipe, or is not open in this direction.
            #[inline]
            pub fn from_file(file: File) -> io::Result<Self> {
                sys::check(&file, $side)?;
                Self::from_file_unchecked(file)
            }

            /// [`Self::from_file`] for a bare descriptor.
            #[inline]
            pub fn from_owned_fd(owned_fd: OwnedFd) -> io::Result<Self> {
                Self::from_file(owned_fd.into())
            }

            /// [`Self::from_file`] without its checks.
            #[inline]
            pub fn from_file_unchecked(file: File) -> io::Result<Self> {
                let io = Watched::adopt(file)?;
                // A FIFO that has had no writer yet reads as ended, but does not poll as such.
                io.mark_blocked(Side::Read);
                Ok(Self { io })
            }

            /// [`Self::from_owned_fd`] without its checks.
            #[inline]
            pub fn from_owned_fd_unchecked(owned_fd: OwnedFd) -> io::Result<Self> {
                Self::from_file_unchecked(owned_fd.into())
            }

            /// The descriptor, made blocking, as another program expects it.
            #[inline]
            pub fn into_blocking_fd(self) -> io::Result<OwnedFd> {
                sys::set_blocking(self.io.get_ref())?;
                self.into_nonblocking_fd()
            }

            /// The descriptor, still non-blocking.
            pub fn into_nonblocking_fd(self) -> io::Result<OwnedFd> {
                Ok(self.io.into_inner().into())
            }

            /// Runs `f`, a non-blocking call of your own on this pipe. If it fails with
            /// `WouldBlock`, the pipe is no longer ready.
            pub fn try_io<R>(&self, f: impl FnOnce() -> io::Result<R>) -> io::Result<R> {
                self.io.try_io($side, |_| f())
            }
        }

        expose_descriptor!($end, |this| this.io.get_ref());
    };
}

pipe_end!(Sender, Side::Write);
pipe_end!(Receiver, Side::Read);
readiness_methods!(Sender: ready, writable(poll_write_ready));
readiness_methods!(Receiver: ready, readable(poll_read_ready));
try_write_methods!(Sender, sys::write, sys::write_vectored);
try_read_methods!(Receiver, sys::read);

impl AsyncWrite for Sender {
    #[inline]
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.io.poll_io(Side::Write, cx, |pipe| sys::write(pipe, buf))
    }

    #[inline]
    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.io.poll_io(Side::Write, cx, |pipe| sys::write_vectored(pipe, bufs))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

tokio_write!([] Sender);

impl AsyncRead for Receiver {
    #[inline]
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        self.io.poll_read(cx, buf.len(), |pipe| sys::read(pipe, buf))
    }

    #[inline]
    fn poll_read_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &mut [IoSliceMut<'_>],
    ) -> Poll<io::Result<usize>> {
        let wanted = bufs.iter().map(|buf| buf.len()).sum();
        self.io.poll_read(cx, wanted, |pipe| read_vectored(pipe, bufs))
    }
}

#[cfg(feature = "tokio")]
impl Receiver {
    fn try_read_into(&self, buf: &mut tokio::io::ReadBuf<'_>) -> io::Result<usize> {
        self.io.try_io(Side::Read, |pipe| sys::read_into(pipe, buf))
    }
}

#[cfg(feature = "tokio")]
impl tokio::io::AsyncRead for Receiver {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut tokio::io::ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.io.poll_read(cx, buf.remaining(), |pipe| sys::read_into(pipe, buf)).map_ok(drop)
    }
}
