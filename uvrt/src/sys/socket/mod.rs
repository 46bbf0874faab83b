//! Socket calls. Every socket is non-blocking and close-on-exec, and no write to one raises
//! `SIGPIPE`.
#![allow(unsafe_code)]

#[cfg(unix)]
mod credentials;
mod names;
#[cfg(unix)]
mod passing;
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

#[cfg(all(target_os = "linux", not(uvrt_portable)))]
#[path = "linux/mod.rs"]
mod bulk;
#[cfg(not(all(target_os = "linux", not(uvrt_portable))))]
#[path = "portable/mod.rs"]
mod bulk;

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::ops::{Deref, Range};

use rustix::io::Errno;
pub(crate) use rustix::net::RecvFlags;
use rustix::net::SendFlags;
use socket2::{SockAddr, SockAddrStorage, Socket};

pub(crate) use bulk::*;
pub(crate) use flavour::*;
pub(crate) use names::name_of;
#[cfg(feature = "tokio")]
pub(crate) use uninit::*;
#[cfg(unix)]
pub(crate) use {credentials::peer_credentials, passing::*};

const SEND_FLAGS: SendFlags = SendFlags::from_bits_retain(flavour::NO_SIGNAL as _);

/// The most datagrams in one batch. Their headers are on the stack.
pub(crate) const MAX_BATCH: usize = 32;

/// What is known of a datagram in a batch, apart from its bytes.
pub(crate) struct Arrival {
    pub(crate) length: usize,
    pub(crate) sender: SocketAddr,
    pub(crate) truncated: bool,
}

/// Linux and macOS refuse more slices than this in one call.
const MAX_SLICES: usize = 1024;

#[inline]
pub(crate) fn recv(socket: &Socket, buf: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::net::recv(socket, buf, RecvFlags::empty())?.0)
}

#[inline]
pub(crate) fn peek(socket: &Socket, buf: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::net::recv(socket, buf, RecvFlags::PEEK)?.0)
}

pub(crate) fn recv_from(
    socket: &Socket,
    buf: &mut [u8],
    flags: RecvFlags,
) -> io::Result<(usize, SockAddr)> {
    // SAFETY: the kernel writes only initialised bytes.
    socket.recv_from_with_flags(unsafe { as_uninit(buf) }, flags.bits() as _)
}

/// # Safety
///
/// Nothing uninitialised may be written to the result.
unsafe fn as_uninit(buf: &mut [u8]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: the two have one layout, and the caller's promise keeps `buf` initialised.
    unsafe { &mut *(std::ptr::from_mut(buf) as *mut [MaybeUninit<u8>]) }
}

#[inline]
pub(crate) fn send(socket: &Socket, buf: &[u8]) -> io::Result<usize> {
    Ok(rustix::net::send(socket, buf, SEND_FLAGS)?)
}

pub(crate) fn send_to(socket: &Socket, buf: &[u8], target: &SockAddr) -> io::Result<usize> {
    socket.send_to_with_flags(buf, target, flavour::NO_SIGNAL)
}

#[inline]
pub(crate) fn send_vectored(socket: &Socket, bufs: &[IoSlice<'_>]) -> io::Result<usize> {
    socket.send_vectored_with_flags(&bufs[for_one_call(bufs)], flavour::NO_SIGNAL)
}

/// As many slices as one call takes, from the first that is not empty. A call on empty ones alone
/// would count zero bytes, which reads as the end.
fn for_one_call(bufs: &[impl Deref<Target = [u8]>]) -> Range<usize> {
    let start = bufs.iter().take_while(|buf| buf.is_empty()).count();
    start..bufs.len().min(start + MAX_SLICES)
}

pub(crate) fn read_vectored(mut io: impl Read, bufs: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
    let range = for_one_call(bufs);
    io.read_vectored(&mut bufs[range])
}

/// Whether a connect has only begun.
pub(crate) fn is_in_progress(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(super::os::CONNECTING)
}

/// Whether the process or the system has run out of descriptors or of memory for them.
#[inline]
pub(crate) fn is_exhaustion(error: &io::Error) -> bool {
    error.raw_os_error().is_some_and(|code| super::os::EXHAUSTION.contains(&code))
}

/// The error that making a socket gives now, if it is of that kind.
#[inline]
pub(crate) fn exhaustion() -> Option<io::Error> {
    Socket::new(socket2::Domain::IPV4, socket2::Type::DGRAM, None).err().filter(is_exhaustion)
}

/// A connection that has ended altogether counts as shut down.
pub(crate) fn shut_down_writing(socket: &Socket) -> io::Result<()> {
    match socket.shutdown(std::net::Shutdown::Write) {
        Err(error) if error.kind() == io::ErrorKind::NotConnected => Ok(()),
        result => result,
    }
}

/// Makes a datagram socket forget its peer.
pub(crate) fn disconnect(socket: &Socket) -> io::Result<()> {
    let length = socket.peer_addr()?.len();
    // SAFETY: all zeros is an address of the family `AF_UNSPEC`, at any length that fits.
    let nowhere = unsafe { SockAddr::new(SockAddrStorage::zeroed(), length) };
    match socket.connect(&nowhere) {
        // macOS complains of the address, but only after it has disconnected.
        Err(error) if socket.peer_addr().is_ok() => Err(error),
        _ => Ok(()),
    }
}

pub(crate) fn internet_address(address: SockAddr) -> io::Result<SocketAddr> {
    let other_kind = || io::Error::new(io::ErrorKind::InvalidInput, "not an internet socket");
    address.as_socket().ok_or_else(other_kind)
}

/// [`prepare`], for a conversion that has no way to fail.
pub(crate) fn prepared(socket: Socket) -> Socket {
    // It fails only for what is no socket, and then so does every later call.
    let _ = prepare(&socket);
    socket
}
