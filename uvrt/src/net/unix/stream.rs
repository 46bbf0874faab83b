//! A connection between Unix sockets.

use socket2::{Socket, Type};
use std::io;

use crate::event_loop::readiness::Watched;
use crate::net::stream::stream_socket;
use crate::sys;

/// A connection between Unix sockets.
#[derive(Debug)]
pub struct UnixStream {
    pub(super) io: Watched<Socket>,
}

stream_socket!(UnixStream, std::os::unix::net::UnixStream);

impl UnixStream {
    /// Two streams that are connected to each other.
    pub fn pair() -> io::Result<(Self, Self)> {
        let [one, other] = sys::socket::pair(Type::STREAM)?.map(Watched::new);
        Ok((Self { io: one }, Self { io: other }))
    }
}
