//! Turning a signal into a wake-up.
//!
//! A handler only counts deliveries. A listener remembers the count that it last saw, so every
//! listener hears every signal, and deliveries that come faster than it looks are merged.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Poll, Waker};

use slab::Slab;

use super::fork::{PerProcess, Process};
use super::sync::Mutex;

#[cfg(unix)]
pub(crate) mod doorbell;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub(crate) mod handler;

/// One more than the highest signal number of any system.
const SIGNALS: usize = 129;

static DELIVERIES: [AtomicUsize; SIGNALS] = [const { AtomicUsize::new(0) }; SIGNALS];
static LISTENERS: PerProcess<Mutex<Slab<Entry>>> = PerProcess::new(Mutex::default);

struct Entry {
    signal: c_int,
    seen: usize,
    waker: Option<Waker>,
}

fn deliveries(signal: c_int) -> &'static AtomicUsize {
    &DELIVERIES[signal as usize]
}

/// Wakes every listener that has a signal to hear.
fn wake_listeners() {
    let due = |(_, entry): (usize, &mut Entry)| {
        entry.waker.take_if(|_| entry.seen != deliveries(entry.signal).load(SeqCst))
    };
    let wakers: Vec<_> = LISTENERS.get().lock().iter_mut().filter_map(due).collect();
    wakers.into_iter().for_each(Waker::wake);
}

/// Hears the deliveries of one signal that come after it was made.
#[derive(Debug)]
pub(crate) struct Listener {
    key: usize,
    process: Process,
}

impl Listener {
    pub(crate) fn new(signal: c_int) -> io::Result<Self> {
        handler::check(signal)?;
        // Read first, so that no signal is both caught and unheard.
        let entry = Entry { signal, seen: deliveries(signal).load(SeqCst), waker: None };
        handler::catch(signal)?;
        Ok(Self { key: LISTENERS.get().lock().insert(entry), process: Process::current() })
    }

    /// Ready if the signal has come since the last time. On Unix, `waker` is woken only when
    /// somebody answers the doorbell, so the caller must watch that too.
    pub(crate) fn poll(&mut self, waker: &Waker) -> Poll<io::Result<()>> {
        if !self.process.is_current() {
            return Poll::Ready(Err(io::Error::other(
                "this signal listener belongs to the parent process: make a new one after `fork`",
            )));
        }
        let mut waker = Some(waker.clone());
        let mut listeners = LISTENERS.get().lock();
        let entry = &mut listeners[self.key];
        let count = deliveries(entry.signal).load(SeqCst);
        if std::mem::replace(&mut entry.seen, count) != count {
            return Poll::Ready(Ok(()));
        }
        // The old waker is dropped after the lock.
        std::mem::swap(&mut entry.waker, &mut waker);
        Poll::Pending
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.process.is_current() {
            let entry = LISTENERS.get().lock().remove(self.key);
            drop(entry);
        }
    }
}
