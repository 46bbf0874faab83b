//! Listening for Unix connections.

use std::io;
use std::path::Path;

use super::SocketAddr;
use crate::net::accept::{Acceptor, LONGEST_BACKLOG, listener};
use crate::net::{UnixSocket, UnixStream};

/// A socket that accepts Unix connections. Several tasks or loops may accept on one.
///
/// ```
/// use uvrt::net::{UnixListener, UnixStream};
///
/// # uvrt::block_on(async {
/// let path = std::env::temp_dir().join(format!("uvrt-{}.sock", std::process::id()));
/// let listener = UnixListener::bind(&path)?;
/// let _client = UnixStream::connect(&path).await?;
/// let (server, _) = listener.accept().await?;
/// assert_eq!(server.peer_cred()?.pid(), Some(std::process::id() as i32));
/// std::fs::remove_file(path)
/// # }).unwrap();
/// ```
#[derive(Debug)]
pub struct UnixListener(pub(in crate::net) Acceptor);

impl UnixListener {
    /// Listens at `path`, which may be an [abstract name](super), with the longest backlog that the
    /// system allows.
    ///
    /// # Errors
    ///
    /// `AddrInUse` if a file is there, even one left by an earlier listener. `InvalidInput` if the
    /// path is too long: about 100 bytes fit.
    pub fn bind<P: AsRef<Path>>(path: P) -> io::Result<Self> {
        Self::bind_addr(&SocketAddr::parse(path.as_ref())?)
    }

    /// [`Self::bind`] to an address.
    pub fn bind_addr(socket_addr: &SocketAddr) -> io::Result<Self> {
        let socket = UnixSocket::new_stream()?;
        socket.0.bind(&socket_addr.0)?;
        socket.listen(LONGEST_BACKLOG)
    }
}

listener!(UnixListener, std::os::unix::net::UnixListener, UnixStream, SocketAddr, |address| {
    io::Result::Ok(SocketAddr(address))
});
