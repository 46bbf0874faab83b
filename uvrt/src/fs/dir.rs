//! Listing and creating directories.

use std::ffi::OsString;
use std::fs::{self, FileType, Metadata};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::{fmt, future, io, vec};

use super::{change, inspect};
use crate::event_loop::coop;
use crate::sys;
use crate::task::blocking::{self, Blocking, Class};

/// Entries for each trip to the pool.
const BATCH: usize = 256;

/// Lists a directory, in no particular order and without `.` and `..`.
///
/// Dropping the future has no effect on the file system.
///
/// ```
/// # #[uvrt::main] async fn main() -> std::io::Result<()> {
/// let mut entries = uvrt::fs::read_dir(".").await?;
/// while let Some(entry) = entries.next_entry().await? {
///     println!("{}", entry.path().display());
/// }
/// # Ok(()) }
/// ```
pub async fn read_dir(path: impl AsRef<Path>) -> io::Result<ReadDir> {
    inspect(path.as_ref(), |path| fs::read_dir(path).map(ReadDir::fetch)).await
}

/// Lists a whole directory at once, sorted by the bytes of the names.
///
/// Dropping the future has no effect on the file system.
pub async fn read_dir_sorted(path: impl AsRef<Path>) -> io::Result<Vec<DirEntry>> {
    let list = |path| {
        let mut all = fs::read_dir(path)?.map(DirEntry::new).collect::<io::Result<Vec<_>>>()?;
        all.sort_by_cached_key(DirEntry::file_name);
        Ok(all)
    };
    inspect(path.as_ref(), list).await
}

/// The entries of a directory, from [`read_dir`]. It is also a `Stream`.
pub struct ReadDir {
    batch: vec::IntoIter<io::Result<DirEntry>>,
    /// Fetches the next batch when it is polled.
    rest: Option<Blocking<Self>>,
}

impl ReadDir {
    #[inline]
    fn fetch(mut dir: fs::ReadDir) -> Self {
        let batch: Vec<_> = dir.by_ref().take(BATCH).map(DirEntry::new).collect();
        let is_full = batch.len() == BATCH;
        let rest = is_full.then(|| Blocking::new(Class::Expendable, || Self::fetch(dir)));
        Self { batch: batch.into_iter(), rest }
    }

    /// The next entry, or `None` after the last.
    ///
    /// Dropping the future loses no entry.
    pub async fn next_entry(&mut self) -> io::Result<Option<DirEntry>> {
        future::poll_fn(|cx| self.poll_next_entry(cx)).await
    }

    /// [`Self::next_entry`] for a hand-written future.
    #[inline]
    pub fn poll_next_entry(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Option<DirEntry>>> {
        coop::poll(cx, |cx| {
            if let (0, Some(rest)) = (self.batch.len(), &mut self.rest) {
                *self = ready!(Pin::new(rest).poll(cx))?;
            }
            Poll::Ready(self.batch.next().transpose())
        })
    }
}

impl futures_core::Stream for ReadDir {
    type Item = io::Result<DirEntry>;

    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.poll_next_entry(cx).map(Result::transpose)
    }
}

impl fmt::Debug for ReadDir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadDir").finish_non_exhaustive()
    }
}

/// One name in a directory. It keeps the directory open.
#[derive(Debug)]
pub struct DirEntry {
    pub(super) std: Arc<fs::DirEntry>,
    file_type: Option<FileType>,
}

impl DirEntry {
    #[inline]
    fn new(entry: io::Result<fs::DirEntry>) -> io::Result<Self> {
        // If the type cannot be had now, `file_type` asks again and reports why.
        entry.map(|entry| Self { file_type: entry.file_type().ok(), std: Arc::new(entry) })
    }

    /// The path that was listed, joined with the entry's name.
    pub fn path(&self) -> PathBuf {
        self.std.path()
    }

    /// The entry's name.
    pub fn file_name(&self) -> OsString {
        self.std.file_name()
    }

    /// Describes the entry, without following a symbolic link. Fails if it has been removed.
    ///
    /// Dropping the future has no effect.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        let entry = self.std.clone();
        blocking::run(Class::Expendable, move || entry.metadata()).await
    }

    /// The entry's type when it was listed, without following a symbolic link.
    ///
    /// Dropping the future has no effect.
    pub async fn file_type(&self) -> io::Result<FileType> {
        match self.file_type {
            Some(known) => Ok(known),
            None => Ok(self.metadata().await?.file_type()),
        }
    }
}

/// Creates directories, with options.
#[derive(Debug)]
pub struct DirBuilder {
    recursive: bool,
    pub(super) mode: u32,
}

impl DirBuilder {
    /// A builder that does what [`create_dir`](super::create_dir) does.
    pub fn new() -> Self {
        Self { recursive: false, mode: 0o777 }
    }

    /// Also creates missing parents, and accepts a directory that exists.
    pub fn recursive(&mut self, recursive: bool) -> &mut Self {
        self.recursive = recursive;
        self
    }

    /// Creates the directory.
    ///
    /// If the future is dropped, the change may still be made.
    pub async fn create(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let mut builder = sys::file::dir_builder(self.mode);
        builder.recursive(self.recursive);
        change(path.as_ref(), move |path| builder.create(path)).await
    }
}

impl Default for DirBuilder {
    fn default() -> Self {
        Self::new()
    }
}
