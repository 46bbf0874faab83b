//! `recvmmsg` and `sendmmsg`.
#![allow(unsafe_code)]

use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::{array, io, mem, ptr};

use socket2::{SockAddr, SockAddrStorage, Socket};

use crate::sys::socket::{Arrival, MAX_BATCH, internet_address};

const NO_SLICE: libc::iovec = libc::iovec { iov_base: ptr::null_mut(), iov_len: 0 };

fn blank_headers() -> [libc::mmsghdr; MAX_BATCH] {
    // SAFETY: a header is only integers and pointers, and may be all zero.
    unsafe { mem::zeroed() }
}

fn count_of(result: libc::c_int) -> io::Result<usize> {
    result.try_into().map_err(|_| io::Error::last_os_error())
}

/// Receives a datagram into each of the first few `slots`, and notes them in `arrivals`.
pub(crate) fn recv_batch<'a>(
    socket: &Socket,
    slots: impl Iterator<Item = &'a mut [u8]>,
    arrivals: &mut Vec<Arrival>,
) -> io::Result<()> {
    let (mut headers, mut slices, mut room) = (blank_headers(), [NO_SLICE; MAX_BATCH], 0);
    let mut senders: [_; MAX_BATCH] = array::from_fn(|_| SockAddrStorage::zeroed());
    for (((header, slice), sender), slot) in
        headers.iter_mut().zip(&mut slices).zip(&mut senders).zip(slots)
    {
        *slice = libc::iovec { iov_len: slot.len(), iov_base: slot.as_mut_ptr().cast() };
        (header.msg_hdr.msg_iov, header.msg_hdr.msg_iovlen) = (slice, 1);
        header.msg_hdr.msg_namelen = sender.size_of();
        header.msg_hdr.msg_name = ptr::from_mut(sender).cast();
        room += 1;
    }
    // SAFETY: the first `room` headers point to slots and addresses of the sizes that they give,
    // which outlive the call.
    let count = count_of(unsafe {
        libc::recvmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), room, 0, ptr::null_mut())
    })?;
    for (header, sender) in headers[..count].iter().zip(senders) {
        // SAFETY: the kernel wrote an address of this length.
        let sender =
            internet_address(unsafe { SockAddr::new(sender, header.msg_hdr.msg_namelen) })?;
        let truncated = header.msg_hdr.msg_flags & libc::MSG_TRUNC != 0;
        arrivals.push(Arrival { length: header.msg_len as usize, sender, truncated });
    }
    Ok(())
}

/// Sends the first few of `datagrams`, and says how many.
pub(crate) fn send_batch(
    socket: &Socket,
    datagrams: &[(impl AsRef<[u8]>, Option<SocketAddr>)],
) -> io::Result<usize> {
    let (mut headers, mut slices) = (blank_headers(), [NO_SLICE; MAX_BATCH]);
    let targets: [Option<SockAddr>; MAX_BATCH] =
        array::from_fn(|index| datagrams.get(index)?.1.map(Into::into));
    for (((header, slice), target), (bytes, _)) in
        headers.iter_mut().zip(&mut slices).zip(&targets).zip(datagrams)
    {
        let bytes = bytes.as_ref();
        *slice = libc::iovec { iov_len: bytes.len(), iov_base: bytes.as_ptr().cast_mut().cast() };
        (header.msg_hdr.msg_iov, header.msg_hdr.msg_iovlen) = (slice, 1);
        if let Some(target) = target {
            header.msg_hdr.msg_namelen = target.len();
            header.msg_hdr.msg_name = target.as_ptr().cast_mut().cast();
        }
    }
    let count = datagrams.len().min(MAX_BATCH) as _;
    // SAFETY: the first `count` headers point to bytes and addresses of the sizes that they give,
    // which outlive the call and which it only reads.
    count_of(unsafe {
        libc::sendmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), count, libc::MSG_NOSIGNAL as _)
    })
}
