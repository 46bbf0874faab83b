//! An open file.
//!
//! Its jobs run in one [`Sequence`], so one that was cancelled ends before the next begins. The
//! kernel keeps the cursor, and is ahead of the user's by the bytes in the read-ahead; whatever
//! uses the cursor or changes the contents gives those back first.
//!
//! A job lets go of the file before its result is seen. So once every operation has been awaited,
//! the `File` is the only owner, and dropping it closes the descriptor there and then.

mod positional;
mod stream;

use std::fmt;
use std::fs::{self, Metadata, Permissions};
use std::future::poll_fn;
use std::io::{self, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::{FileTimes, OpenOptions, change, inspect};
use crate::io::blocking::{MAX_CHUNK, ReadAhead};
use crate::sys::file::{self as sys, CachedReads};
use crate::sys::sync::Mutex;
use crate::task::blocking::{self, Blocking, Class, Sequence};
use stream::InFlight;

/// An open file, to read, write and seek in.
///
/// A write is complete when the kernel has the bytes, and reports its own failure, so there is
/// nothing to flush. Each is a trip to the pool: put a `BufWriter` in front of many small ones. On
/// Linux, a read of bytes that are in the page cache needs no such trip.
///
/// ```
/// # #[uvrt::main] async fn main() -> std::io::Result<()> {
/// use uvrt::{fs, io::SeekFrom, prelude::*};
///
/// let (mut file, path) = fs::create_temp_file(std::env::temp_dir().join("greeting-")).await?;
/// file.write_all(b"hello, world").await?;
/// file.seek(SeekFrom::Start(7)).await?;
/// let mut word = String::new();
/// file.read_to_string(&mut word).await?;
/// assert_eq!(word, "world");
/// fs::remove_file(path).await
/// # }
/// ```
///
/// # Cancel safety
///
/// - A cancelled read loses no bytes and does not move the cursor.
/// - A cancelled write may still land, before any later operation. If the next write starts with
///   the same bytes, it is taken for a retry and they are not written twice; a read, a seek or
///   another change in between makes it a new write. `flush` waits for a cancelled write, and
///   reports its failure.
/// - A cancelled seek does not move the cursor, unless it was begun with tokio's `start_seek`.
///
/// # Closing
///
/// Dropping the file closes it at once, so its locks are free and it can be run as a program. If a
/// cancelled operation is still running, that closes it when it ends. On a network file system, or
/// for the last use of a large deleted file, closing can be slow and can fail: [`File::close`] does
/// it on the pool.
pub struct File {
    open: Arc<Open>,
    sequence: Arc<Sequence>,
    /// The same as `sequence` if the file is seekable. A pipe or a terminal can be written while a
    /// read waits.
    read_sequence: Arc<Sequence>,
    in_flight: Mutex<InFlight>,
    max_buf_size: usize,
}

/// The part that jobs share.
struct Open {
    file: fs::File,
    is_seekable: bool,
    cached: CachedReads,
    ahead: ReadAhead,
}

impl Open {
    /// The file, with the kernel's cursor where the user believes it to be.
    #[inline]
    fn rewound(&self) -> io::Result<&fs::File> {
        if self.is_seekable
            && let unread @ 1.. = self.ahead.discard()
        {
            (&self.file).seek_relative(-(unread as i64))?;
        }
        Ok(&self.file)
    }
}

impl File {
    /// Opens a file for reading.
    ///
    /// Dropping the future has no effect on the file system.
    pub async fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        inspect(path.as_ref(), |path| fs::File::open(path).map(Self::from_std)).await
    }

    /// Opens a file for writing, and empties it or creates it.
    ///
    /// If the future is dropped, the change may still be made.
    pub async fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        change(path.as_ref(), |path| fs::File::create(path).map(Self::from_std)).await
    }

    /// Creates a file for reading and writing. Fails if anything has its name.
    ///
    /// If the future is dropped, the change may still be made.
    pub async fn create_new<P: AsRef<Path>>(path: P) -> io::Result<Self> {
        change(path.as_ref(), |path| fs::File::create_new(path).map(Self::from_std)).await
    }

    /// The same as [`OpenOptions::new`].
    #[must_use]
    pub fn options() -> OpenOptions {
        OpenOptions::new()
    }

    /// Takes over an open file, and leaves its flags as they are.
    #[inline]
    pub fn from_std(std: fs::File) -> Self {
        let (is_seekable, cached) = (sys::is_seekable(&std), CachedReads::of(&std));
        let sequence = Arc::<Sequence>::default();
        Self {
            open: Arc::new(Open { file: std, is_seekable, cached, ahead: ReadAhead::default() }),
            read_sequence: if is_seekable { sequence.clone() } else { Arc::default() },
            sequence,
            in_flight: Mutex::default(),
            max_buf_size: MAX_CHUNK,
        }
    }

    /// Waits until the device has the file's contents and metadata.
    ///
    /// If the future is dropped, that may or may not happen.
    pub async fn sync_all(&self) -> io::Result<()> {
        self.change(fs::File::sync_all).await
    }

    /// Like [`Self::sync_all`], but skips metadata that reading the file back does not need.
    ///
    /// If the future is dropped, that may or may not happen.
    pub async fn sync_data(&self) -> io::Result<()> {
        self.change(fs::File::sync_data).await
    }

    /// Cuts the file to `size`, or extends it with zeros. The cursor stays where it is. Fails
    /// unless the file is open for writing.
    ///
    /// If the future is dropped, the change may still be made.
    pub async fn set_len(&self, size: u64) -> io::Result<()> {
        self.rearrange(move |file| file.set_len(size)).await
    }

    /// The file's type, size, times and permissions.
    ///
    /// Dropping the future has no effect.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        self.in_turn(Class::Expendable, |open| open.file.metadata()).await
    }

    /// A second handle to the same open file. The two share one cursor.
    ///
    /// Dropping the future has no effect.
    pub async fn try_clone(&self) -> io::Result<Self> {
        let mut clone = self.rearrange(|file| file.try_clone().map(Self::from_std)).await?;
        clone.max_buf_size = self.max_buf_size;
        Ok(clone)
    }

    /// Sets the file's permissions.
    ///
    /// If the future is dropped, the change may still be made.
    pub async fn set_permissions(&self, perm: Permissions) -> io::Result<()> {
        self.change(|file| file.set_permissions(perm)).await
    }

    /// Sets the file's times.
    ///
    /// If the future is dropped, the change may still be made.
    pub async fn set_times(&self, times: FileTimes) -> io::Result<()> {
        self.change(move |file| file.set_times(times.std)).await
    }

    /// Sets when the file was last written.
    ///
    /// If the future is dropped, the change may still be made.
    pub async fn set_modified(&self, time: SystemTime) -> io::Result<()> {
        self.set_times(FileTimes::new().set_modified(time)).await
    }

    /// Waits for cancelled operations to end, and gives up the file. If it cannot seek, bytes that
    /// a cancelled read has fetched are lost.
    ///
    /// Dropping the future drops the file.
    pub async fn into_std(mut self) -> fs::File {
        // A seek that fails leaves the cursor alone, and whoever began it has stopped listening.
        let _ = poll_fn(|cx| self.poll_promise(cx)).await;
        loop {
            self = match self.try_into_std() {
                Ok(file) => return file,
                Err(this) => this,
            };
            // These fail only if the pool has no thread, and so no job to wait for.
            let _ = Blocking::after(&self.read_sequence, Class::Expendable, || ()).await;
            let _ = Blocking::after(&self.sequence, Class::Expendable, || ()).await;
            if !self.open.is_seekable {
                self.open.ahead.discard();
            }
        }
    }

    /// Gives up the file now.
    ///
    /// # Errors
    ///
    /// Returns `self` if a cancelled operation is still running, or if a cancelled read has fetched
    /// bytes that cannot be put back.
    #[allow(clippy::result_large_err, reason = "the signature is tokio's")]
    #[inline]
    pub fn try_into_std(mut self) -> Result<fs::File, Self> {
        // A file that has just been read can seek back; if not, there is nothing better to do.
        let is_whole = |open: &mut Open| open.rewound().is_err() || !open.ahead.has_bytes();
        let is_seeking = self.in_flight.get_mut().promised_seek.is_some();
        if is_seeking || !Arc::get_mut(&mut self.open).is_some_and(is_whole) {
            return Err(self);
        }
        Ok(Arc::into_inner(self.open).expect("no job shares the file").file)
    }

    /// Closes the file on the pool, after any cancelled operation, and reports a failure. Some
    /// network file systems tell of a lost write only then.
    ///
    /// The file is closed whatever the result, and also if the future is dropped.
    pub async fn close(self) -> io::Result<()> {
        let file = self.into_std().await;
        blocking::run(Class::Awaited, || sys::close(file)).await
    }

    /// Sets the most that one trip to the pool reads or writes, and so how large the file's buffers
    /// can grow. The default is 2 MiB, and 0 counts as 1.
    pub fn set_max_buf_size(&mut self, max_buf_size: usize) {
        self.max_buf_size = max_buf_size.max(1);
    }

    /// See [`Self::set_max_buf_size`].
    pub fn max_buf_size(&self) -> usize {
        self.max_buf_size
    }

    async fn in_turn<T: Send + 'static>(
        &self,
        class: Class,
        call: impl FnOnce(&Open) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        self.in_flight.lock().seek = None;
        let open = self.open.clone();
        Blocking::after(&self.sequence, class, move || call(&open)).await?
    }

    /// Runs a call that changes neither the contents nor the cursor.
    pub(super) async fn change<T: Send + 'static>(
        &self,
        call: impl FnOnce(&fs::File) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        self.in_turn(Class::Awaited, |open| call(&open.file)).await
    }

    /// Runs a call after which what was read ahead or written before may be out of date.
    async fn rearrange<T: Send + 'static>(
        &self,
        call: impl FnOnce(&fs::File) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        self.in_flight.lock().writer.disown();
        self.in_turn(Class::Awaited, |open| call(open.rewound()?)).await
    }
}

impl From<fs::File> for File {
    #[inline]
    fn from(std: fs::File) -> Self {
        Self::from_std(std)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.open.file.fmt(f)
    }
}

sys::expose_file!(File, |this| &this.open.file);
