//! Making sockets where their flags are set afterwards. `socket2` sees to close-on-exec, and on
//! macOS to `SO_NOSIGPIPE`.

use std::io;

use socket2::{Domain, Protocol, SockAddr, Socket, Type};

use crate::sys::os::set_nonblocking;
pub(crate) use system::*;

pub(crate) fn new(domain: Domain, kind: Type, protocol: Option<Protocol>) -> io::Result<Socket> {
    let socket = Socket::new(domain, kind, protocol)?;
    set_nonblocking(&socket)?;
    Ok(socket)
}

#[cfg(target_vendor = "apple")]
mod system {
    use std::os::fd::OwnedFd;

    use rustix::io::{FdFlags, fcntl_setfd};
    use rustix::net::RecvFlags;

    use super::*;

    pub(in crate::sys::socket) const NO_SIGNAL: i32 = libc::MSG_NOSIGNAL;
    pub(in crate::sys::socket) const RECEIVE_DESCRIPTORS: RecvFlags = RecvFlags::empty();

    /// Whether having a peer's address proves that a connect has finished.
    pub(crate) const PEER_PROVES_CONNECTION: bool = true;

    /// Finishes a descriptor that came with [`RECEIVE_DESCRIPTORS`].
    pub(in crate::sys::socket) fn received(fd: OwnedFd) -> io::Result<OwnedFd> {
        fcntl_setfd(&fd, FdFlags::CLOEXEC)?;
        Ok(fd)
    }

    pub(crate) fn pair(kind: Type) -> io::Result<[Socket; 2]> {
        let sockets: [Socket; 2] = Socket::pair(Domain::UNIX, kind, None)?.into();
        sockets.iter().try_for_each(set_nonblocking)?;
        Ok(sockets)
    }

    pub(crate) fn accept(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
        let (socket, address) = listener.accept_raw()?;
        socket.set_cloexec(true)?;
        prepare(&socket)?;
        Ok((socket, address))
    }

    /// Makes a socket from elsewhere behave as one from [`new`].
    pub(crate) fn prepare(socket: &Socket) -> io::Result<()> {
        match socket.set_nosigpipe(true) {
            // A socket whose peer has gone takes no options, but may still have bytes to read.
            Err(error) if error.kind() != io::ErrorKind::InvalidInput => Err(error),
            _ => set_nonblocking(socket),
        }
    }
}

#[cfg(windows)]
mod system {
    use super::*;

    pub(in crate::sys::socket) const NO_SIGNAL: i32 = 0;

    /// Windows tells a peer's address as soon as a connect has begun.
    pub(crate) const PEER_PROVES_CONNECTION: bool = false;

    pub(crate) fn accept(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
        let (socket, address) = listener.accept()?;
        prepare(&socket)?;
        Ok((socket, address))
    }

    /// Makes a socket from elsewhere behave as one from [`new`].
    pub(crate) fn prepare(socket: &Socket) -> io::Result<()> {
        set_nonblocking(socket)
    }
}
