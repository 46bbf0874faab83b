//! Sockets, pipes and name lookups.
//!
//! Every type here is `Send` and `Sync`. A wait uses the loop that polls it, so a socket can move
//! between loops, or be shared by several. Where no loop runs it uses its last one, and fails if
//! that is gone. Dropping a socket closes it at once.
//!
//! Every descriptor made here is close-on-exec, and no write to a socket raises `SIGPIPE`. The
//! methods that take a `ReadBuf` or a `BufMut` come with feature `tokio`. For an option that has no
//! method, lend the socket to `socket2::SockRef`.

mod accept;
mod alarm;
mod convert;
mod datagram;
mod dns;
mod options;
mod readiness;
#[cfg(unix)]
mod send_file;
mod stream;
pub mod tcp;
pub mod udp;
#[cfg(unix)]
pub mod unix;

pub use dns::{ToSocketAddrs, lookup_addr, lookup_host};
pub use tcp::{listener::TcpListener, socket::TcpSocket, stream::TcpStream};
pub use udp::socket::UdpSocket;
#[cfg(unix)]
pub use unix::{
    datagram::UnixDatagram, listener::UnixListener, socket::UnixSocket, stream::UnixStream,
};
