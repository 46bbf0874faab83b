//! A connection between Unix sockets.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;

use socket2::{Socket, Type};

use super::SocketAddr;
use crate::event_loop::readiness::{Side, Watched};
use crate::net::UnixSocket;
use crate::net::stream::stream_socket;
use crate::sys;

/// A connection between Unix sockets. It reads and writes by value and through `&`.
///
/// A write is complete when the kernel has the bytes, so dropping the stream loses none. Closing it
/// as a writer shuts down the writing side only.
///
/// # Cancel safety
///
/// A `read` or `write` that is dropped while pending has moved no bytes.
#[derive(Debug)]
pub struct UnixStream {
    pub(super) io: Watched<Socket>,
}

stream_socket!(UnixStream, std::os::unix::net::UnixStream);

impl UnixStream {
    /// Connects to the listener at `path`, which may be an [abstract name](super). While its
    /// backlog is full, Linux waits and macOS fails with `ConnectionRefused`.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, no connection was made.
    pub async fn connect<P: AsRef<Path>>(path: P) -> io::Result<Self> {
        let address = SocketAddr::parse(path.as_ref())?;
        Self::connect_addr(&address).await
    }

    /// [`Self::connect`] to an address.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, no connection was made.
    pub async fn connect_addr(socket_addr: &SocketAddr) -> io::Result<Self> {
        UnixSocket::new_stream()?.connect_to(socket_addr).await
    }

    /// Two streams that are connected to each other.
    #[inline]
    pub fn pair() -> io::Result<(Self, Self)> {
        Ok(sys::socket::pair(Type::STREAM)?.map(|socket| Self { io: Watched::new(socket) }).into())
    }

    /// This end's address.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.io.get_ref().local_addr().map(SocketAddr)
    }

    /// The other end's address.
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        self.io.get_ref().peer_addr().map(SocketAddr)
    }

    /// Writes from `buf`, and gives the peer duplicates of `fds` with the first byte. If the count
    /// is short, the descriptors have gone all the same: write the rest plainly.
    ///
    /// # Errors
    ///
    /// `InvalidInput` if `buf` is empty, or for more than 253 descriptors.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, nothing was sent.
    ///
    /// ```
    /// use std::os::fd::AsFd;
    ///
    /// # uvrt::block_on(async {
    /// let (here, there) = uvrt::net::UnixStream::pair()?;
    /// here.send_with_fds(b"log", &[std::io::stderr().as_fd()]).await?;
    ///
    /// let (mut name, mut fds) = ([0; 3], Vec::new());
    /// there.recv_with_fds(&mut name, &mut fds).await?;
    /// assert_eq!((&name, fds.len()), (b"log", 1));
    /// # std::io::Result::Ok(()) }).unwrap();
    /// ```
    pub async fn send_with_fds(&self, buf: &[u8], fds: &[BorrowedFd<'_>]) -> io::Result<usize> {
        if buf.is_empty() {
            let complaint = "descriptors need at least one byte to travel with";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, complaint));
        }
        self.io.when(Side::Write, |io| sys::socket::send_with_fds(io, buf, fds)).await
    }

    /// Reads into `buf`, and adds to `fds` the descriptors that came with those bytes, each
    /// close-on-exec. A plain read closes them instead.
    ///
    /// # Errors
    ///
    /// If this process has no room for them all. The bytes that they came with are consumed.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses neither bytes nor descriptors.
    pub async fn recv_with_fds(&self, buf: &mut [u8], fds: &mut Vec<OwnedFd>) -> io::Result<usize> {
        let wanted = buf.len();
        let mut recv = |io: &Socket| sys::socket::recv_with_fds(io, buf, fds);
        std::future::poll_fn(|cx| self.io.poll_read(cx, wanted, &mut recv)).await
    }
}
