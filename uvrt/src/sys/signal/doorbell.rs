//! The pipe by which a signal handler, which may take no lock, gets listeners woken.
//!
//! Everybody who waits for a signal watches the pipe, and whoever empties it wakes the others. So
//! no wait depends on another thread. The pipe holds one byte at most, and a write cannot fail.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use std::sync::{Arc, OnceLock};
use std::task::{Poll, Wake, Waker};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

use super::{Listener, wake_listeners};
use crate::sys::fork::PerProcess;
use crate::sys::os;

static PIPE: PerProcess<OnceLock<Pipe>> = PerProcess::new(OnceLock::new);
// What the handler needs, in a form that it can read.
static WRITER: AtomicI32 = AtomicI32::new(-1);
static OWNER: AtomicU32 = AtomicU32::new(0);
static RUNG: AtomicBool = AtomicBool::new(false);

#[derive(Debug)]
struct Pipe {
    reader: PipeReader,
    writer: PipeWriter,
}

impl Pipe {
    fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        os::set_nonblocking(&reader)?;
        os::set_nonblocking(&writer)?;
        Ok(Self { reader, writer })
    }

    fn take_byte(&self) -> bool {
        (&self.reader).read(&mut [0]).is_ok()
    }
}

impl Wake for Pipe {
    fn wake(self: Arc<Self>) {
        // A full pipe wakes its reader just as well.
        let _ = (&self.writer).write(&[0]);
    }
}

/// The end that is readable while the bell has been rung and not answered.
pub(crate) fn open() -> io::Result<&'static PipeReader> {
    if let Some(pipe) = PIPE.get().get() {
        return Ok(&pipe.reader);
    }
    let fresh = Pipe::new()?;
    let pipe = PIPE.get().get_or_init(|| {
        RUNG.store(false, SeqCst);
        WRITER.store(fresh.writer.as_raw_fd(), SeqCst);
        OWNER.store(std::process::id(), SeqCst);
        fresh
    });
    Ok(&pipe.reader)
}

/// Async-signal-safe, and leaves `errno` alone. Does nothing to a pipe that a `fork` handed down.
pub(super) fn ring() {
    if OWNER.load(SeqCst) == std::process::id() && !RUNG.swap(true, SeqCst) {
        // SAFETY: the pipe of this process is never closed.
        let writer = unsafe { os::borrow(WRITER.load(SeqCst)) };
        let _ = rustix::io::write(writer, &[0]);
    }
}

/// Empties the pipe and wakes the listeners, if the bell has rung.
pub(crate) fn answer() {
    if RUNG.load(SeqCst) && PIPE.get().get().is_some_and(Pipe::take_byte) {
        RUNG.store(false, SeqCst);
        wake_listeners();
    }
}

/// A listener for a plain thread. It hears its signal even if every loop is stuck.
#[derive(Debug)]
pub(crate) struct BlockingListener {
    listener: Listener,
    /// Written to when somebody else has answered the bell.
    nudge: Arc<Pipe>,
}

impl BlockingListener {
    pub(crate) fn new(signal: c_int) -> io::Result<Self> {
        Ok(Self { nudge: Arc::new(Pipe::new()?), listener: Listener::new(signal)? })
    }

    /// Blocks until the signal comes or `limit` has passed, and says whether it came.
    pub(crate) fn wait(&mut self, limit: Option<Duration>) -> io::Result<bool> {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        let waker = Waker::from(self.nudge.clone());
        loop {
            if let Poll::Ready(heard) = self.listener.poll(&waker) {
                return heard.map(|()| true);
            }
            let left = deadline.map(|end| end.saturating_duration_since(Instant::now()));
            let left = left.and_then(|left| Timespec::try_from(left).ok());
            let mut pipes =
                [open()?, &self.nudge.reader].map(|pipe| PollFd::new(pipe, PollFlags::IN));
            match rustix::event::poll(&mut pipes, left.as_ref()) {
                Ok(0) => return Ok(false),
                Ok(_) | Err(rustix::io::Errno::INTR) => answer(),
                Err(error) => return Err(error.into()),
            }
            self.nudge.take_byte();
        }
    }
}
