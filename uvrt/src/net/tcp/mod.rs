//! The companions of [`TcpStream`](super::TcpStream) and [`TcpListener`](super::TcpListener).

pub(super) mod listener;
pub(super) mod socket;
pub(super) mod stream;

use std::io;
use std::net::SocketAddr;

pub use listener::Incoming;
pub use stream::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, ReuniteError, WriteHalf};

fn internet_address(address: socket2::SockAddr) -> io::Result<SocketAddr> {
    address
        .as_socket()
        .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "not an internet socket"))
}
