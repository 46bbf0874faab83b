//! Listening for TCP connections.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use super::internet_address;
use crate::event_loop::readiness::Watched;
use crate::net::accept::Acceptor;
use crate::net::lookup::no_addresses;
use crate::net::{TcpSocket, TcpStream, ToSocketAddrs, lookup_host};
use crate::sys::os::{self, expose_descriptor};

/// The system lowers this to its own limit.
const BACKLOG: u32 = i32::MAX as u32;

/// A socket that accepts TCP connections. Several tasks or loops may accept on one.
///
/// ```
/// use uvrt::net::{TcpListener, TcpStream};
///
/// # uvrt::block_on(async {
/// let listener = TcpListener::bind("127.0.0.1:0").await?;
/// let client = TcpStream::connect(listener.local_addr()?).await?;
/// let (_server, peer) = listener.accept().await?;
/// assert_eq!(peer, client.local_addr()?);
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct TcpListener(pub(in crate::net) Acceptor);

impl TcpListener {
    /// Listens on the first address of `addr` that it can bind, with the longest backlog that the
    /// system allows. For other settings, use [`TcpSocket`].
    ///
    /// # Cancel safety
    ///
    /// Dropping the future leaves nothing bound.
    pub async fn bind<A: ToSocketAddrs>(addr: A) -> io::Result<Self> {
        let mut result = Err(no_addresses());
        for address in lookup_host(addr).await? {
            result = result.or_else(|_| Self::bind_to(address));
        }
        result
    }

    fn bind_to(address: SocketAddr) -> io::Result<Self> {
        let socket = TcpSocket::for_address(address)?;
        socket.set_reuseaddr(os::REUSE_ADDRESS)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    }

    /// Waits for a connection, and returns it with the peer's address.
    ///
    /// # Errors
    ///
    /// The listener stays usable. After descriptors have run out the next call first rests for
    /// 50 ms, so a loop that logs the error and tries again does not spin.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no connection.
    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        poll_fn(|cx| self.poll_accept(cx)).await
    }

    /// [`Self::accept`], for code that polls.
    pub fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(TcpStream, SocketAddr)>> {
        let (io, address) = ready!(self.0.poll_accept(cx))?;
        Poll::Ready(Ok((TcpStream { io }, internet_address(address)?)))
    }

    /// The connections as a stream, which never ends.
    pub fn incoming(&self) -> Incoming<'_> {
        Incoming(self)
    }

    /// Adopts a listener, and makes it non-blocking.
    pub fn from_std(listener: std::net::TcpListener) -> io::Result<Self> {
        Ok(Self(Acceptor::new(Watched::adopt(listener.into())?)))
    }

    /// The std listener, still non-blocking.
    pub fn into_std(self) -> io::Result<std::net::TcpListener> {
        Ok(self.0.io.into_inner().into())
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        internet_address(self.0.io.get_ref().local_addr()?)
    }

    /// The time to live of IPv4 packets.
    pub fn ttl(&self) -> io::Result<u32> {
        self.0.io.get_ref().ttl_v4()
    }

    /// Sets the time to live of IPv4 packets.
    pub fn set_ttl(&self, ttl: u32) -> io::Result<()> {
        self.0.io.get_ref().set_ttl_v4(ttl)
    }
}

impl TryFrom<std::net::TcpListener> for TcpListener {
    type Error = io::Error;

    fn try_from(listener: std::net::TcpListener) -> io::Result<Self> {
        Self::from_std(listener)
    }
}

expose_descriptor!(TcpListener, |this| this.0.io.get_ref());

/// The stream of [`TcpListener::incoming`].
#[derive(Debug)]
#[must_use = "streams do nothing unless polled"]
pub struct Incoming<'a>(&'a TcpListener);

impl futures_core::Stream for Incoming<'_> {
    type Item = io::Result<TcpStream>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_accept(cx).map_ok(|(stream, _)| stream).map(Some)
    }
}
