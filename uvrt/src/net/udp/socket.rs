//! A UDP socket.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll};

use socket2::Socket;

use super::BindOptions;
use crate::event_loop::readiness::{Side, Watched};
use crate::net::convert::{internet_address, std_conversions};
use crate::net::datagram::datagram_socket;
use crate::net::dns::{no_addresses, try_each};
use crate::net::options::{accessors, options};
use crate::net::{ToSocketAddrs, lookup_host};
use crate::sys;

/// A UDP socket. Every method takes `&self`, so tasks and loops can share one.
///
/// ```
/// use uvrt::net::UdpSocket;
///
/// # uvrt::block_on(async {
/// let server = UdpSocket::bind("127.0.0.1:0").await?;
/// let client = UdpSocket::bind("127.0.0.1:0").await?;
/// client.send_to(b"ping", server.local_addr()?).await?;
///
/// let mut buf = [0; 1500];
/// let (length, sender) = server.recv_from(&mut buf).await?;
/// assert_eq!((&buf[..length], sender), (&b"ping"[..], client.local_addr()?));
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct UdpSocket {
    pub(super) io: Watched<Socket>,
}

impl UdpSocket {
    /// Binds to the first address of `addr` that it can. To share a port, use [`BindOptions`].
    ///
    /// # Cancel safety
    ///
    /// Dropping the future leaves nothing bound.
    pub async fn bind<A: ToSocketAddrs>(addr: A) -> io::Result<Self> {
        try_each(addr, |address| BindOptions::new().bind(address)).await
    }

    /// Makes the first usable address of `addr` its one peer: [`Self::send`] goes there, and nobody
    /// else is heard. If nothing listens there, a later call fails with `ConnectionRefused`.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, the peer is unchanged.
    pub async fn connect<A: ToSocketAddrs>(&self, addr: A) -> io::Result<()> {
        try_each(addr, |address| self.io.get_ref().connect(&address.into())).await
    }

    /// Undoes [`Self::connect`]. On Linux a socket that was bound to port 0 gives up its port too,
    /// and gets another at its next send.
    pub fn disconnect(&self) -> io::Result<()> {
        sys::socket::disconnect(self.io.get_ref())
    }

    /// Sends `buf` as one datagram. If `addr` has several addresses, it goes to the first that is
    /// of the socket's own family, or else to the first of all.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, nothing was sent.
    pub async fn send_to<A: ToSocketAddrs>(&self, buf: &[u8], addr: A) -> io::Result<usize> {
        let target = self.choose(lookup_host(addr).await?)?;
        poll_fn(|cx| self.poll_send_to(cx, buf, target)).await
    }

    fn choose(&self, mut addresses: impl Iterator<Item = SocketAddr>) -> io::Result<SocketAddr> {
        let first = addresses.next().ok_or_else(no_addresses)?;
        match addresses.find(|other| other.is_ipv4() != first.is_ipv4()) {
            Some(other) if other.is_ipv4() == self.local_addr()?.is_ipv4() => Ok(other),
            _ => Ok(first),
        }
    }

    /// [`Self::send_to`], for code that polls.
    #[inline]
    pub fn poll_send_to(
        &self,
        cx: &mut Context<'_>,
        buf: &[u8],
        target: SocketAddr,
    ) -> Poll<io::Result<usize>> {
        self.io.poll_io(Side::Write, cx, |io| sys::socket::send_to(io, buf, &target.into()))
    }

    /// [`Self::send_to`], failing with `WouldBlock` instead of waiting.
    pub fn try_send_to(&self, buf: &[u8], target: SocketAddr) -> io::Result<usize> {
        self.io.try_io(Side::Write, |io| sys::socket::send_to(io, buf, &target.into()))
    }

    accessors! {
        /// Whether it may send to a broadcast address.
        broadcast, set_broadcast: bool = broadcast, set_broadcast;
    }
}

datagram_socket!(UdpSocket, SocketAddr, internet_address);
std_conversions!(UdpSocket, std::net::UdpSocket, |io| Self { io });
options!(UdpSocket: hops, type_of_service);
#[cfg(unix)]
options!(UdpSocket: traffic_class);
#[cfg(target_os = "linux")]
options!(UdpSocket: device);
