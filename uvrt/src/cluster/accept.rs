//! The accept loop of a server.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use crate::net::{TcpListener, TcpStream};
use crate::time::sleep;

/// Keeps an error that persists from using a whole core.
const PAUSE: Duration = Duration::from_millis(1);

/// Gives every connection to `start`, until the socket no longer listens.
pub(crate) async fn each(
    listener: TcpListener,
    mut start: impl FnMut(TcpStream, SocketAddr),
) -> io::Error {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => start(stream, peer),
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                return io::Error::new(
                    error.kind(),
                    format!("the socket is not listening: {error}"),
                );
            }
            // The others concern one connection, or a shortage that will pass.
            Err(_) => sleep(PAUSE).await,
        }
    }
}
