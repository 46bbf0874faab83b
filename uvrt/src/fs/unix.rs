//! What only Unix has.

use std::io;
use std::ops::BitOr;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::{self, DirEntryExt, OpenOptionsExt};
use std::path::Path;

use super::{DirBuilder, DirEntry, File, OpenOptions, change, inspect};
use crate::sys::file as sys;

/// Makes `link` a symbolic link to `original`, which need not exist. Fails if `link` does.
///
/// If the future is dropped, the change may still be made.
pub async fn symlink(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let link = link.as_ref().to_owned();
    change(original.as_ref(), |original| fs::symlink(original, link)).await
}

/// Sets the owner and group of what `path` leads to. `None` leaves one as it is.
///
/// If the future is dropped, the change may still be made.
pub async fn chown(path: impl AsRef<Path>, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
    change(path.as_ref(), move |path| fs::chown(path, uid, gid)).await
}

/// Like [`chown`], but changes a symbolic link itself.
///
/// If the future is dropped, the change may still be made.
pub async fn lchown(path: impl AsRef<Path>, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
    change(path.as_ref(), move |path| fs::lchown(path, uid, gid)).await
}

/// What [`access`] asks about. Join several with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access(sys::Access);

impl Access {
    /// Only that the path leads to something.
    pub const EXISTS: Self = Self(sys::Access::EXISTS);
    /// Permission to read.
    pub const READ: Self = Self(sys::Access::READ_OK);
    /// Permission to write.
    pub const WRITE: Self = Self(sys::Access::WRITE_OK);
    /// Permission to run a file, or to search a directory.
    pub const EXECUTE: Self = Self(sys::Access::EXEC_OK);
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Succeeds if the process's real user has the `wanted` access, and else says why not.
///
/// The answer can change at any moment. To use a file, open it and handle the error.
///
/// Dropping the future has no effect on the file system.
pub async fn access(path: impl AsRef<Path>, wanted: Access) -> io::Result<()> {
    inspect(path.as_ref(), move |path| sys::access(&path, wanted.0)).await
}

/// The kind, size and free space of a file system, from [`statfs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FsStats {
    /// The system's number for this kind of file system, such as `0xEF53` for ext4 on Linux.
    pub kind: u64,
    /// The size in bytes of the blocks that are counted here.
    pub block_size: u64,
    /// All blocks.
    pub blocks: u64,
    /// Free blocks, with those that are reserved for the superuser.
    pub blocks_free: u64,
    /// Free blocks that anybody may use.
    pub blocks_available: u64,
    /// How many files it can hold.
    pub files: u64,
    /// How many more files it can hold.
    pub files_free: u64,
}

/// Describes the file system that holds `path`.
///
/// Dropping the future has no effect on the file system.
pub async fn statfs(path: impl AsRef<Path>) -> io::Result<FsStats> {
    let (kind, stats) = inspect(path.as_ref(), |path| sys::statfs(&path)).await?;
    Ok(FsStats {
        kind,
        block_size: stats.f_frsize,
        blocks: stats.f_blocks,
        blocks_free: stats.f_bfree,
        blocks_available: stats.f_bavail,
        files: stats.f_files,
        files_free: stats.f_ffree,
    })
}

impl File {
    /// Sets the file's owner and group. `None` leaves one as it is.
    ///
    /// If the future is dropped, the change may still be made.
    pub async fn chown(&self, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
        self.change(move |file| fs::fchown(file, uid, gid)).await
    }
}

impl OpenOptions {
    /// Sets the permissions of a new file, before the umask. The default is `0o666`.
    pub fn mode(&mut self, mode: u32) -> &mut Self {
        self.std.mode(mode);
        self
    }

    /// Sets more flags for `open`, such as `O_NOFOLLOW`. They cannot change the access mode.
    pub fn custom_flags(&mut self, flags: i32) -> &mut Self {
        self.std.custom_flags(flags);
        self
    }
}

impl DirBuilder {
    /// Sets the permissions of new directories, before the umask. The default is `0o777`.
    pub fn mode(&mut self, mode: u32) -> &mut Self {
        self.mode = mode;
        self
    }
}

impl DirEntry {
    /// The entry's inode number.
    pub fn ino(&self) -> u64 {
        self.std.ino()
    }
}

impl From<OwnedFd> for File {
    #[inline]
    fn from(owned: OwnedFd) -> Self {
        Self::from_std(owned.into())
    }
}

#[allow(unsafe_code)]
impl FromRawFd for File {
    #[inline]
    unsafe fn from_raw_fd(raw: RawFd) -> Self {
        // SAFETY: the caller hands over its ownership, as the trait demands.
        unsafe { OwnedFd::from_raw_fd(raw) }.into()
    }
}
