//! Files on Windows.

use std::fs::{DirBuilder, File, FileTimes, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsHandle, AsRawHandle, RawHandle};
use std::path::Path;
use std::time::SystemTime;

/// So a read at an offset must not run beside anything else.
pub(crate) const OFFSETS_MOVE_CURSOR: bool = true;

/// Whether `io` is a file on a disk. Seeking proves nothing here, since pipes allow it.
pub(crate) fn is_seekable(io: &impl AsHandle) -> bool {
    #[allow(unsafe_code)]
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetFileType(file: RawHandle) -> u32;
    }
    const FILE_TYPE_DISK: u32 = 1;
    GetFileType(io.as_handle().as_raw_handle()) == FILE_TYPE_DISK
}

pub(crate) fn read(mut file: &File, buf: &mut [u8]) -> io::Result<usize> {
    file.read(buf)
}

pub(crate) fn write(mut file: &File, buf: &[u8]) -> io::Result<usize> {
    file.write(buf)
}

fn keeping_cursor(mut file: &File, call: impl FnOnce() -> io::Result<usize>) -> io::Result<usize> {
    let cursor = file.stream_position()?;
    let result = call();
    file.seek(SeekFrom::Start(cursor))?;
    result
}

pub(crate) fn read_at(file: &File, buf: &mut [u8], offset: u64) -> io::Result<usize> {
    keeping_cursor(file, || file.seek_read(buf, offset))
}

pub(crate) fn write_at(file: &File, buf: &[u8], offset: u64) -> io::Result<usize> {
    keeping_cursor(file, || file.seek_write(buf, offset))
}

pub(crate) fn read_stdin(buf: &mut [u8]) -> io::Result<usize> {
    io::stdin().read(buf)
}

/// Writes through the standard library, which converts text for a console.
pub(crate) fn write_standard(mut locked: impl Write, buf: &[u8]) -> io::Result<usize> {
    let count = locked.write(buf)?;
    locked.flush().map(|()| count)
}

pub(crate) fn close(file: File) -> io::Result<()> {
    drop(file);
    Ok(())
}

/// Misses hard links, but Windows itself refuses to copy a file onto one of those.
pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    other.canonicalize().is_ok_and(|other| one.canonicalize().is_ok_and(|one| one == other))
}

/// Who else may open the file is up to its directory.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub(crate) fn dir_builder(_mode: u32) -> DirBuilder {
    DirBuilder::new()
}

/// A time that is `None` stays as it is.
pub(crate) fn set_times(
    path: &Path,
    accessed: Option<SystemTime>,
    modified: Option<SystemTime>,
    links: super::Links,
) -> io::Result<()> {
    const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
    const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
    /// Lets a directory be opened.
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    let flags = match links {
        super::Links::Follow => FILE_FLAG_BACKUP_SEMANTICS,
        super::Links::Keep => FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT,
    };
    let times = accessed.into_iter().fold(FileTimes::new(), FileTimes::set_accessed);
    let times = modified.into_iter().fold(times, FileTimes::set_modified);
    let file = OpenOptions::new().access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(flags).open(path);
    file?.set_times(times)
}

/// Implements `AsHandle` and `AsRawHandle` for a type, given the path to its file.
macro_rules! expose_file {
    ($type:ty, |$this:ident| $file:expr) => {
        impl std::os::windows::io::AsHandle for $type {
            fn as_handle(&self) -> std::os::windows::io::BorrowedHandle<'_> {
                let $this = self;
                std::os::windows::io::AsHandle::as_handle($file)
            }
        }

        impl std::os::windows::io::AsRawHandle for $type {
            fn as_raw_handle(&self) -> std::os::windows::io::RawHandle {
                let handle = std::os::windows::io::AsHandle::as_handle(self);
                std::os::windows::io::AsRawHandle::as_raw_handle(&handle)
            }
        }
    };
}
pub(crate) use expose_file;
