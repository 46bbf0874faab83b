//! Watching files and directories for changes.

#[cfg_attr(target_os = "linux", path = "inotify.rs")]
#[cfg_attr(not(target_os = "linux"), path = "emulated.rs")]
mod native;
mod polling;
mod root;

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{fmt, io};

use futures_lite::{Stream, StreamExt, stream};

use root::Root;

/// Watches a file, or a directory's entries. [`WatchOptions`] can add its subdirectories.
///
/// Every change after the returned future completes is reported. Linux uses inotify, one instance
/// for each watcher; other systems look four times a second.
///
/// The watch is on the file, not on its name: once that is removed, renamed or replaced, the
/// watcher reports [`WatchKind::Removed`] and ends. (Linux counts a file as removed when its last
/// link is gone and nobody has it open.) Editors often save by replacing, so to follow a name,
/// watch its directory or use [`watch_by_polling`].
///
/// ```
/// use uvrt::fs::{self, WatchKind};
///
/// # uvrt::block_on(async {
/// # let dir = std::env::temp_dir().join(format!("uvrt-watch-{}", std::process::id()));
/// # std::fs::create_dir(&dir)?;
/// let mut watcher = fs::watch(&dir).await?;
/// std::fs::write(dir.join("new"), "")?;
/// let event = watcher.next_event().await?.unwrap();
/// assert_eq!((event.kind, event.path), (WatchKind::Created, dir.join("new")));
/// # std::fs::remove_dir_all(dir) }).unwrap();
/// ```
///
/// # Errors
///
/// If `path` is missing or cannot be read; `QuotaExceeded` at the system's limit on watches.
///
/// # Cancel safety
///
/// Dropping the future leaves nothing watched.
pub async fn watch(path: impl AsRef<Path>) -> io::Result<Watcher> {
    WatchOptions::new().watch(path).await
}

/// Like [`watch`], by comparing metadata every `interval`. It works on network file systems too.
///
/// The watch is on the name, which need not exist yet, and never ends. It looks only while it is
/// being awaited, and cannot see a change that leaves size and times as they were.
///
/// # Errors
///
/// If `path` is empty. A failure to look is given by the watcher, once, and it goes on looking.
///
/// # Cancel safety
///
/// Dropping the future leaves nothing watched.
pub async fn watch_by_polling(path: impl AsRef<Path>, interval: Duration) -> io::Result<Watcher> {
    WatchOptions::new().by_polling(interval).watch(path).await
}

/// How to watch.
#[derive(Clone, Debug, Default)]
pub struct WatchOptions {
    recursive: bool,
    interval: Option<Duration>,
}

impl WatchOptions {
    /// The options of [`watch`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Watches every directory below too, those that come later included. Links are not followed.
    ///
    /// All that a new directory holds is reported as created, some of it perhaps twice.
    pub fn recursive(&mut self, recursive: bool) -> &mut Self {
        self.recursive = recursive;
        self
    }

    /// Watches as [`watch_by_polling`] does. An interval under a millisecond counts as one.
    pub fn by_polling(&mut self, interval: Duration) -> &mut Self {
        self.interval = Some(interval.max(Duration::from_millis(1)));
        self
    }

    /// Starts watching `path`, with the errors and cancel safety of [`watch`] or
    /// [`watch_by_polling`].
    pub async fn watch(&self, path: impl AsRef<Path>) -> io::Result<Watcher> {
        let root = Root::new(path.as_ref(), self.recursive)?;
        match self.interval {
            Some(interval) => polling::start(root, interval).await.map(Watcher::new),
            None => native::start(root).await,
        }
    }
}

/// One change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WatchEvent {
    /// What happened.
    pub kind: WatchKind,
    /// To what: the watched path as it was given, or a path below that.
    pub path: PathBuf,
}

/// What happened to a path. A rename is a removal and a creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WatchKind {
    /// It was made or moved here, perhaps in place of another.
    Created,
    /// Its contents or attributes changed.
    Modified,
    /// It was deleted or moved away, with all that was below it.
    Removed,
    /// Changes came faster than they were taken, and some are lost: look at everything afresh.
    /// The watch goes on.
    Overflow,
}

type Report = io::Result<WatchEvent>;

/// A way to learn of changes.
trait Source: Send + Sync + Sized + 'static {
    /// Waits for reports, which may be none. Comes back with them unless the watch is over.
    fn advance(self) -> impl Future<Output = io::Result<Step<Self>>> + Send + Sync;
}

type Step<S> = (Vec<Report>, Option<S>);

/// The changes under a path, made by [`watch`] or [`watch_by_polling`]. It is also a stream.
///
/// Dropping it ends the watch.
#[must_use = "a watcher that is dropped reports nothing"]
pub struct Watcher {
    /// Owns the step in progress, so that no cancelled call can lose it.
    reports: Pin<Box<dyn Stream<Item = Report> + Send + Sync>>,
}

impl Watcher {
    fn new<S: Source>((first, source): Step<S>) -> Self {
        let later = stream::unfold(source, |source| async {
            Some(source?.advance().await.unwrap_or_else(|error| (vec![Err(error)], None)))
        });
        Self { reports: Box::pin(stream::iter(first).chain(later.flat_map(stream::iter)).fuse()) }
    }

    /// Waits for the next change. `None` means that the watch is over.
    ///
    /// # Errors
    ///
    /// If a directory cannot be read or watched; the error names it, and the rest is still watched.
    /// If there is no loop or thread to wait with, after which the watch is over.
    ///
    /// # Panics
    ///
    /// A watcher that polls needs a loop, as [`sleep`](crate::time::sleep) does.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no change.
    pub async fn next_event(&mut self) -> io::Result<Option<WatchEvent>> {
        self.next().await.transpose()
    }
}

impl Stream for Watcher {
    type Item = io::Result<WatchEvent>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.reports.as_mut().poll_next(cx)
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").finish_non_exhaustive()
    }
}
