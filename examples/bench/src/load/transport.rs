//! Sockets on loopback, with the same options for every runtime.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::Result;
use socket2::{Domain, SockAddr, Socket, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Tcp,
    Udp,
    Unix,
}

impl Transport {
    /// A socket for this process to serve.
    pub fn bind(self) -> Result<Socket> {
        let socket = self.socket()?;
        socket.bind(&self.address(std::process::id(), 0)?)?;
        if self != Self::Udp {
            socket.listen(4096)?;
        }
        socket.set_nonblocking(true)?;
        Ok(socket)
    }

    /// A blocking connection to the server `pid`. A Unix socket has no use for `port`.
    pub fn connect(self, pid: u32, port: u16) -> Result<Socket> {
        let socket = self.socket()?;
        if self == Self::Tcp {
            socket.set_tcp_nodelay(true)?;
            // Closing with a reset leaves nothing in TIME_WAIT to slow the next trial.
            socket.set_linger(Some(Duration::ZERO))?;
        }
        socket.connect(&self.address(pid, port)?)?;
        Ok(socket)
    }

    fn socket(self) -> Result<Socket> {
        let domain = if self == Self::Unix { Domain::UNIX } else { Domain::IPV4 };
        let kind = if self == Self::Udp { Type::DGRAM } else { Type::STREAM };
        Ok(Socket::new(domain, kind, None)?)
    }

    fn address(self, pid: u32, port: u16) -> Result<SockAddr> {
        Ok(match self {
            Self::Unix => SockAddr::unix(format!("\0uvrt-bench-{pid}"))?,
            Self::Tcp | Self::Udp => SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into(),
        })
    }
}
