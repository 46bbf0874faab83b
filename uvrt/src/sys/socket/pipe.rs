//! Calls on pipes and FIFOs.

use std::fs::File;
use std::io::{self, IoSlice};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::OFlags;

#[cfg(feature = "tokio")]
pub(crate) use super::uninit::read_into;
use crate::sys::poller::{Side, Sides};

pub(crate) fn open(path: &Path, [read, write]: Sides) -> io::Result<File> {
    File::options().read(read).write(write).custom_flags(libc::O_NONBLOCK).open(path)
}

/// Fails unless `file` is a pipe that is open for `side`.
#[inline]
pub(crate) fn check(file: &File, side: Side) -> io::Result<()> {
    let (wrong_mode, complaint) = match side {
        Side::Read => (OFlags::WRONLY, "the pipe is not open for reading"),
        Side::Write => (OFlags::RDONLY, "the pipe is not open for writing"),
    };
    if !file.metadata()?.file_type().is_fifo() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a pipe"));
    }
    if rustix::fs::fcntl_getfl(file)? & OFlags::RWMODE == wrong_mode {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, complaint));
    }
    Ok(())
}

pub(crate) fn set_blocking(pipe: &File) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(pipe, false)?)
}

pub(crate) fn read(pipe: &File, buf: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::io::read(pipe, buf)?)
}

pub(crate) fn write(pipe: &File, buf: &[u8]) -> io::Result<usize> {
    Ok(rustix::io::write(pipe, buf)?)
}

#[inline]
pub(crate) fn write_vectored(pipe: &File, bufs: &[IoSlice<'_>]) -> io::Result<usize> {
    Ok(rustix::io::writev(pipe, &bufs[super::for_one_call(bufs)])?)
}
