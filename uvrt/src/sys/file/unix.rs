//! Files on Unix.
#![allow(unsafe_code)]

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, IntoRawFd};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::event::{PollFd, PollFlags};
pub(crate) use rustix::fs::Access;
use rustix::fs::{AtFlags, CWD, StatVfs, Timespec, Timestamps};
use rustix::io::{Errno, retry_on_intr};

pub(crate) const OFFSETS_MOVE_CURSOR: bool = false;

/// Whether `io` has a position. Some systems let a terminal pretend to.
pub(crate) fn is_seekable(io: &(impl AsFd + IsTerminal)) -> bool {
    rustix::fs::tell(io).is_ok() && !io.is_terminal()
}

fn wait(io: impl AsFd, event: PollFlags) -> io::Result<()> {
    retry_on_intr(|| rustix::event::poll(&mut [PollFd::new(&io, event)], None))?;
    Ok(())
}

/// Blocks until `call` has an answer, even if somebody has made `io` non-blocking.
fn insist<T>(
    io: impl AsFd,
    event: PollFlags,
    mut call: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => wait(&io, event)?,
            result => return result,
        }
    }
}

#[inline]
pub(crate) fn read(file: &File, buf: &mut [u8]) -> io::Result<usize> {
    insist(file, PollFlags::IN, || io::Read::read(&mut &*file, buf))
}

pub(crate) fn write(io: impl AsFd, buf: &[u8]) -> io::Result<usize> {
    insist(&io, PollFlags::OUT, || Ok(rustix::io::write(&io, buf)?))
}

#[inline]
pub(crate) fn read_at(file: &File, buf: &mut [u8], offset: u64) -> io::Result<usize> {
    insist(file, PollFlags::IN, || file.read_at(buf, offset))
}

#[inline]
pub(crate) fn write_at(file: &File, buf: &[u8], offset: u64) -> io::Result<usize> {
    insist(file, PollFlags::OUT, || file.write_at(buf, offset))
}

/// Reads through the standard library's buffer, which may hold input already.
#[inline]
pub(crate) fn read_stdin(buf: &mut [u8]) -> io::Result<usize> {
    insist(io::stdin(), PollFlags::IN, || io::Read::read(&mut io::stdin(), buf))
}

/// Writes past the standard library's buffer, after what `print!` has left in it.
pub(crate) fn write_standard(mut locked: impl Write + AsFd, buf: &[u8]) -> io::Result<usize> {
    loop {
        match locked.flush() {
            Ok(()) => return write(locked, buf),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                wait(&locked, PollFlags::OUT)?;
            }
            Err(error) => return Err(error),
        }
    }
}

pub(crate) fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor was owned by `file`, and nothing uses it again.
    if unsafe { libc::close(file.into_raw_fd()) } == 0 {
        return Ok(());
    }
    // An interrupted call has closed the descriptor all the same.
    let error = io::Error::last_os_error();
    if error.kind() == io::ErrorKind::Interrupted { Ok(()) } else { Err(error) }
}

pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(other).is_some_and(|other| identity(one) == Some(other))
}

/// Creates a file that nobody else may open.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(path)
}

pub(crate) fn dir_builder(mode: u32) -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(mode);
    builder
}

#[inline]
pub(crate) fn access(path: &Path, wanted: Access) -> io::Result<()> {
    Ok(rustix::fs::access(path, wanted)?)
}

/// The file system's kind, and its counts. Only `statvfs` names their unit on every system.
#[inline]
pub(crate) fn statfs(path: &Path) -> io::Result<(u64, StatVfs)> {
    Ok((u64::from(rustix::fs::statfs(path)?.f_type as u32), rustix::fs::statvfs(path)?))
}

/// A time that is `None` stays as it is.
#[inline]
pub(crate) fn set_times(
    path: &Path,
    accessed: Option<SystemTime>,
    modified: Option<SystemTime>,
    links: super::Links,
) -> io::Result<()> {
    let flags = match links {
        super::Links::Follow => AtFlags::empty(),
        super::Links::Keep => AtFlags::SYMLINK_NOFOLLOW,
    };
    let times =
        Timestamps { last_access: timespec(accessed)?, last_modification: timespec(modified)? };
    Ok(rustix::fs::utimensat(CWD, path, &times, flags)?)
}

fn timespec(time: Option<SystemTime>) -> Result<Timespec, Errno> {
    match time.map(|time| time.duration_since(UNIX_EPOCH)) {
        None => Ok(Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_OMIT }),
        Some(Ok(after)) => Timespec::try_from(after),
        Some(Err(before)) => Timespec::try_from(before.duration()).map(|span| -span),
    }
    .map_err(|_| Errno::OVERFLOW)
}

/// Implements `AsFd` and `AsRawFd` for a type, given the path to its file.
pub(crate) use crate::sys::os::expose_descriptor as expose_file;
