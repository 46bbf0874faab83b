//! Sending a file without copying it, and without waiting for a disk on the loop's thread.

use std::io;
use std::os::fd::AsFd;

use socket2::Socket;

use super::{TcpStream, UnixStream};
use crate::event_loop::readiness::{Side, Watched};
use crate::sys::socket::Relay;
use crate::task::blocking::{self, Class};

impl TcpStream {
    /// Sends `len` bytes of `file` from `offset`, and returns how many went: fewer only if the file
    /// ends first. So `u64::MAX` sends the rest of it. The file's own position does not move.
    ///
    /// The file is read on the pool. On Linux its pages are not copied, so a change to it may still
    /// show in bytes that the peer has not yet received.
    ///
    /// It works on a duplicate of the descriptor. Closing that releases this process's `fcntl`
    /// locks on the file, though not those of `File::lock`.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped or fails, a first part may have been sent. Nothing is sent later.
    ///
    /// ```no_run
    /// # async fn serve(stream: uvrt::net::TcpStream, page: std::fs::File) -> std::io::Result<()> {
    /// let sent = stream.send_file(&page, 0, u64::MAX).await?;
    /// # Ok(()) }
    /// ```
    pub async fn send_file(&self, file: impl AsFd, offset: u64, len: u64) -> io::Result<u64> {
        send(self.socket(), file, offset, len).await
    }
}

impl UnixStream {
    /// The same as [`TcpStream::send_file`].
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped or fails, a first part may have been sent. Nothing is sent later.
    pub async fn send_file(&self, file: impl AsFd, offset: u64, len: u64) -> io::Result<u64> {
        send(self.socket(), file, offset, len).await
    }
}

async fn send(socket: &Watched<Socket>, file: impl AsFd, offset: u64, len: u64) -> io::Result<u64> {
    // The job on the pool may outlive this future, and with it the caller's descriptor.
    let mut relay = Relay::new(file.as_fd().try_clone_to_owned()?.into())?;
    let mut sent = 0;
    while sent < len {
        let fill = move || relay.fill(offset + sent, len - sent).map(|()| relay);
        relay = blocking::run(Class::Expendable, fill).await?;
        if relay.held() == 0 {
            break;
        }
        sent += relay.held() as u64;
        while relay.held() > 0 {
            socket.when(Side::Write, |socket| relay.drain(socket)).await?;
        }
    }
    Ok(sent)
}
