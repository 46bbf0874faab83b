//! What UDP and Unix datagram sockets share.

/// The methods that receive, and those that send to the peer, for a type with a field `io`.
/// `$convert` turns a `SockAddr` into a `Result` of the type's own `$address`.
macro_rules! datagram_socket {
    ($type:ty, $address:ty, $convert:expr) => {
        const _: () = {
            use std::future::poll_fn;
            use std::io::Result;
            use std::task::{Context, Poll};

            use socket2::Socket;
            use $crate::event_loop::readiness::Side;
            use $crate::net::datagram::datagram_socket;
            use $crate::sys::socket::{self, RecvFlags};

            const TAKE: RecvFlags = RecvFlags::empty();
            const PEEK: RecvFlags = RecvFlags::PEEK;

            fn with_sender(
                io: &Socket,
                buf: &mut [u8],
                how: RecvFlags,
            ) -> Result<(usize, $address)> {
                let (count, sender) = socket::recv_from(io, buf, how)?;
                Ok((count, $convert(sender)?))
            }

            impl $type {
                /// The address that it is bound to.
                pub fn local_addr(&self) -> Result<$address> {
                    $convert(self.io.get_ref().local_addr()?)
                }

                /// The address that it is connected to, or `NotConnected`.
                pub fn peer_addr(&self) -> Result<$address> {
                    $convert(self.io.get_ref().peer_addr()?)
                }

                /// Sends `buf` to the connected peer, as one datagram.
                ///
                /// # Cancel safety
                ///
                /// If the future is dropped, nothing was sent.
                pub async fn send(&self, buf: &[u8]) -> Result<usize> {
                    poll_fn(|cx| self.poll_send(cx, buf)).await
                }

                /// [`Self::send`], for code that polls.
                #[inline]
                pub fn poll_send(&self, cx: &mut Context<'_>, buf: &[u8]) -> Poll<Result<usize>> {
                    self.io.poll_io(Side::Write, cx, |io| socket::send(io, buf))
                }

                /// [`Self::send`], failing with `WouldBlock` instead of waiting.
                #[inline]
                pub fn try_send(&self, buf: &[u8]) -> Result<usize> {
                    self.io.try_io(Side::Write, |io| socket::send(io, buf))
                }

                datagram_socket! { @receive
                    /// Takes the next datagram, and returns its length. What does not fit in `buf`
                    /// is discarded; on Windows that is an error.
                    recv, try_recv(buf: &mut [u8]) -> usize = |io| socket::recv(io, buf);
                    /// [`Self::recv`] that also tells who sent the datagram.
                    recv_from, try_recv_from(buf: &mut [u8]) -> (usize, $address) =
                        |io| with_sender(io, buf, TAKE);
                    /// [`Self::recv`] that leaves the datagram in the socket.
                    peek, try_peek(buf: &mut [u8]) -> usize = |io| socket::peek(io, buf);
                    /// [`Self::recv_from`] that leaves the datagram in the socket.
                    peek_from, try_peek_from(buf: &mut [u8]) -> (usize, $address) =
                        |io| with_sender(io, buf, PEEK);
                    /// Tells who sent the next datagram, and leaves it in the socket.
                    peek_sender, try_peek_sender() -> $address = |io| $convert(io.peek_sender()?);
                }

                /// [`Self::peek_sender`], for code that polls.
                #[inline]
                pub fn poll_peek_sender(&self, cx: &mut Context<'_>) -> Poll<Result<$address>> {
                    self.io.poll_io(Side::Read, cx, |io| $convert(io.peek_sender()?))
                }
            }

            #[cfg(feature = "tokio")]
            impl $type {
                datagram_socket! { @receive
                    /// [`Self::recv`] onto the end of `buf`, into the room that it has already.
                    recv_buf, try_recv_buf<B>(buf: &mut B) -> usize = |io| {
                        Ok(socket::append_to(buf, |buf| socket::recv_into(io, buf, TAKE))?.0)
                    };
                    /// [`Self::recv_buf`] that also tells who sent the datagram.
                    recv_buf_from, try_recv_buf_from<B>(buf: &mut B) -> (usize, $address) = |io| {
                        let (count, sender) =
                            socket::append_to(buf, |buf| socket::recv_from_into(io, buf, TAKE))?;
                        Ok((count, $convert(sender)?))
                    };
                }

                datagram_socket! { @poll
                    recv, poll_recv(buf) -> () = |io| socket::recv_into(io, buf, TAKE).map(drop);
                    peek, poll_peek(buf) -> () = |io| socket::recv_into(io, buf, PEEK).map(drop);
                    recv_from, poll_recv_from(buf) -> $address =
                        |io| $convert(socket::recv_from_into(io, buf, TAKE)?);
                    peek_from, poll_peek_from(buf) -> $address =
                        |io| $convert(socket::recv_from_into(io, buf, PEEK)?);
                }
            }
        };
        $crate::net::options::options!($type: error, buffers);
        $crate::net::readiness::readiness_methods!(
            $type: ready, readable(poll_recv_ready), writable(poll_send_ready), custom_io
        );
    };
    (@receive $(
        $(#[$doc:meta])+
        $wait:ident, $try:ident $(<$B:ident>)? ($($buf:ident: $buffer:ty)?) -> $output:ty =
            $call:expr;
    )+) => {$(
        $(#[$doc])+
        ///
        /// # Cancel safety
        ///
        /// Dropping the future loses no datagram.
        pub async fn $wait $(<$B: bytes::BufMut>)? (&self $(, $buf: $buffer)?) -> Result<$output> {
            self.io.when(Side::Read, $call).await
        }

        #[doc = concat!("[`Self::", stringify!($wait), "`], failing with `WouldBlock`")]
        /// instead of waiting.
        #[inline]
        pub fn $try $(<$B: bytes::BufMut>)? (&self $(, $buf: $buffer)?) -> Result<$output> {
            self.io.try_io(Side::Read, $call)
        }
    )+};
    (@poll $($wait:ident, $poll:ident($buf:ident) -> $output:ty = $call:expr;)+) => {$(
        #[doc = concat!("[`Self::", stringify!($wait), "`], for code that polls.")]
        pub fn $poll(
            &self,
            cx: &mut Context<'_>,
            $buf: &mut tokio::io::ReadBuf<'_>,
        ) -> Poll<Result<$output>> {
            self.io.poll_io(Side::Read, cx, $call)
        }
    )+};
}

pub(super) use datagram_socket;
