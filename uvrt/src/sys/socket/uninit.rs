//! Reading into buffers of `tokio` and `bytes` without zeroing them first.
#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;

use bytes::BufMut;
use rustix::net::RecvFlags;
use socket2::{SockAddr, Socket};
use tokio::io::ReadBuf;

/// Has `read` fill the unfilled part of `buf`.
///
/// # Safety
///
/// `read` must write only initialised bytes, from the start, and at least as many as it returns.
#[inline]
unsafe fn fill<R>(
    buf: &mut ReadBuf<'_>,
    read: impl FnOnce(&mut [MaybeUninit<u8>]) -> io::Result<(usize, R)>,
) -> io::Result<(usize, R)> {
    // SAFETY: `read` makes no byte uninitialised.
    let (count, more) = read(unsafe { buf.unfilled_mut() })?;
    // SAFETY: it has written that many.
    unsafe { buf.assume_init(count) };
    buf.advance(count);
    Ok((count, more))
}

#[inline]
pub(crate) fn recv_into(
    socket: &Socket,
    buf: &mut ReadBuf<'_>,
    flags: RecvFlags,
) -> io::Result<usize> {
    let recv =
        |room: &mut [MaybeUninit<u8>]| Ok((rustix::net::recv(socket, room, flags)?.0.0.len(), ()));
    // SAFETY: the count is the length of the part that the kernel wrote.
    Ok(unsafe { fill(buf, recv) }?.0)
}

pub(crate) fn recv_from_into(
    socket: &Socket,
    buf: &mut ReadBuf<'_>,
    flags: RecvFlags,
) -> io::Result<SockAddr> {
    let flags = (flags & RecvFlags::PEEK).bits() as _;
    // SAFETY: without `MSG_TRUNC`, the count is the length of the part that the kernel wrote.
    Ok(unsafe { fill(buf, |room| socket.recv_from_with_flags(room, flags)) }?.1)
}

#[cfg(unix)]
pub(crate) fn read_into(pipe: &std::fs::File, buf: &mut ReadBuf<'_>) -> io::Result<usize> {
    let read = |room: &mut [MaybeUninit<u8>]| Ok((rustix::io::read(pipe, room)?.0.len(), ()));
    // SAFETY: the count is the length of the part that the kernel wrote.
    Ok(unsafe { fill(buf, read) }?.0)
}

/// Has `read` fill the next chunk of `buf`, and returns how much it added.
pub(crate) fn append_to<R>(
    buf: &mut impl BufMut,
    read: impl FnOnce(&mut ReadBuf<'_>) -> io::Result<R>,
) -> io::Result<(usize, R)> {
    // SAFETY: a `ReadBuf` neither reads uninitialised bytes nor writes any.
    let mut chunk = ReadBuf::uninit(unsafe { buf.chunk_mut().as_uninit_slice_mut() });
    let start = chunk.filled().as_ptr();
    let more = read(&mut chunk)?;
    assert_eq!(start, chunk.filled().as_ptr(), "the buffer was swapped for another");
    let count = chunk.filled().len();
    // SAFETY: the filled part of a `ReadBuf` is initialised, and it is the start of the chunk.
    unsafe { buf.advance_mut(count) };
    Ok((count, more))
}
