//! Copying files.

use std::path::Path;
use std::{fs, io};

use super::change;
use crate::sys;

/// Copies a file's contents and permissions over `to`, and returns its length.
///
/// The two share storage where the file system can do that. If both paths lead to one file, it is
/// left as it is. Fails with `InvalidInput` unless `from` leads to a regular file.
///
/// If the future is dropped, the copy may still be made.
pub async fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<u64> {
    let to = to.as_ref().to_owned();
    change(from.as_ref(), move |from| {
        let length = regular_file(&from)?.len();
        // The standard library would empty the file.
        if sys::file::is_same_file(&from, &to) { Ok(length) } else { fs::copy(from, to) }
    })
    .await
}

/// Like [`copy`], but fails with `AlreadyExists` if anything has the name `to`. A failure leaves no
/// partial copy behind.
///
/// If the future is dropped, the copy may still be made.
pub async fn copy_new(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<u64> {
    let to = to.as_ref().to_owned();
    let fill = |mut from: &fs::File, mut to: &fs::File| io::copy(&mut from, &mut to);
    change(from.as_ref(), move |from| create_from(&from, &to, fill)).await
}

/// Like [`copy_new`], but fails unless the two files can share their storage until one is changed.
/// That takes Linux, and a file system such as Btrfs or XFS.
///
/// If the future is dropped, the copy may still be made.
pub async fn reflink(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    let to = to.as_ref().to_owned();
    change(from.as_ref(), move |from| create_from(&from, &to, sys::file::reflink)).await
}

/// Asked before opening, which would wait for ever on a FIFO.
#[inline]
fn regular_file(path: &Path) -> io::Result<fs::Metadata> {
    let refusal = || format!("cannot copy {}: it is not a regular file", path.display());
    let found = Some(path.metadata()?).filter(fs::Metadata::is_file);
    found.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, refusal()))
}

fn create_from<T>(
    from: &Path,
    to: &Path,
    fill: impl FnOnce(&fs::File, &fs::File) -> io::Result<T>,
) -> io::Result<T> {
    let permissions = regular_file(from)?.permissions();
    let source = fs::File::open(from)?;
    let target = sys::file::create_private_file(to)?;
    let result = fill(&source, &target).and_then(|done| {
        target.set_permissions(permissions)?;
        sys::file::close(target).map(|()| done)
    });
    // The first failure is the one to report.
    result.inspect_err(|_| _ = fs::remove_file(to))
}
