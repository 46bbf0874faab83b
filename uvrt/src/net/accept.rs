//! Accepting connections, for every kind of listener.

use std::io;
use std::task::{Context, Poll, ready};

use socket2::{SockAddr, Socket};

use super::alarm::{Alarms, LONGEST_REST};
use crate::event_loop::readiness::{Side, Watched};
use crate::sys;
use crate::sys::sync::Mutex;
use crate::time::Instant;

/// The system lowers this to its own limit.
pub(super) const LONGEST_BACKLOG: u32 = i32::MAX as u32;

#[derive(Debug)]
pub(crate) struct Acceptor {
    pub(super) io: Watched<Socket>,
    /// Set when the descriptors ran out. The backlog keeps the listener readable, so a caller that
    /// just tries again would spin.
    rests_until: Mutex<Option<Instant>>,
    alarms: Alarms,
}

impl Acceptor {
    #[inline]
    pub(super) fn new(io: Watched<Socket>) -> Self {
        Self { io, rests_until: Mutex::new(None), alarms: Alarms::default() }
    }

    #[inline]
    pub(super) fn listen(socket: Socket, backlog: u32) -> io::Result<Self> {
        socket.listen(backlog.min(LONGEST_BACKLOG) as i32)?;
        Ok(Self::new(Watched::new(socket)))
    }

    #[inline]
    pub(super) fn poll_accept(
        &self,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<(Watched<Socket>, SockAddr)>> {
        ready!(self.poll_rest(cx));
        let accepted = ready!(self.io.poll_io(Side::Read, cx, |listener| {
            // A connection that was reset while it waited is no fault of the listener.
            sys::socket::accept(listener).map_err(|error| match error.kind() {
                io::ErrorKind::ConnectionAborted => io::ErrorKind::Interrupted.into(),
                _ => error,
            })
        }));
        if accepted.as_ref().is_err_and(sys::socket::is_exhaustion) {
            *self.rests_until.lock() = Some(Instant::now() + LONGEST_REST);
        }
        Poll::Ready(accepted.map(|(socket, address)| (Watched::new(socket), address)))
    }

    #[inline]
    fn poll_rest(&self, cx: &Context<'_>) -> Poll<()> {
        let mut rests_until = self.rests_until.lock();
        rests_until.take_if(|until| *until <= Instant::now());
        let Some(until) = *rests_until else { return Poll::Ready(()) };
        drop(rests_until);
        self.alarms.wake_at(until, cx)
    }
}

/// The methods of a listener, which wraps an [`Acceptor`], and its `Incoming`, which it declares in
/// the calling module. `$convert` turns a `SockAddr` into a `Result` of an `$address`.
macro_rules! listener {
    ($listener:ident, $std:ty, $stream:ident, $address:ty, $convert:expr) => {
        /// A listener's connections, as a stream that never ends.
        #[derive(Debug)]
        #[must_use = "streams do nothing unless polled"]
        pub struct Incoming<'a>(&'a $listener);

        const _: () = {
            use std::io::Result;
            use std::pin::Pin;
            use std::task::{Context, Poll, ready};

            impl $listener {
                /// Waits for a connection, and returns it with the peer's address.
                ///
                /// # Errors
                ///
                /// The listener stays usable. After descriptors have run out the next call first
                /// rests for 50 ms, so a loop that logs the error and tries again does not spin.
                ///
                /// # Cancel safety
                ///
                /// Dropping the future loses no connection.
                pub async fn accept(&self) -> Result<($stream, $address)> {
                    std::future::poll_fn(|cx| self.poll_accept(cx)).await
                }

                /// [`Self::accept`], for code that polls.
                #[inline]
                pub fn poll_accept(
                    &self,
                    cx: &mut Context<'_>,
                ) -> Poll<Result<($stream, $address)>> {
                    let (io, address) = ready!(self.0.poll_accept(cx))?;
                    Poll::Ready(Ok(($stream { io }, $convert(address)?)))
                }

                /// The connections as a stream, which never ends.
                pub fn incoming(&self) -> Incoming<'_> {
                    Incoming(self)
                }

                /// The address that it is bound to.
                pub fn local_addr(&self) -> Result<$address> {
                    $convert(self.0.io.get_ref().local_addr()?)
                }
            }

            impl futures_core::Stream for Incoming<'_> {
                type Item = Result<$stream>;

                #[inline]
                fn poll_next(
                    self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                ) -> Poll<Option<Self::Item>> {
                    self.0.poll_accept(cx).map_ok(|(stream, _)| stream).map(Some)
                }
            }
        };
        $crate::net::convert::std_conversions!($listener, $std, |io| Self(Acceptor::new(io)), 0);
        $crate::net::options::options!($listener: error);
    };
}

pub(super) use listener;
