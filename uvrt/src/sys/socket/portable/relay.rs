//! From a file to a socket through memory, so that reading can run on another thread.

use std::fs::File;
use std::io;

use socket2::Socket;

use crate::sys::socket::send;

const CHUNK: u64 = 256 * 1024;

/// Holds a part of a file on its way to a socket.
pub(crate) struct Relay {
    file: File,
    chunk: Vec<u8>,
    sent: usize,
}

impl Relay {
    pub(crate) fn new(file: File) -> io::Result<Self> {
        Ok(Self { file, chunk: Vec::new(), sent: 0 })
    }

    pub(crate) fn held(&self) -> usize {
        self.chunk.len() - self.sent
    }

    /// Takes up to `limit` bytes from `offset`, and none at the end of the file. It must be empty.
    pub(crate) fn fill(&mut self, offset: u64, limit: u64) -> io::Result<()> {
        self.chunk.resize(limit.min(CHUNK) as usize, 0);
        let read = || rustix::io::pread(&self.file, &mut self.chunk[..], offset);
        let count = rustix::io::retry_on_intr(read)?;
        self.chunk.truncate(count);
        self.sent = 0;
        Ok(())
    }

    pub(crate) fn drain(&mut self, socket: &Socket) -> io::Result<()> {
        self.sent += send(socket, &self.chunk[self.sent..])?;
        Ok(())
    }
}
