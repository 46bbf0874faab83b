//! Socket calls. Every socket is non-blocking and close-on-exec, and no write raises `SIGPIPE`.

use std::io::{self, IoSlice};

use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags};
use socket2::Socket;

pub(crate) use flavour::{accept, new};

/// Where a socket can be born with its flags.
#[cfg(not(any(target_vendor = "apple", windows)))]
mod flavour {
    use std::io;

    use socket2::{Domain, Protocol, SockAddr, Socket, Type};

    pub(super) const NO_SIGNAL: i32 = libc::MSG_NOSIGNAL;

    pub(crate) fn new(
        domain: Domain,
        kind: Type,
        protocol: Option<Protocol>,
    ) -> io::Result<Socket> {
        Socket::new(domain, kind.nonblocking(), protocol)
    }

    pub(crate) fn accept(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
        listener.accept4(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC)
    }
}

/// Where they are set afterwards. On macOS `socket2` sets `SO_NOSIGPIPE` too.
#[cfg(any(target_vendor = "apple", windows))]
mod flavour {
    use std::io;

    use socket2::{Domain, Protocol, SockAddr, Socket, Type};

    pub(super) const NO_SIGNAL: i32 = 0;

    pub(crate) fn new(
        domain: Domain,
        kind: Type,
        protocol: Option<Protocol>,
    ) -> io::Result<Socket> {
        let socket = Socket::new(domain, kind, protocol)?;
        socket.set_nonblocking(true)?;
        Ok(socket)
    }

    pub(crate) fn accept(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
        let (socket, address) = listener.accept()?;
        socket.set_nonblocking(true)?;
        Ok((socket, address))
    }
}

/// Linux and macOS refuse more slices than this in one call.
const MAX_SLICES: usize = 1024;

#[inline]
pub(crate) fn recv(socket: &Socket, buf: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::net::recv(socket, buf, RecvFlags::empty())?.0)
}

/// Reads into the unfilled part of `buf`, without zeroing it first.
#[cfg(feature = "tokio")]
#[allow(unsafe_code)]
#[inline]
pub(crate) fn recv_into(socket: &Socket, buf: &mut tokio::io::ReadBuf<'_>) -> io::Result<usize> {
    // SAFETY: `recv` only ever writes initialised bytes.
    let unfilled = unsafe { buf.unfilled_mut() };
    let ((received, _), _) = rustix::net::recv(socket, unfilled, RecvFlags::empty())?;
    let count = received.len();
    // SAFETY: it has written that many, from the start of the unfilled part.
    unsafe { buf.assume_init(count) };
    buf.advance(count);
    Ok(count)
}

#[inline]
pub(crate) fn send(socket: &Socket, buf: &[u8]) -> io::Result<usize> {
    Ok(rustix::net::send(socket, buf, SendFlags::from_bits_retain(flavour::NO_SIGNAL as _))?)
}

pub(crate) fn send_vectored(socket: &Socket, bufs: &[IoSlice<'_>]) -> io::Result<usize> {
    let bufs = &bufs[bufs.iter().take_while(|buf| buf.is_empty()).count()..];
    socket.send_vectored_with_flags(&bufs[..bufs.len().min(MAX_SLICES)], flavour::NO_SIGNAL)
}

/// Whether a connect has only begun.
pub(crate) fn is_in_progress(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::INPROGRESS)
        || cfg!(windows) && error.kind() == io::ErrorKind::WouldBlock
}

/// Whether the process or the system has run out of descriptors or of memory for them.
pub(crate) fn is_exhaustion(error: &io::Error) -> bool {
    error.raw_os_error().is_some_and(|code| super::os::EXHAUSTION.contains(&code))
}

/// A connection that has ended altogether counts as shut down.
pub(crate) fn shut_down_writing(socket: &Socket) -> io::Result<()> {
    match socket.shutdown(std::net::Shutdown::Write) {
        Err(error) if error.kind() == io::ErrorKind::NotConnected => Ok(()),
        result => result,
    }
}
