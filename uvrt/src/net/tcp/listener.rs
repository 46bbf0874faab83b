//! Listening for TCP connections.

use std::io;
use std::net::SocketAddr;

use crate::net::accept::{Acceptor, LONGEST_BACKLOG, listener};
use crate::net::convert::internet_address;
use crate::net::dns::try_each;
use crate::net::options::options;
use crate::net::{TcpSocket, TcpStream, ToSocketAddrs};
use crate::sys::os;

/// A socket that accepts TCP connections. Several tasks or loops may accept on one.
///
/// ```
/// use uvrt::net::{TcpListener, TcpStream};
///
/// # uvrt::block_on(async {
/// let listener = TcpListener::bind("127.0.0.1:0").await?;
/// let client = TcpStream::connect(listener.local_addr()?).await?;
/// let (_server, peer) = listener.accept().await?;
/// assert_eq!(peer, client.local_addr()?);
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct TcpListener(pub(in crate::net) Acceptor);

impl TcpListener {
    /// Listens on the first address of `addr` that it can bind, with the longest backlog that the
    /// system allows. For other settings, use [`TcpSocket`].
    ///
    /// # Cancel safety
    ///
    /// Dropping the future leaves nothing bound.
    pub async fn bind<A: ToSocketAddrs>(addr: A) -> io::Result<Self> {
        try_each(addr, Self::bind_to).await
    }

    fn bind_to(address: SocketAddr) -> io::Result<Self> {
        let socket = TcpSocket::for_address(address)?;
        socket.set_reuseaddr(os::REUSE_ADDRESS)?;
        socket.bind(address)?;
        socket.listen(LONGEST_BACKLOG)
    }
}

listener!(TcpListener, std::net::TcpListener, TcpStream, SocketAddr, internet_address);
options!(TcpListener: hops);
