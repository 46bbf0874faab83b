//! Linux's queue of file events.

use std::ffi::{OsStr, OsString};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

const EVENTS: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::DELETE)
    .union(WatchFlags::DELETE_SELF)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::MOVE_SELF)
    .union(WatchFlags::MODIFY)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::EXCL_UNLINK);

/// One watched inode. Watching it again, by any name, gives the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WatchId(i32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// An entry was made, or moved in.
    Appeared,
    Modified,
    Deleted,
    MovedOut,
    /// The watched inode itself was moved.
    Moved,
    /// The watch is over: it was removed, or its inode deleted or unmounted.
    Ended,
    Overflow,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) watch: WatchId,
    pub(crate) change: Change,
    /// `None` for the watched inode itself.
    pub(crate) name: Option<OsString>,
    pub(crate) is_dir: bool,
}

/// Non-blocking and close-on-exec.
#[derive(Debug)]
pub(crate) struct Inotify(OwnedFd);

impl Inotify {
    pub(crate) fn new() -> io::Result<Self> {
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK);
        let limits = "too many watchers (fs.inotify.max_user_instances) or open files";
        queue.map(Self).map_err(|error| name_limit(error, Errno::MFILE, limits))
    }

    /// Watches whatever `path` leads to.
    #[inline]
    pub(crate) fn add(&self, path: &Path) -> io::Result<WatchId> {
        self.add_with(path, EVENTS)
    }

    /// Refuses a link or a file, either of which may have taken the directory's place.
    #[inline]
    pub(crate) fn add_directory(&self, path: &Path) -> io::Result<WatchId> {
        self.add_with(path, EVENTS | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW)
    }

    #[inline]
    fn add_with(&self, path: &Path, flags: WatchFlags) -> io::Result<WatchId> {
        let limit = "too many directories are watched (fs.inotify.max_user_watches)";
        let watch = inotify::add_watch(self, path, flags);
        watch.map(WatchId).map_err(|error| name_limit(error, Errno::NOSPC, limit))
    }

    pub(crate) fn remove(&self, watch: WatchId) {
        // Fails only if the kernel has ended the watch already.
        let _ = inotify::remove_watch(self, watch.0);
    }

    /// What one read gives.
    #[inline]
    pub(crate) fn read(&self) -> io::Result<Vec<Record>> {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut reader = inotify::Reader::new(self, &mut buffer);
        let mut records = Vec::new();
        loop {
            records.extend(record(&reader.next()?));
            if reader.is_buffer_empty() {
                return Ok(records);
            }
        }
    }
}

impl AsFd for Inotify {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// The system's own words for these limits mislead: one is "no space left on device".
fn name_limit(error: Errno, at_limit: Errno, message: &str) -> io::Error {
    if error == at_limit {
        io::Error::new(io::ErrorKind::QuotaExceeded, message)
    } else {
        error.into()
    }
}

#[inline]
fn record(event: &inotify::Event<'_>) -> Option<Record> {
    let changes = [
        (ReadFlags::CREATE | ReadFlags::MOVED_TO, Change::Appeared),
        (ReadFlags::MODIFY | ReadFlags::ATTRIB, Change::Modified),
        (ReadFlags::DELETE, Change::Deleted),
        (ReadFlags::MOVED_FROM, Change::MovedOut),
        (ReadFlags::MOVE_SELF, Change::Moved),
        (ReadFlags::IGNORED, Change::Ended),
        (ReadFlags::QUEUE_OVERFLOW, Change::Overflow),
    ];
    let (_, change) = changes.into_iter().find(|(flags, _)| event.events().intersects(*flags))?;
    Some(Record {
        watch: WatchId(event.wd()),
        change,
        name: event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()).to_owned()),
        is_dir: event.events().contains(ReadFlags::ISDIR),
    })
}
