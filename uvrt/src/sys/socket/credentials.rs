//! Who is at the other end of a Unix socket.
#![allow(unsafe_code)]

use std::os::fd::AsRawFd;
use std::{io, ptr};

use socket2::Socket;

pub(crate) use system::peer_credentials;

/// The user, the group and the process, which is 0 if unknown.
type Credentials = (libc::uid_t, libc::gid_t, libc::pid_t);

/// # Safety
///
/// The option must have the type `T`.
unsafe fn option<T>(socket: &Socket, level: i32, name: i32, mut value: T) -> io::Result<T> {
    let (place, mut size) = (ptr::from_mut(&mut value).cast(), size_of::<T>() as libc::socklen_t);
    // SAFETY: the kernel writes a `T`, and at most `size` bytes.
    match unsafe { libc::getsockopt(socket.as_raw_fd(), level, name, place, &mut size) } {
        0 => Ok(value),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(target_vendor = "apple"))]
mod system {
    use super::*;

    pub(crate) fn peer_credentials(socket: &Socket) -> io::Result<Credentials> {
        let nobody = libc::ucred { pid: 0, uid: u32::MAX, gid: u32::MAX };
        // SAFETY: the option is a `ucred`.
        let peer = unsafe { option(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, nobody) }?;
        Ok((peer.uid, peer.gid, peer.pid))
    }
}

#[cfg(target_vendor = "apple")]
mod system {
    use super::*;

    pub(crate) fn peer_credentials(socket: &Socket) -> io::Result<Credentials> {
        let (mut uid, mut gid) = (u32::MAX, u32::MAX);
        // SAFETY: the call writes only to those two.
        if unsafe { libc::getpeereid(socket.as_raw_fd(), &mut uid, &mut gid) } != 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the option is a `pid_t`.
        let pid = unsafe { option(socket, libc::SOL_LOCAL, libc::LOCAL_PEEREPID, 0) };
        // Once the peer has gone, only its user and group are remembered.
        Ok((uid, gid, pid.unwrap_or(0)))
    }
}
