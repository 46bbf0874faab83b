//! Passing descriptors over Unix sockets.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, ReturnFlags, SendAncillaryBuffer,
    SendAncillaryMessage, recvmsg, sendmsg,
};
use socket2::Socket;

use super::{SEND_FLAGS, flavour};

/// The most that Linux lets one message carry.
const MAX_DESCRIPTORS: usize = 253;
/// Credentials arrive in the same buffer, on a socket that has asked for them.
const CONTROL_SIZE: usize = rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS)) + 128;

#[inline]
pub(crate) fn send_with_fds(
    socket: &Socket,
    buf: &[u8],
    fds: &[BorrowedFd<'_>],
) -> io::Result<usize> {
    let mut space = [MaybeUninit::uninit(); CONTROL_SIZE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if fds.len() > MAX_DESCRIPTORS || !control.push(SendAncillaryMessage::ScmRights(fds)) {
        let complaint = format!("a message carries at most {MAX_DESCRIPTORS} descriptors");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, complaint));
    }
    Ok(sendmsg(socket, &[IoSlice::new(buf)], &mut control, SEND_FLAGS)?)
}

#[inline]
pub(crate) fn recv_with_fds(
    socket: &Socket,
    buf: &mut [u8],
    fds: &mut Vec<OwnedFd>,
) -> io::Result<usize> {
    let mut space = [MaybeUninit::uninit(); CONTROL_SIZE];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let flags = flavour::RECEIVE_DESCRIPTORS;
    let message = recvmsg(socket, &mut [IoSliceMut::new(buf)], &mut control, flags)?;
    for part in control.drain() {
        if let RecvAncillaryMessage::ScmRights(received) = part {
            for fd in received {
                fds.push(flavour::received(fd)?);
            }
        }
    }
    if message.flags.contains(ReturnFlags::CTRUNC) {
        return Err(io::Error::other("descriptors were lost: this process has too many open"));
    }
    Ok(message.bytes)
}
