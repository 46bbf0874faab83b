//! The parent's ends of the pipes to a child.

use std::io::{self, IoSlice};
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::process::{self, Stdio};
use std::task::{Context, Poll};

use futures_io::{AsyncRead, AsyncWrite};

use crate::io::tokio_traits::tokio_write;
use crate::net::unix::pipe::{Receiver, Sender};
use crate::sys::os::expose_descriptor;

/// Writes to a child's input. The child sees the end of it only when this is dropped.
///
/// Once the child has closed its input, a write fails with `BrokenPipe`. As on any pipe it also
/// raises `SIGPIPE`, which a Rust program ignores unless it has asked otherwise.
#[derive(Debug)]
pub struct ChildStdin(Sender);

/// Reads a child's output.
#[derive(Debug)]
pub struct ChildStdout(Receiver);

/// Reads a child's error output.
#[derive(Debug)]
pub struct ChildStderr(Receiver);

macro_rules! child_pipe {
    ($name:ident, $end:ident) => {
        impl $name {
            /// Takes over a pipe to a child that `std` started.
            ///
            /// # Errors
            ///
            /// If it cannot be made non-blocking.
            #[inline]
            pub fn from_std(inner: process::$name) -> io::Result<Self> {
                $end::from_owned_fd_unchecked(inner.into()).map(Self)
            }

            /// The descriptor, back in blocking mode.
            ///
            /// # Errors
            ///
            /// If its mode cannot be set.
            #[inline]
            pub fn into_owned_fd(self) -> io::Result<OwnedFd> {
                self.0.into_blocking_fd()
            }
        }

        /// Joins one child to another.
        impl TryFrom<$name> for Stdio {
            type Error = io::Error;

            fn try_from(pipe: $name) -> io::Result<Self> {
                pipe.into_owned_fd().map(Self::from)
            }
        }

        expose_descriptor!($name, |this| &this.0);
    };
}

macro_rules! child_output {
    ($name:ident) => {
        child_pipe!($name, Receiver);

        #[cfg(feature = "tokio")]
        impl tokio::io::AsyncRead for $name {
            fn poll_read(
                mut self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                buf: &mut tokio::io::ReadBuf<'_>,
            ) -> Poll<io::Result<()>> {
                tokio::io::AsyncRead::poll_read(Pin::new(&mut self.0), cx, buf)
            }
        }

        impl AsyncRead for $name {
            #[inline]
            fn poll_read(
                mut self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                buf: &mut [u8],
            ) -> Poll<io::Result<usize>> {
                Pin::new(&mut self.0).poll_read(cx, buf)
            }
        }
    };
}

child_output!(ChildStdout);
child_output!(ChildStderr);
child_pipe!(ChildStdin, Sender);
tokio_write!([] ChildStdin);

impl AsyncWrite for ChildStdin {
    #[inline]
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, buf)
    }

    #[inline]
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write_vectored(cx, bufs)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_close(cx)
    }
}
