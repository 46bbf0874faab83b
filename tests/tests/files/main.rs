//! Files, the standard streams and terminals.
#![cfg(unix)]

mod cancel;
mod copy;
mod directories;
mod file;
mod model;
mod paths;
mod stdio;
#[cfg(target_os = "linux")]
mod system;
#[cfg(target_os = "linux")]
mod tty;

use std::io::{PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;

use futures_lite::future;
use tempfile::TempDir;
use uvrt::fs::File;
use uvrt_tests::support::eventually;

/// A directory on the build's file system. `/tmp` may be a tmpfs, which refuses cached reads.
fn scratch() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// A file that holds `contents`, open for reading and writing at its start.
fn file_with(contents: impl AsRef<[u8]>) -> (File, PathBuf, TempDir) {
    file_in(scratch(), contents)
}

fn file_in(dir: TempDir, contents: impl AsRef<[u8]>) -> (File, PathBuf, TempDir) {
    let path = dir.path().join("file");
    std::fs::write(&path, contents).unwrap();
    let file = std::fs::File::options().read(true).write(true).open(&path).unwrap();
    (file.into(), path, dir)
}

fn pipe() -> (PipeReader, PipeWriter) {
    std::io::pipe().unwrap()
}

fn adopt(descriptor: impl Into<OwnedFd>) -> File {
    descriptor.into().into()
}

/// Starts an operation that cannot finish in its first poll, and gives it up.
async fn cancel<T>(operation: impl Future<Output = T>) {
    assert!(future::poll_once(operation).await.is_none(), "it finished at once");
}

/// Bytes that do not repeat at any round distance.
fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index % 251) as u8).collect()
}

fn is_nonblocking(descriptor: impl AsFd) -> bool {
    rustix::fs::fcntl_getfl(descriptor).unwrap().contains(rustix::fs::OFlags::NONBLOCK)
}

fn closes_on_exec(descriptor: impl AsFd) -> bool {
    rustix::io::fcntl_getfd(descriptor).unwrap().contains(rustix::io::FdFlags::CLOEXEC)
}
