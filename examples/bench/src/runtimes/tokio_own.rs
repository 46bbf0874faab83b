//! What uvrt has built in and tokio does not, as tokio's documentation suggests building it.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use tokio::io::{BufReader, Interest, unix::AsyncFd};
use tokio::net::{TcpStream, UnixStream};
pub use tokio::runtime::Handle as Remote;

const CONTROL_SIZE: usize = rustix::cmsg_space!(ScmRights(253));

pub struct Positional(Arc<std::fs::File>);

impl Positional {
    pub fn new(file: std::fs::File) -> Self {
        Self(Arc::new(file))
    }

    pub async fn read_at(&self, mut buffer: Vec<u8>, offset: u64) -> Result<Vec<u8>> {
        let file = self.0.clone();
        let read = move || file.read_exact_at(&mut buffer, offset).map(|()| buffer);
        Ok(tokio::task::spawn_blocking(read).await??)
    }
}

pub struct Watcher {
    inotify: AsyncFd<OwnedFd>,
    dir: PathBuf,
    changed: VecDeque<PathBuf>,
}

impl Watcher {
    #[allow(deprecated, reason = "tokio's other constructor is unsafe, and costs the same")]
    pub async fn new(dir: &Path) -> Result<Self> {
        let inotify = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
        inotify::add_watch(&inotify, dir, WatchFlags::MODIFY)?;
        Ok(Self { inotify: AsyncFd::new(inotify)?, dir: dir.into(), changed: VecDeque::new() })
    }

    pub async fn next_path(&mut self) -> Result<PathBuf> {
        loop {
            if let Some(path) = self.changed.pop_front() {
                return Ok(path);
            }
            let read = |inotify: &OwnedFd| {
                let mut space = [MaybeUninit::uninit(); 16 << 10];
                let mut events = inotify::Reader::new(inotify, &mut space);
                loop {
                    let name = events
                        .next()?
                        .file_name()
                        .map(|name| self.dir.join(OsStr::from_bytes(name.to_bytes())));
                    self.changed.extend(name);
                    if events.is_buffer_empty() {
                        return Ok(());
                    }
                }
            };
            self.inotify.async_io(Interest::READABLE, read).await?;
        }
    }
}

pub async fn send_fds(stream: &UnixStream, fds: &[BorrowedFd<'_>]) -> Result<usize> {
    let send = || {
        let mut space = [MaybeUninit::uninit(); CONTROL_SIZE];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(fds));
        Ok(sendmsg(stream, &[IoSlice::new(b"x")], &mut control, SendFlags::NOSIGNAL)?)
    };
    Ok(stream.async_io(Interest::WRITABLE, send).await?)
}

pub async fn receive_fds(stream: &UnixStream, fds: &mut Vec<OwnedFd>) -> Result<usize> {
    let receive = || {
        let mut space = [MaybeUninit::uninit(); CONTROL_SIZE];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let message = recvmsg(
            stream,
            &mut [IoSliceMut::new(&mut [0])],
            &mut control,
            RecvFlags::CMSG_CLOEXEC,
        )?;
        for part in control.drain() {
            if let RecvAncillaryMessage::ScmRights(received) = part {
                fds.extend(received);
            }
        }
        io::Result::Ok(message.bytes)
    };
    Ok(stream.async_io(Interest::READABLE, receive).await?)
}

pub async fn send_file(stream: &mut TcpStream, path: &Path, length: u64) -> Result<()> {
    let file = tokio::fs::File::open(path).await?;
    let mut file = BufReader::with_capacity((length as usize).min(256 << 10), file);
    ensure!(tokio::io::copy_buf(&mut file, stream).await? == length, "a short send");
    Ok(())
}
