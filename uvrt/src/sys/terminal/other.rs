//! Terminal devices on the other kinds of Unix.

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;

pub(crate) fn device_number(terminal: BorrowedFd<'_>) -> io::Result<u64> {
    Ok(rustix::fs::fstat(terminal)?.st_rdev as u64)
}

/// A master is treated like any other terminal here.
pub(crate) fn is_master(_: BorrowedFd<'_>) -> bool {
    false
}

/// There would be no gain, since `kqueue` refuses some terminals.
pub(crate) fn reopen(_: BorrowedFd<'_>) -> Option<File> {
    None
}
