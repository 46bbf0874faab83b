//! Terminal devices on Linux.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

use rustix::fs::{Mode, OFlags};

/// The same for every name of a terminal: its own, `/dev/tty`, and its master.
#[inline]
pub(crate) fn device_number(terminal: BorrowedFd<'_>) -> io::Result<u64> {
    let mut number: libc::c_uint = 0;
    // SAFETY: the request stores one unsigned int, and the descriptor is open.
    match unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCGDEV, &raw mut number) } {
        0 => Ok(number.into()),
        // Some emulators of the kernel lack the request.
        _ => Ok(rustix::fs::fstat(terminal)?.st_rdev),
    }
}

pub(crate) fn is_master(terminal: BorrowedFd<'_>) -> bool {
    let mut number: libc::c_uint = 0;
    // SAFETY: the request stores one unsigned int, and the descriptor is open.
    unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCGPTN, &raw mut number) == 0 }
}

/// Opens the terminal again, non-blocking and with flags of its own, if that can be done.
#[inline]
pub(crate) fn reopen(terminal: BorrowedFd<'_>) -> Option<File> {
    let direction = rustix::fs::fcntl_getfl(terminal).ok()? & OFlags::RWMODE;
    let flags = direction | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let name = format!("/proc/self/fd/{}", terminal.as_raw_fd());
    let own = rustix::fs::open(name, flags, Mode::empty()).ok()?;
    // A name such as `/dev/tty` may lead somewhere else by now.
    (device_number(own.as_fd()).ok()? == device_number(terminal).ok()?).then(|| own.into())
}
