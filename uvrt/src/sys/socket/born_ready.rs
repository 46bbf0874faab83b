//! Making sockets where they can be born with their flags.

use std::io;
use std::os::fd::OwnedFd;

use rustix::net::RecvFlags;
use socket2::{Domain, Protocol, SockAddr, Socket, Type};

pub(super) const NO_SIGNAL: i32 = libc::MSG_NOSIGNAL;
pub(super) const RECEIVE_DESCRIPTORS: RecvFlags = RecvFlags::CMSG_CLOEXEC;

/// Whether having a peer's address proves that a connect has finished.
pub(crate) const PEER_PROVES_CONNECTION: bool = true;

pub(crate) fn new(domain: Domain, kind: Type, protocol: Option<Protocol>) -> io::Result<Socket> {
    Socket::new(domain, kind.nonblocking(), protocol)
}

pub(crate) fn pair(kind: Type) -> io::Result<[Socket; 2]> {
    Socket::pair(Domain::UNIX, kind.nonblocking(), None).map(Into::into)
}

pub(crate) fn accept(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
    listener.accept4(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC)
}

/// Makes a socket from elsewhere behave as one from [`new`].
pub(crate) fn prepare(socket: &Socket) -> io::Result<()> {
    crate::sys::os::set_nonblocking(socket)
}

/// Finishes a descriptor that came with [`RECEIVE_DESCRIPTORS`].
pub(super) fn received(fd: OwnedFd) -> io::Result<OwnedFd> {
    Ok(fd)
}

/// Sets the mode of the file that binding will make.
#[cfg(target_os = "linux")]
pub(crate) fn set_mode(socket: &Socket, mode: libc::mode_t) -> io::Result<()> {
    Ok(rustix::fs::fchmod(socket, mode.into())?)
}
