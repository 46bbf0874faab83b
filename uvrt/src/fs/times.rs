//! Setting the times of files.

use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use super::change;
use crate::sys::file::{self as sys, Links};

/// New times for a file. One that is not set here stays as it is.
#[derive(Clone, Debug, Default)]
#[must_use = "times change nothing until they are given to `set_times`"]
pub struct FileTimes {
    /// Holds the two below as well, but will not give them back.
    pub(super) std: fs::FileTimes,
    accessed: Option<SystemTime>,
    modified: Option<SystemTime>,
}

impl FileTimes {
    /// Times that change nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets when the file was last read.
    pub fn set_accessed(self, t: SystemTime) -> Self {
        Self { std: self.std.set_accessed(t), accessed: Some(t), ..self }
    }

    /// Sets when the file was last written.
    pub fn set_modified(self, t: SystemTime) -> Self {
        Self { std: self.std.set_modified(t), modified: Some(t), ..self }
    }
}

#[cfg(any(windows, target_vendor = "apple"))]
mod birth {
    #[cfg(target_vendor = "apple")]
    use std::os::darwin::fs::FileTimesExt;
    #[cfg(windows)]
    use std::os::windows::fs::FileTimesExt;

    impl super::FileTimes {
        /// Sets when the file was created. Only [`File::set_times`](crate::fs::File::set_times)
        /// applies this.
        pub fn set_created(self, t: std::time::SystemTime) -> Self {
            Self { std: self.std.set_created(t), ..self }
        }
    }
}

/// Sets when what `path` leads to was last read and written.
///
/// If the future is dropped, the change may still be made.
pub async fn set_times(path: impl AsRef<Path>, times: FileTimes) -> io::Result<()> {
    let set =
        move |path: &Path| sys::set_times(path, times.accessed, times.modified, Links::Follow);
    change(path.as_ref(), move |path| set(&path)).await
}

/// Like [`set_times`], but changes a symbolic link itself.
///
/// If the future is dropped, the change may still be made.
pub async fn set_symlink_times(path: impl AsRef<Path>, times: FileTimes) -> io::Result<()> {
    let set = move |path: &Path| sys::set_times(path, times.accessed, times.modified, Links::Keep);
    change(path.as_ref(), move |path| set(&path)).await
}
