//! Files and directories with names that nobody else has.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{fs, io, process};

use super::{File, change};
use crate::sys;

/// Creates a directory whose path is `prefix` followed by random characters, and returns that path.
///
/// On Unix only its owner may enter it. Removing it is up to the caller. Fails if the directory
/// that `prefix` lies in is missing.
///
/// Dropping the future leaves nothing behind.
pub async fn create_temp_dir(prefix: impl AsRef<Path>) -> io::Result<PathBuf> {
    let create = |prefix: PathBuf| {
        let path = random_name(prefix);
        sys::file::dir_builder(0o700).create(&path)?;
        Ok(Unclaimed { path: Some(path), remove: fs::remove_dir })
    };
    change(prefix.as_ref(), create).await.map(Unclaimed::claim)
}

/// Like [`create_temp_dir`], for a file, which is open for reading and writing.
///
/// Dropping the future leaves nothing behind.
pub async fn create_temp_file(prefix: impl AsRef<Path>) -> io::Result<(File, PathBuf)> {
    let create = |prefix: PathBuf| {
        let path = random_name(prefix);
        let file = File::from_std(sys::file::create_private_file(&path)?);
        Ok((file, Unclaimed { path: Some(path), remove: fs::remove_file }))
    };
    change(prefix.as_ref(), create).await.map(|(file, name)| (file, name.claim()))
}

/// With 64 bits that cannot be guessed, a clash is not worth a second try.
#[inline]
fn random_name(prefix: PathBuf) -> PathBuf {
    // A forked child inherits the hasher's keys, but not the id.
    let random = RandomState::new().hash_one(process::id());
    let mut name = prefix.into_os_string();
    name.push(format!("{random:016x}"));
    name.into()
}

/// Removes what it names, unless the caller gets to learn the name.
struct Unclaimed {
    path: Option<PathBuf>,
    remove: fn(PathBuf) -> io::Result<()>,
}

impl Unclaimed {
    fn claim(mut self) -> PathBuf {
        self.path.take().unwrap_or_default()
    }
}

impl Drop for Unclaimed {
    fn drop(&mut self) {
        // Nobody is left to hear of a failure.
        let _ = self.path.take().map(self.remove);
    }
}
