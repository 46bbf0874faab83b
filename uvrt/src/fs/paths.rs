//! The functions of `std::fs`, on the pool.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use super::{change, inspect};

/// Reads a whole file.
///
/// Dropping the future has no effect on the file system.
pub async fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    inspect(path.as_ref(), fs::read).await
}

/// Reads a whole file as text. Fails with `InvalidData` if it is not UTF-8.
///
/// Dropping the future has no effect on the file system.
pub async fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    inspect(path.as_ref(), fs::read_to_string).await
}

/// Makes `contents` all that a file holds, and creates the file if it is missing.
///
/// If the future is dropped, the change may still be made.
pub async fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let contents = contents.as_ref().to_vec();
    change(path.as_ref(), |path| fs::write(path, contents)).await
}

/// The type, size, times and permissions of what `path` leads to, through symbolic links.
///
/// Dropping the future has no effect on the file system.
pub async fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    inspect(path.as_ref(), fs::metadata).await
}

/// Like [`metadata`], but describes a symbolic link itself.
///
/// Dropping the future has no effect on the file system.
pub async fn symlink_metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    inspect(path.as_ref(), fs::symlink_metadata).await
}

/// Whether `path` leads to anything. Fails if that cannot be told, as for want of permission.
///
/// Dropping the future has no effect on the file system.
pub async fn try_exists(path: impl AsRef<Path>) -> io::Result<bool> {
    inspect(path.as_ref(), fs::exists).await
}

/// The absolute form of an existing path, with every symbolic link resolved.
///
/// Dropping the future has no effect on the file system.
pub async fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    inspect(path.as_ref(), fs::canonicalize).await
}

/// Where a symbolic link points.
///
/// Dropping the future has no effect on the file system.
pub async fn read_link(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    inspect(path.as_ref(), fs::read_link).await
}

/// Creates a directory. Fails if it exists or its parent does not.
///
/// If the future is dropped, the change may still be made.
pub async fn create_dir(path: impl AsRef<Path>) -> io::Result<()> {
    change(path.as_ref(), fs::create_dir).await
}

/// Creates a directory and its missing parents. It may exist already.
///
/// If the future is dropped, the change may still be made.
pub async fn create_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    change(path.as_ref(), fs::create_dir_all).await
}

/// Removes a directory. Fails unless it is empty.
///
/// If the future is dropped, the change may still be made.
pub async fn remove_dir(path: impl AsRef<Path>) -> io::Result<()> {
    change(path.as_ref(), fs::remove_dir).await
}

/// Removes a directory and all that is in it, without following symbolic links.
///
/// If the future is dropped, the change may still be made.
pub async fn remove_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    change(path.as_ref(), fs::remove_dir_all).await
}

/// Removes a name of a file, or a symbolic link.
///
/// If the future is dropped, the change may still be made.
pub async fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    change(path.as_ref(), fs::remove_file).await
}

/// Moves a file or directory, replacing a file at `to`. Fails across file systems.
///
/// If the future is dropped, the change may still be made.
pub async fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    let to = to.as_ref().to_owned();
    change(from.as_ref(), |from| fs::rename(from, to)).await
}

/// Makes `link` another name of the file `original`. Fails if `link` exists.
///
/// If the future is dropped, the change may still be made.
pub async fn hard_link(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let link = link.as_ref().to_owned();
    change(original.as_ref(), |original| fs::hard_link(original, link)).await
}

/// Sets the permissions of what `path` leads to.
///
/// If the future is dropped, the change may still be made.
pub async fn set_permissions(path: impl AsRef<Path>, perm: Permissions) -> io::Result<()> {
    change(path.as_ref(), |path| fs::set_permissions(path, perm)).await
}
