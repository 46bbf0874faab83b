//! Socket calls. Every socket is non-blocking and close-on-exec, and no write raises `SIGPIPE`.

#[cfg(unix)]
pub(crate) mod pipe;
#[cfg(feature = "tokio")]
mod uninit;

#[cfg(not(any(target_vendor = "apple", windows)))]
#[path = "born_ready.rs"]
mod flavour;
#[cfg(any(target_vendor = "apple", windows))]
#[path = "made_ready.rs"]
mod flavour;

use std::io::{self, IoSlice};

use rustix::io::Errno;
pub(crate) use rustix::net::RecvFlags;
use rustix::net::SendFlags;
use socket2::Socket;

pub(crate) use flavour::*;
#[cfg(feature = "tokio")]
pub(crate) use uninit::*;

/// Linux and macOS refuse more slices than this in one call.
const MAX_SLICES: usize = 1024;

#[inline]
pub(crate) fn recv(socket: &Socket, buf: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::net::recv(socket, buf, RecvFlags::empty())?.0)
}

pub(crate) fn peek(socket: &Socket, buf: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::net::recv(socket, buf, RecvFlags::PEEK)?.0)
}

#[inline]
pub(crate) fn send(socket: &Socket, buf: &[u8]) -> io::Result<usize> {
    Ok(rustix::net::send(socket, buf, SendFlags::from_bits_retain(flavour::NO_SIGNAL as _))?)
}

pub(crate) fn send_vectored(socket: &Socket, bufs: &[IoSlice<'_>]) -> io::Result<usize> {
    socket.send_vectored_with_flags(for_one_call(bufs), flavour::NO_SIGNAL)
}

/// As many slices as one call takes, from the first that has a byte: a count of zero means failure.
fn for_one_call<'a>(bufs: &'a [IoSlice<'a>]) -> &'a [IoSlice<'a>] {
    let bufs = &bufs[bufs.iter().take_while(|buf| buf.is_empty()).count()..];
    &bufs[..bufs.len().min(MAX_SLICES)]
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
