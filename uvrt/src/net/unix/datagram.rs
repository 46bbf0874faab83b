//! A Unix datagram socket.

use std::future::poll_fn;
use std::io;
use std::net::Shutdown;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use socket2::{Socket, Type};

use super::SocketAddr;
use crate::event_loop::readiness::{Side, Watched};
use crate::net::UnixSocket;
use crate::net::alarm::{Alarms, back_off};
use crate::net::convert::std_conversions;
use crate::net::datagram::datagram_socket;
use crate::sys;
use crate::time::Instant;

/// How often a send to a full receiver is tried on readiness alone, before it starts to pause.
const PROMPT_RETRIES: u32 = 16;

/// A Unix socket that carries datagrams, which keep their order and are never lost.
///
/// ```
/// # uvrt::block_on(async {
/// let (here, there) = uvrt::net::UnixDatagram::pair()?;
/// here.send(b"ping").await?;
/// assert_eq!(there.recv(&mut [0; 100]).await?, 4);
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct UnixDatagram {
    io: Watched<Socket>,
    /// How many times in a row a send to an address has had to wait.
    refusals: AtomicU32,
    alarms: Alarms,
}

impl UnixDatagram {
    #[inline]
    pub(super) fn new(io: Watched<Socket>) -> Self {
        Self { io, refusals: AtomicU32::new(0), alarms: Alarms::default() }
    }

    /// A socket at `path`, with the errors of
    /// [`UnixListener::bind`](crate::net::UnixListener::bind).
    pub fn bind<P: AsRef<Path>>(path: P) -> io::Result<Self> {
        let socket = UnixSocket::new_datagram()?;
        socket.bind(path)?;
        socket.datagram()
    }

    /// A socket with no address, which can send but get no replies.
    #[inline]
    pub fn unbound() -> io::Result<Self> {
        UnixSocket::new_datagram()?.datagram()
    }

    /// Two sockets that are connected to each other.
    #[inline]
    pub fn pair() -> io::Result<(Self, Self)> {
        Ok(sys::socket::pair(Type::DGRAM)?.map(Watched::new).map(Self::new).into())
    }

    /// Makes the socket at `path` its one peer.
    pub fn connect<P: AsRef<Path>>(&self, path: P) -> io::Result<()> {
        self.io.get_ref().connect(&SocketAddr::parse(path.as_ref())?.0)
    }

    /// Ends reading, writing or both.
    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.io.get_ref().shutdown(how)
    }

    /// Sends `buf` to the socket at `target`, as one datagram, and waits while that is full.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, nothing was sent.
    pub async fn send_to<P: AsRef<Path>>(&self, buf: &[u8], target: P) -> io::Result<usize> {
        poll_fn(move |cx| self.poll_send_to(cx, buf, &target)).await
    }

    /// [`Self::send_to`], for code that polls.
    pub fn poll_send_to<P: AsRef<Path>>(
        &self,
        cx: &mut Context<'_>,
        buf: &[u8],
        target: P,
    ) -> Poll<io::Result<usize>> {
        let target = SocketAddr::parse(target.as_ref())?;
        let send = |io: &Socket| sys::socket::send_to(io, buf, &target.0);
        // Readiness knows nothing of a receiver that is not the peer, so waiting for it would spin.
        if let Some(pauses) = self.refusals.fetch_add(1, Relaxed).checked_sub(PROMPT_RETRIES) {
            match send(self.io.get_ref()) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    std::task::ready!(self.alarms.wake_at(Instant::now() + back_off(pauses), cx));
                }
                result => return self.settle(result),
            }
        }
        self.settle(std::task::ready!(self.io.poll_io(Side::Write, cx, send)))
    }

    fn settle(&self, result: io::Result<usize>) -> Poll<io::Result<usize>> {
        self.refusals.store(0, Relaxed);
        Poll::Ready(result)
    }

    /// [`Self::send_to`], failing with `WouldBlock` instead of waiting. [`Self::writable`] tells
    /// whether the receiver has room only if that is the connected peer.
    pub fn try_send_to<P: AsRef<Path>>(&self, buf: &[u8], target: P) -> io::Result<usize> {
        let target = SocketAddr::parse(target.as_ref())?;
        self.io.try_io(Side::Write, |io| sys::socket::send_to(io, buf, &target.0))
    }

    /// [`Self::send`] that also gives the peer duplicates of `fds`, up to 253.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, nothing was sent.
    pub async fn send_with_fds(&self, buf: &[u8], fds: &[BorrowedFd<'_>]) -> io::Result<usize> {
        self.io.when(Side::Write, |io| sys::socket::send_with_fds(io, buf, fds)).await
    }

    /// [`Self::recv`] that also adds the datagram's descriptors to `fds`, each close-on-exec.
    ///
    /// # Errors
    ///
    /// If this process has no room for them all. The datagram is consumed.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no datagram.
    pub async fn recv_with_fds(&self, buf: &mut [u8], fds: &mut Vec<OwnedFd>) -> io::Result<usize> {
        self.io.when(Side::Read, |io| sys::socket::recv_with_fds(io, buf, fds)).await
    }
}

datagram_socket!(UnixDatagram, SocketAddr, |address| Ok::<_, io::Error>(SocketAddr(address)));
std_conversions!(UnixDatagram, std::os::unix::net::UnixDatagram, Self::new);
