//! Files and directories.
//!
//! A file system can take any time to answer, so its calls run on the thread pool, and their
//! results arrive in the poll phase. Each function here is one trip to the pool, which makes
//! [`read`] and [`write()`] the quickest way to handle a whole file.
//!
//! ```
//! # #[uvrt::main] async fn main() -> std::io::Result<()> {
//! use uvrt::fs;
//!
//! let dir = fs::create_temp_dir(std::env::temp_dir().join("notes-")).await?;
//! fs::write(dir.join("today"), "water the plants").await?;
//! assert_eq!(fs::read_to_string(dir.join("today")).await?, "water the plants");
//! fs::remove_dir_all(dir).await
//! # }
//! ```
//!
//! # Errors
//!
//! Errors are the system's, as [`std::fs`] reports them. A call also fails if the pool has no
//! thread and cannot start one.
//!
//! # Cancel safety
//!
//! A call that has begun cannot be interrupted. If it changes something and its future is dropped
//! after the first poll, it still runs to its end, and the loop's teardown waits for it. If it only
//! looks, its result is thrown away and nothing waits for it. [`File`] says what holds for an open
//! file.

mod copy;
mod dir;
mod file;
mod open_options;
mod paths;
mod temp;
mod times;
mod watch;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::io;
use std::path::{Path, PathBuf};

pub use copy::{copy, copy_new, reflink};
pub use dir::{DirBuilder, DirEntry, ReadDir, read_dir, read_dir_sorted};
pub use file::File;
pub use open_options::OpenOptions;
pub use paths::*;
pub use platform::*;
pub use temp::{create_temp_dir, create_temp_file};
pub use times::{FileTimes, set_symlink_times, set_times};
pub use watch::{WatchEvent, WatchKind, WatchOptions, Watcher, watch, watch_by_polling};

use crate::task::blocking::{self, Class};

/// Runs a call that only looks at `path`.
fn inspect<T, F>(path: &Path, call: F) -> impl Future<Output = io::Result<T>> + use<T, F>
where
    T: Send + 'static,
    F: FnOnce(PathBuf) -> io::Result<T> + Send + 'static,
{
    let path = path.to_owned();
    blocking::run(Class::Expendable, move || call(path))
}

/// Runs a call that changes what is at `path`.
fn change<T, F>(path: &Path, call: F) -> impl Future<Output = io::Result<T>> + use<T, F>
where
    T: Send + 'static,
    F: FnOnce(PathBuf) -> io::Result<T> + Send + 'static,
{
    let path = path.to_owned();
    blocking::run(Class::Awaited, move || call(path))
}
