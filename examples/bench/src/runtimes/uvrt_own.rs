//! uvrt's side of the shared workloads, where tokio has no API of the same name.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use uvrt::Remote;
use uvrt::fs::{self, File};
use uvrt::net::{TcpStream, UnixStream};

pub struct Positional(File);

impl Positional {
    pub fn new(file: std::fs::File) -> Self {
        Self(file.into())
    }

    pub async fn read_at(&self, mut buffer: Vec<u8>, offset: u64) -> Result<Vec<u8>> {
        self.0.read_exact_at(&mut buffer, offset).await?;
        Ok(buffer)
    }
}

pub struct Watcher(fs::Watcher);

impl Watcher {
    pub async fn new(dir: &Path) -> Result<Self> {
        Ok(Self(fs::watch(dir).await?))
    }

    pub async fn next_path(&mut self) -> Result<PathBuf> {
        Ok(self.0.next_event().await?.context("the watch ended")?.path)
    }
}

pub async fn send_fds(stream: &UnixStream, fds: &[BorrowedFd<'_>]) -> Result<usize> {
    Ok(stream.send_with_fds(b"x", fds).await?)
}

pub async fn receive_fds(stream: &UnixStream, fds: &mut Vec<OwnedFd>) -> Result<usize> {
    Ok(stream.recv_with_fds(&mut [0], fds).await?)
}

pub async fn send_file(stream: &mut TcpStream, path: &Path, length: u64) -> Result<()> {
    ensure!(stream.send_file(File::open(path).await?, 0, length).await? == length, "a short send");
    Ok(())
}
