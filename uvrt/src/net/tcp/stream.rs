//! A TCP connection.

use std::io;
use std::net::SocketAddr;

use socket2::Socket;

use super::race;
use crate::event_loop::readiness::Watched;
use crate::net::convert::internet_address;
use crate::net::options::options;
use crate::net::stream::stream_socket;
use crate::net::{TcpSocket, ToSocketAddrs, lookup_host};

/// A TCP connection. It reads and writes by value and through `&`.
///
/// A write is complete when the kernel has the bytes, so dropping the stream loses none. Closing it
/// as a writer shuts down the writing side only.
///
/// # Cancel safety
///
/// A `read` or `write` that is dropped while pending has moved no bytes.
#[derive(Debug)]
pub struct TcpStream {
    pub(super) io: Watched<Socket>,
}

stream_socket!(TcpStream, std::net::TcpStream);

impl TcpStream {
    /// Connects to whichever address of `addr` answers first.
    ///
    /// Addresses are tried in order, but with IPv6 and IPv4 taking turns. The next attempt starts
    /// when one fails or after 250 ms, while the earlier ones go on (RFC 8305).
    ///
    /// # Errors
    ///
    /// When all have failed: `ConnectionRefused` if any was refused, and otherwise the last error.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes whatever it had opened.
    pub async fn connect<A: ToSocketAddrs>(addr: A) -> io::Result<Self> {
        let mut addresses = lookup_host(addr).await?;
        match [addresses.next(), addresses.next()] {
            [Some(only), None] => Self::connect_to(only).await,
            // Boxed, so that the common case does not carry its size.
            first => Box::pin(race::connect(first.into_iter().flatten().chain(addresses))).await,
        }
    }

    pub(super) async fn connect_to(address: SocketAddr) -> io::Result<Self> {
        TcpSocket::for_address(address)?.connect(address).await
    }

    /// Closes it abruptly: what is unsent is discarded, and the peer gets `ConnectionReset`.
    pub fn reset(self) -> io::Result<()> {
        self.set_zero_linger()
    }

    /// This end's address.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        internet_address(self.io.get_ref().local_addr()?)
    }

    /// The other end's address.
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        internet_address(self.io.get_ref().peer_addr()?)
    }
}

options!(TcpStream: tcp, hops);

#[cfg(target_os = "linux")]
impl TcpStream {
    crate::net::options::accessors! {
        /// Whether acknowledgements are sent at once. The kernel changes this as traffic goes on.
        quickack, set_quickack: bool = tcp_quickack, set_tcp_quickack;
    }
}
