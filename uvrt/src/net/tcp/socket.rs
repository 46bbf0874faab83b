//! A TCP socket that is being set up.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;

use socket2::{Domain, Protocol, Socket, Type};

use super::listener::TcpListener;
use crate::event_loop::readiness::{Side, Watched};
use crate::net::TcpStream;
use crate::net::accept::Acceptor;
use crate::net::convert::internet_address;
use crate::net::options::{accessors, options};
use crate::sys;
use crate::sys::os::{expose_descriptor, own_descriptor};

/// A TCP socket whose options can be set before it listens or connects.
///
/// ```
/// let socket = uvrt::net::TcpSocket::new_v4()?;
/// socket.set_reuseaddr(true)?;
/// socket.bind("127.0.0.1:0".parse().unwrap())?;
/// let listener = socket.listen(128)?;
/// # std::io::Result::Ok(())
/// ```
#[derive(Debug)]
pub struct TcpSocket(Socket);

impl TcpSocket {
    /// An IPv4 socket.
    pub fn new_v4() -> io::Result<Self> {
        Self::new(Domain::IPV4)
    }

    /// An IPv6 socket.
    pub fn new_v6() -> io::Result<Self> {
        Self::new(Domain::IPV6)
    }

    pub(super) fn for_address(address: SocketAddr) -> io::Result<Self> {
        Self::new(Domain::for_address(address))
    }

    fn new(domain: Domain) -> io::Result<Self> {
        sys::socket::new(domain, Type::STREAM, Some(Protocol::TCP)).map(Self)
    }

    /// Adopts a socket that has not connected yet, and makes it non-blocking.
    pub fn from_std_stream(std_stream: std::net::TcpStream) -> Self {
        Self(sys::socket::prepared(std_stream.into()))
    }

    accessors! {
        /// Whether it may bind an address that old connections still hold.
        reuseaddr, set_reuseaddr: bool = reuse_address, set_reuse_address;
        /// Whether an IPv6 socket keeps out IPv4 connections. Set it before binding.
        only_v6, set_only_v6: bool = only_v6, set_only_v6;
    }

    /// Binds it to `addr`.
    pub fn bind(&self, addr: SocketAddr) -> io::Result<()> {
        self.0.bind(&addr.into())
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        internet_address(self.0.local_addr()?)
    }

    /// Listens, with room for `backlog` connections that have not been accepted.
    #[inline]
    pub fn listen(self, backlog: u32) -> io::Result<TcpListener> {
        Acceptor::listen(self.0, backlog).map(TcpListener)
    }

    /// Connects to `addr`.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes the socket.
    pub async fn connect(self, addr: SocketAddr) -> io::Result<TcpStream> {
        match self.0.connect(&addr.into()) {
            Err(error) if !sys::socket::is_in_progress(&error) => return Err(error),
            _ => {}
        }
        let io = Watched::new(self.0);
        if !sys::socket::PEER_PROVES_CONNECTION {
            poll_fn(|cx| io.poll_ready(Side::Write, cx)).await?;
            io.get_ref().take_error()?.map_or(Ok(()), Err)?;
        }
        // On loopback it is done by now, and the socket need not be registered at all.
        let outcome = |socket: &Socket| match socket.peer_addr() {
            Ok(_) => Ok(()),
            Err(_) => Err(socket.take_error()?.unwrap_or_else(|| io::ErrorKind::WouldBlock.into())),
        };
        poll_fn(|cx| io.poll_io(Side::Write, cx, outcome)).await?;
        Ok(TcpStream { io })
    }
}

expose_descriptor!(TcpSocket, |this| &this.0);
own_descriptor!(TcpSocket);
options!(TcpSocket: tcp, error, buffers, type_of_service);
#[cfg(unix)]
options!(TcpSocket: traffic_class);
#[cfg(target_os = "linux")]
options!(TcpSocket: device);

#[cfg(unix)]
impl TcpSocket {
    accessors! {
        /// Whether this user's other sockets may listen on the same port, if they ask too. Linux
        /// spreads the connections among them; macOS gives them all to one.
        reuseport, set_reuseport: bool = reuse_port, set_reuse_port;
    }
}
