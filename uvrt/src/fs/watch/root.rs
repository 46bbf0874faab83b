//! The watched path. Everything below it goes by its path from there, and itself by the empty one.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{Report, WatchEvent, WatchKind};

#[derive(Clone)]
pub(super) struct Root {
    given: PathBuf,
    /// Stays right if the process changes its directory.
    absolute: PathBuf,
    pub(super) recursive: bool,
}

pub(super) fn itself() -> &'static Path {
    Path::new("")
}

impl Root {
    pub(super) fn new(path: &Path, recursive: bool) -> io::Result<Self> {
        let absolute = std::path::absolute(path).map_err(|error| explain(path, &error))?;
        Ok(Self { given: path.to_owned(), absolute, recursive })
    }

    /// The path to give the system.
    #[inline]
    pub(super) fn locate(&self, below: &Path) -> PathBuf {
        join(&self.absolute, below)
    }

    #[inline]
    pub(super) fn event(&self, kind: WatchKind, below: &Path) -> Report {
        Ok(WatchEvent { kind, path: join(&self.given, below) })
    }

    #[inline]
    pub(super) fn error(&self, below: &Path, error: &io::Error) -> io::Error {
        explain(&join(&self.given, below), error)
    }

    /// The entries of a directory, with links not followed. A file has none.
    #[inline]
    pub(super) fn list(&self, below: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let mut found = Vec::new();
        for entry in unless_gone(fs::read_dir(self.locate(below)))?.into_iter().flatten() {
            let Some(entry) = unless_gone(entry)? else { break };
            let metadata = unless_gone(entry.metadata())?;
            found.extend(metadata.map(|metadata| (below.join(entry.file_name()), metadata)));
        }
        Ok(found)
    }
}

/// Anything may vanish while it is being looked at, and that is no error.
pub(super) fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// `Path::join` would end a file's name with a slash.
#[inline]
fn join(base: &Path, below: &Path) -> PathBuf {
    if below == itself() { base.to_owned() } else { base.join(below) }
}

fn explain(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot watch {path:?}: {error}"))
}
