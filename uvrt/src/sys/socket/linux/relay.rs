//! `sendfile` in two halves, so that the half which may wait for a disk can run on another thread.
//!
//! As inside `sendfile` itself, the file's pages are spliced through a pipe and never copied.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::{mem, ptr};

use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, splice};
use socket2::Socket;

/// Larger pipes mean fewer trips to the pool, but count against a quota of the user's.
const PIPE_SIZE: usize = 256 * 1024;

/// Holds a part of a file on its way to a socket.
pub(crate) struct Relay {
    file: File,
    reader: PipeReader,
    writer: PipeWriter,
    held: usize,
}

impl Relay {
    #[inline]
    pub(crate) fn new(file: File) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        // A user who is over the quota keeps a small pipe, which is only slower.
        let _ = fcntl_setpipe_size(&writer, PIPE_SIZE);
        Ok(Self { file, reader, writer, held: 0 })
    }

    pub(crate) fn held(&self) -> usize {
        self.held
    }

    /// Takes up to `limit` bytes from `offset`, and none at the end of the file. It must be empty.
    #[inline]
    pub(crate) fn fill(&mut self, mut offset: u64, limit: u64) -> io::Result<()> {
        let limit = limit.min(PIPE_SIZE as u64) as usize;
        self.held = rustix::io::retry_on_intr(|| {
            splice(&self.file, Some(&mut offset), &self.writer, None, limit, SpliceFlags::empty())
        })?;
        Ok(())
    }

    #[inline]
    pub(crate) fn drain(&mut self, socket: &Socket) -> io::Result<()> {
        let _quiet = NoSigpipe::begin();
        self.held -= splice(&self.reader, None, socket, None, self.held, SpliceFlags::NONBLOCK)?;
        Ok(())
    }
}

/// Discards any `SIGPIPE` that this thread raises meanwhile: `splice` has no `MSG_NOSIGNAL`.
struct NoSigpipe {
    sigpipe: libc::sigset_t,
}

impl NoSigpipe {
    /// `None` if the thread blocks the signal already, and so has its own plans for it.
    fn begin() -> Option<Self> {
        // SAFETY: all zeros is the empty set on Linux, and the calls touch only these two sets.
        unsafe {
            let (mut sigpipe, mut before) = (mem::zeroed(), mem::zeroed());
            libc::sigaddset(&mut sigpipe, libc::SIGPIPE);
            libc::pthread_sigmask(libc::SIG_BLOCK, &sigpipe, &mut before);
            (libc::sigismember(&before, libc::SIGPIPE) == 0).then(|| Self { sigpipe })
        }
    }
}

impl Drop for NoSigpipe {
    fn drop(&mut self) {
        // SAFETY: all zeros is a valid time, and the calls only read what they are given.
        unsafe {
            libc::sigtimedwait(&self.sigpipe, ptr::null_mut(), &mem::zeroed());
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &self.sigpipe, ptr::null_mut());
        }
    }
}
