//! Making sockets where they can be born with their flags.

use std::io;

use socket2::{Domain, Protocol, SockAddr, Socket, Type};

pub(super) const NO_SIGNAL: i32 = libc::MSG_NOSIGNAL;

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
