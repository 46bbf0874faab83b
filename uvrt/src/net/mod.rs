//! Sockets.
//!
//! Every type here is `Send` and `Sync`. A wait uses the loop that polls it, so a socket can move
//! between loops, or be shared by several. Where no loop runs it uses its last one, and fails if
//! that is gone. Dropping a socket closes it at once.

mod accept;
mod convert;
mod lookup;
mod readiness;
mod stream;
pub mod tcp;
#[cfg(unix)]
pub mod unix;

pub use lookup::{ToSocketAddrs, lookup_host};
pub use tcp::listener::TcpListener;
pub use tcp::socket::TcpSocket;
pub use tcp::stream::TcpStream;
#[cfg(unix)]
pub use unix::stream::UnixStream;
