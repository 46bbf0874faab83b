//! A Unix socket that is being set up.

use std::io;
use std::path::Path;

use socket2::{Domain, Socket, Type};

use super::SocketAddr;
use crate::event_loop::readiness::Watched;
use crate::net::accept::Acceptor;
use crate::net::alarm::back_off;
use crate::net::options::options;
use crate::net::{UnixDatagram, UnixListener, UnixStream};
use crate::sys;
use crate::sys::os::{expose_descriptor, own_descriptor};
use crate::time::sleep;

/// A Unix socket that can be set up before it listens, connects or carries datagrams.
#[derive(Debug)]
pub struct UnixSocket(pub(super) Socket);

impl UnixSocket {
    /// A socket that is to listen or connect.
    pub fn new_stream() -> io::Result<Self> {
        sys::socket::new(Domain::UNIX, Type::STREAM, None).map(Self)
    }

    /// A socket that is to carry datagrams.
    pub fn new_datagram() -> io::Result<Self> {
        sys::socket::new(Domain::UNIX, Type::DGRAM, None).map(Self)
    }

    /// Binds it to `path`, with the errors of [`UnixListener::bind`].
    pub fn bind(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.0.bind(&SocketAddr::parse(path.as_ref())?.0)
    }

    /// Listens, with room for `backlog` connections that have not been accepted.
    #[inline]
    pub fn listen(self, backlog: u32) -> io::Result<UnixListener> {
        Acceptor::listen(self.0, backlog).map(UnixListener)
    }

    /// Connects to `path`, as [`UnixStream::connect`] does.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes the socket.
    pub async fn connect(self, path: impl AsRef<Path>) -> io::Result<UnixStream> {
        if self.0.r#type()? == Type::DGRAM {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a stream socket"));
        }
        let address = SocketAddr::parse(path.as_ref())?;
        self.connect_to(&address).await
    }

    pub(super) async fn connect_to(self, address: &SocketAddr) -> io::Result<UnixStream> {
        let mut pauses = 0u32;
        while let Err(error) = self.0.connect(&address.0) {
            if error.kind() != io::ErrorKind::WouldBlock {
                return Err(error);
            }
            // The backlog is full. No connection has begun, and no event will tell of room.
            sleep(back_off(pauses)).await;
            pauses = pauses.saturating_add(1);
        }
        Ok(UnixStream { io: Watched::new(self.0) })
    }

    /// Starts to carry datagrams. It must be from [`Self::new_datagram`].
    #[inline]
    pub fn datagram(self) -> io::Result<UnixDatagram> {
        if self.0.r#type()? == Type::STREAM {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a datagram socket"));
        }
        Ok(UnixDatagram::new(Watched::new(self.0)))
    }
}

options!(UnixSocket: buffers);
expose_descriptor!(UnixSocket, |this| &this.0);
own_descriptor!(UnixSocket);
