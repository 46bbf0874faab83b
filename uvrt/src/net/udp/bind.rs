//! What must be settled before a UDP socket is bound.

use std::io;
use std::net::SocketAddr;

use socket2::{Domain, Protocol, Type};

use crate::event_loop::readiness::Watched;
use crate::net::UdpSocket;
use crate::sys;

/// How to bind a [`UdpSocket`].
///
/// ```
/// use uvrt::net::udp::BindOptions;
///
/// let first = BindOptions::new().reuseaddr(true).bind("127.0.0.1:0".parse().unwrap())?;
/// # #[cfg(target_os = "linux")]
/// let second = BindOptions::new().reuseaddr(true).bind(first.local_addr()?)?;
/// # std::io::Result::Ok(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct BindOptions {
    reuseaddr: bool,
    reuseport: bool,
    only_v6: Option<bool>,
}

impl BindOptions {
    /// The system's defaults, under which the port is not shared.
    pub fn new() -> Self {
        Self::default()
    }

    /// Shares the port with other sockets that ask the same, as listeners to a multicast group do.
    pub fn reuseaddr(&mut self, value: bool) -> &mut Self {
        self.reuseaddr = value;
        self
    }

    /// Shares the port with this user's other sockets that ask the same. Linux spreads the senders
    /// among them. On Windows binding then fails with `Unsupported`.
    pub fn reuseport(&mut self, value: bool) -> &mut Self {
        self.reuseport = value;
        self
    }

    /// Whether an IPv6 socket keeps out IPv4 traffic. Binding fails if the address is not IPv6.
    pub fn only_v6(&mut self, value: bool) -> &mut Self {
        self.only_v6 = Some(value);
        self
    }

    /// Makes a socket that is bound to `addr`.
    #[inline]
    pub fn bind(&self, addr: SocketAddr) -> io::Result<UdpSocket> {
        let socket = sys::socket::new(Domain::for_address(addr), Type::DGRAM, Some(Protocol::UDP))?;
        if self.reuseaddr {
            socket.set_reuse_address(true)?;
        }
        if self.reuseport {
            sys::os::reuse_port(&socket)?;
        }
        if let Some(only_v6) = self.only_v6 {
            socket.set_only_v6(only_v6)?;
        }
        socket.bind(&addr.into())?;
        Ok(UdpSocket { io: Watched::new(socket) })
    }
}
