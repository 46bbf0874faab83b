//! The companions of [`TcpStream`](super::TcpStream) and [`TcpListener`](super::TcpListener).

pub(super) mod listener;
mod race;
pub(super) mod socket;
pub(super) mod stream;

pub use listener::Incoming;
pub use stream::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, ReuniteError, WriteHalf};
