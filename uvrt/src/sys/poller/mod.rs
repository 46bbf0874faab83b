//! The level-triggered poller. `polling` owns it everywhere; only the wait differs by system.
#![allow(unsafe_code)]

#[cfg_attr(all(test, loom), path = "../../models/wait.rs")]
#[cfg_attr(all(target_os = "linux", not(uvrt_portable), not(all(test, loom))), path = "tuned.rs")]
#[cfg_attr(any(not(target_os = "linux"), uvrt_portable), path = "portable.rs")]
mod wait;

use std::io;
use std::time::Instant;

use polling::PollMode;

use super::fork::Process;
use super::os::{self, RawDescriptor};
pub(crate) use wait::Events;

/// The most events that one wait fetches.
const BATCH: usize = 1024;

/// A direction of traffic on a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Read,
    Write,
}

impl Side {
    pub(crate) const BOTH: [Side; 2] = [Side::Read, Side::Write];
}

/// Yes or no for each [`Side`], indexed by it.
pub(crate) type Sides = [bool; 2];

pub(crate) const NEITHER: Sides = [false; 2];

/// What the kernel reported of one descriptor. A hang-up or an error makes both sides ready.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Event {
    pub(crate) key: usize,
    pub(crate) ready: Sides,
    pub(crate) conditions: Conditions,
}

/// Why a descriptor is ready, beyond data and room. Only Linux and Windows tell.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Conditions {
    pub(crate) priority: bool,
    pub(crate) hang_up: bool,
    pub(crate) error: bool,
}

/// How long a wait may last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timeout {
    Zero,
    Until(Instant),
    Never,
}

#[derive(Debug)]
pub(crate) struct Poller {
    poller: polling::Poller,
    wait: wait::Wait,
    process: Process,
}

impl Poller {
    pub(crate) fn new() -> io::Result<Self> {
        let poller = polling::Poller::new()?;
        Ok(Self { wait: wait::Wait::new(&poller)?, poller, process: Process::current() })
    }

    #[inline]
    fn check_process(&self) -> io::Result<()> {
        if self.process.is_current() {
            return Ok(());
        }
        Err(io::Error::other("this loop was inherited through fork; make a new one in the child"))
    }

    /// Registers, changes or deregisters `raw`, whichever turns `old` into `new`.
    ///
    /// # Safety
    ///
    /// `raw` must stay open until its interest is none again, or the poller is gone.
    pub(crate) unsafe fn set_interest(
        &self,
        raw: RawDescriptor,
        key: usize,
        old: Sides,
        new: Sides,
    ) -> io::Result<()> {
        self.check_process()?;
        // SAFETY: the caller keeps `raw` open.
        let descriptor = unsafe { os::borrow(raw) };
        let interest = polling::Event::new(key, new[0], new[1]);
        match (old, new) {
            (_, NEITHER) => self.poller.delete(descriptor),
            (NEITHER, _) => {
                // SAFETY: the caller deregisters `raw` before it closes.
                let added = unsafe { self.poller.add_with_mode(raw, interest, PollMode::Level) };
                added.inspect_err(|error| {
                    if error.kind() != io::ErrorKind::AlreadyExists {
                        // kqueue remembers a source that it refused. Elsewhere this just fails.
                        let _ = self.poller.delete(descriptor);
                    }
                })
            }
            _ => self.poller.modify_with_mode(descriptor, interest, PollMode::Level),
        }
    }

    /// Replaces `events` with what is ready. May return early with none.
    // Always inlined, down to the system call: each return after one is mispredicted.
    #[inline(always)]
    pub(crate) fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()> {
        self.check_process()?;
        self.wait.wait(&self.poller, events, timeout)
    }

    /// Ends the current wait, or else the next.
    pub(crate) fn notify(&self) {
        if self.process.is_current() {
            self.wait.notify(&self.poller);
        }
    }
}

#[cfg(unix)]
impl std::os::fd::AsFd for Poller {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.poller.as_fd()
    }
}

impl Poller {
    /// Lets go of a poller. `polling` edits the kernel's set when dropped, and in a forked child
    /// that set is the parent's, so there it is leaked.
    pub(crate) fn release(self: std::sync::Arc<Self>) {
        if !self.process.is_current() {
            std::mem::forget(self);
        }
    }
}
