//! What all connected stream sockets share: the I/O traits, readiness methods, and split halves.

/// `AsyncRead` in both forms, for a type with a `socket()` that gives its `Watched<Socket>`.
macro_rules! socket_read {
    ($type:ty) => {
        const _: () = {
            use std::io::{IoSliceMut, Result};
            use std::pin::Pin;
            use std::task::{Context, Poll};

            impl futures_io::AsyncRead for $type {
                #[inline]
                fn poll_read(
                    self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                    buf: &mut [u8],
                ) -> Poll<Result<usize>> {
                    self.socket()
                        .poll_read(cx, buf.len(), |socket| $crate::sys::socket::recv(socket, buf))
                }

                #[inline]
                fn poll_read_vectored(
                    self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                    bufs: &mut [IoSliceMut<'_>],
                ) -> Poll<Result<usize>> {
                    let wanted = bufs.iter().map(|buf| buf.len()).sum();
                    self.socket().poll_read(cx, wanted, |socket| {
                        $crate::sys::socket::read_vectored(socket, bufs)
                    })
                }
            }

            #[cfg(feature = "tokio")]
            impl tokio::io::AsyncRead for $type {
                #[inline]
                fn poll_read(
                    self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                    buf: &mut tokio::io::ReadBuf<'_>,
                ) -> Poll<Result<()>> {
                    use $crate::sys::socket::{RecvFlags, recv_into};
                    let wanted = buf.remaining();
                    self.socket()
                        .poll_read(cx, wanted, |socket| recv_into(socket, buf, RecvFlags::empty()))
                        .map_ok(drop)
                }
            }
        };
    };
}

/// `AsyncWrite` in both forms, likewise. Closing shuts down the writing side.
macro_rules! socket_write {
    ($type:ty) => {
        const _: () = {
            use std::io::{IoSlice, Result};
            use std::pin::Pin;
            use std::task::{Context, Poll};

            use $crate::event_loop::readiness::Side;
            use $crate::sys::socket;

            impl futures_io::AsyncWrite for $type {
                #[inline]
                fn poll_write(
                    self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                    buf: &[u8],
                ) -> Poll<Result<usize>> {
                    self.socket().poll_io(Side::Write, cx, |io| socket::send(io, buf))
                }

                #[inline]
                fn poll_write_vectored(
                    self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                    bufs: &[IoSlice<'_>],
                ) -> Poll<Result<usize>> {
                    self.socket().poll_io(Side::Write, cx, |io| socket::send_vectored(io, bufs))
                }

                fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<()>> {
                    Poll::Ready(Ok(()))
                }

                fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<()>> {
                    Poll::Ready(socket::shut_down_writing(self.socket().get_ref()))
                }
            }
        };
        $crate::io::tokio_traits::tokio_write!([] $type);
    };
}

/// The I/O traits of a stream, by value and by reference, and its halves, which it declares in the
/// calling module. The stream has a field `io`, a `Watched<Socket>`.
macro_rules! stream_socket {
    ($stream:ident, $std:ty) => {
        impl $stream {
            #[inline]
            pub(in crate::net) fn socket(&self) -> &$crate::event_loop::readiness::Watched<socket2::Socket> {
                &self.io
            }

            /// Waits for bytes, copies them into `buf`, and leaves them in the socket.
            ///
            /// # Cancel safety
            ///
            /// Nothing is consumed, so dropping the future loses nothing.
            pub async fn peek(&self, buf: &mut [u8]) -> std::io::Result<usize> {
                let side = $crate::event_loop::readiness::Side::Read;
                self.io.when(side, |socket| $crate::sys::socket::peek(socket, buf)).await
            }

            /// [`Self::peek`], for code that polls.
            #[cfg(feature = "tokio")]
            pub fn poll_peek(
                &self,
                cx: &mut std::task::Context<'_>,
                buf: &mut tokio::io::ReadBuf<'_>,
            ) -> std::task::Poll<std::io::Result<usize>> {
                use $crate::sys::socket::{RecvFlags, recv_into};
                let side = $crate::event_loop::readiness::Side::Read;
                self.io.poll_io(side, cx, |socket| recv_into(socket, buf, RecvFlags::PEEK))
            }

            #[cfg(feature = "tokio")]
            fn try_read_into(&self, buf: &mut tokio::io::ReadBuf<'_>) -> std::io::Result<usize> {
                use $crate::sys::socket::{RecvFlags, recv_into};
                let side = $crate::event_loop::readiness::Side::Read;
                self.io.try_io(side, |socket| recv_into(socket, buf, RecvFlags::empty()))
            }

            /// Borrows the stream as a reader and a writer. A plain `&` to it is both, too.
            pub fn split(&mut self) -> (ReadHalf<'_>, WriteHalf<'_>) {
                (ReadHalf(self), WriteHalf(self))
            }

            /// Splits the stream into halves that can go to different tasks or threads.
            #[inline]
            pub fn into_split(self) -> (OwnedReadHalf, OwnedWriteHalf) {
                let stream = std::sync::Arc::new(self);
                (OwnedReadHalf(stream.clone()), OwnedWriteHalf { stream, shuts_down: true })
            }
        }

        /// The reading half of a borrowed stream. It has the stream's `&self` methods.
        #[derive(Debug)]
        pub struct ReadHalf<'a>(&'a $stream);

        /// The writing half of a borrowed stream. It has the stream's `&self` methods.
        #[derive(Debug)]
        pub struct WriteHalf<'a>(&'a $stream);

        /// The reading half of a stream. It has the stream's `&self` methods.
        #[derive(Debug)]
        pub struct OwnedReadHalf(std::sync::Arc<$stream>);

        /// The writing half of a stream. It has the stream's `&self` methods, and dropping it shuts
        /// down the writing side.
        #[derive(Debug)]
        pub struct OwnedWriteHalf {
            stream: std::sync::Arc<$stream>,
            shuts_down: bool,
        }

        /// The two halves did not come from one stream.
        #[derive(Debug)]
        pub struct ReuniteError(pub OwnedReadHalf, pub OwnedWriteHalf);

        impl std::fmt::Display for ReuniteError {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("the halves are not of the same stream")
            }
        }

        impl std::error::Error for ReuniteError {}

        impl OwnedReadHalf {
            /// Puts the stream together again.
            #[inline]
            pub fn reunite(self, other: OwnedWriteHalf) -> Result<$stream, ReuniteError> {
                if !std::sync::Arc::ptr_eq(&self.0, &other.stream) {
                    return Err(ReuniteError(self, other));
                }
                other.forget();
                Ok(std::sync::Arc::into_inner(self.0).expect("a stream has only two halves"))
            }
        }

        impl OwnedWriteHalf {
            /// Puts the stream together again.
            #[inline]
            pub fn reunite(self, other: OwnedReadHalf) -> Result<$stream, ReuniteError> {
                other.reunite(self)
            }

            /// Drops this half without shutting down the writing side.
            #[inline]
            pub fn forget(mut self) {
                self.shuts_down = false;
            }
        }

        impl Drop for OwnedWriteHalf {
            fn drop(&mut self) {
                if self.shuts_down {
                    // A connection that refuses has ended already.
                    let _ = $crate::sys::socket::shut_down_writing(self.io.get_ref());
                }
            }
        }

        $crate::net::stream::stream_socket!(@half $stream, ReadHalf<'_>, 0);
        $crate::net::stream::stream_socket!(@half $stream, WriteHalf<'_>, 0);
        $crate::net::stream::stream_socket!(@half $stream, OwnedReadHalf, 0);
        $crate::net::stream::stream_socket!(@half $stream, OwnedWriteHalf, stream);
        $crate::net::stream::socket_read!($stream);
        $crate::net::stream::socket_read!(&$stream);
        $crate::net::stream::socket_read!(ReadHalf<'_>);
        $crate::net::stream::socket_read!(OwnedReadHalf);
        $crate::net::stream::socket_write!($stream);
        $crate::net::stream::socket_write!(&$stream);
        $crate::net::stream::socket_write!(WriteHalf<'_>);
        $crate::net::stream::socket_write!(OwnedWriteHalf);
        $crate::net::convert::std_conversions!($stream, $std, |io| Self { io });
        $crate::net::options::options!($stream: error, buffers);
        $crate::net::readiness::readiness_methods!(
            $stream: ready, readable(poll_read_ready), writable(poll_write_ready), custom_io
        );
        $crate::net::readiness::try_read_methods!($stream, $crate::sys::socket::recv);
        $crate::net::readiness::try_write_methods!(
            $stream, $crate::sys::socket::send, $crate::sys::socket::send_vectored
        );

        impl AsRef<Self> for $stream {
            fn as_ref(&self) -> &Self {
                self
            }
        }
    };
    (@half $stream:ident, $half:ty, $field:tt) => {
        impl std::ops::Deref for $half {
            type Target = $stream;

            fn deref(&self) -> &$stream {
                &self.$field
            }
        }

        impl AsRef<$stream> for $half {
            fn as_ref(&self) -> &$stream {
                self
            }
        }
    };
}

pub(super) use {socket_read, socket_write, stream_socket};
