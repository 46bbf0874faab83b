//! A TCP connection.

use std::io;
use std::net::SocketAddr;

use socket2::Socket;

use super::internet_address;
use crate::event_loop::readiness::Watched;
use crate::net::lookup::no_addresses;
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
    /// Connects to the first address of `addr` that answers.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes whatever it had opened.
    pub async fn connect<A: ToSocketAddrs>(addr: A) -> io::Result<Self> {
        let mut failure = no_addresses();
        for address in lookup_host(addr).await? {
            match async { TcpSocket::for_address(address)?.connect(address).await }.await {
                Ok(stream) => return Ok(stream),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// This end's address.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        internet_address(self.io.get_ref().local_addr()?)
    }

    /// The other end's address.
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        internet_address(self.io.get_ref().peer_addr()?)
    }

    /// Whether small writes are sent at once, without Nagle's algorithm.
    pub fn nodelay(&self) -> io::Result<bool> {
        self.io.get_ref().tcp_nodelay()
    }

    /// Sets [`Self::nodelay`].
    pub fn set_nodelay(&self, nodelay: bool) -> io::Result<()> {
        self.io.get_ref().set_tcp_nodelay(nodelay)
    }
}
