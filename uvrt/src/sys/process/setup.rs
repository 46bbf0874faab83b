//! What a child does between `fork` and `exec` for the options that `std` lacks.
//!
//! `std` reports a failed `exec` through a pipe of its own, at whatever number is free. A slot that
//! overwrote that pipe would turn the failure into a success. So the parent fills the free slots
//! first, and the child backs out if another thread has meanwhile vacated one for the pipe to take.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Arc;

use rustix::io::{Errno, fcntl_dupfd_cloexec};

use crate::sys::signal::handler;
use crate::sys::sync::{Mutex, MutexGuard};

/// The child's word for "try again": a number that no system call fails with.
const SLOT_CHANGED: i32 = i32::MAX;
const FIRST_SLOT: RawFd = 3;

#[derive(Debug, Default)]
pub(crate) struct Options {
    pub(crate) new_session: bool,
    pub(crate) default_signals: bool,
    slots: Vec<Slot>,
}

#[derive(Debug)]
struct Slot {
    number: RawFd,
    source: OwnedFd,
    /// What the parent last saw at `number`.
    occupant: Option<Identity>,
    /// In the child, a copy of `source` that no slot overwrites.
    staged: RawFd,
}

type Identity = (libc::dev_t, libc::ino_t);

/// A command's options. Having any costs it `posix_spawn`.
#[derive(Debug)]
pub(crate) struct Setup(Arc<Mutex<Options>>);

impl Setup {
    #[inline]
    pub(crate) fn attach(command: &mut Command) -> Self {
        let options = Arc::new(Mutex::new(Options::default()));
        let in_child = options.clone();
        // SAFETY: `apply` allocates nothing and makes only async-signal-safe calls. The lock is
        // free at the fork, since only the command's owner takes it, and never across a spawn.
        unsafe { command.pre_exec(move || in_child.lock().apply()) };
        Self(options)
    }

    pub(crate) fn options(&mut self) -> MutexGuard<'_, Options> {
        self.0.lock()
    }

    #[inline]
    pub(crate) fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        loop {
            let _placeholders = self.options().reserve_slots()?;
            let spawned = command.spawn();
            // A spawn through `std` alone reserves nothing, and cannot try again.
            self.options().slots.iter_mut().for_each(|slot| slot.occupant = None);
            match spawned {
                Err(error) if error.raw_os_error() == Some(SLOT_CHANGED) => {}
                result => return result,
            }
        }
    }
}

impl Options {
    #[inline]
    pub(crate) fn set_slot(&mut self, number: RawFd, source: OwnedFd) {
        self.slots.retain(|slot| slot.number != number);
        self.slots.push(Slot { number, source, occupant: None, staged: -1 });
    }

    #[inline]
    fn reserve_slots(&mut self) -> io::Result<Vec<OwnedFd>> {
        self.slots.iter_mut().map(Slot::reserve).collect()
    }

    #[inline]
    fn apply(&mut self) -> io::Result<()> {
        if self.slots.iter().any(Slot::has_new_occupant) {
            return Err(io::Error::from_raw_os_error(SLOT_CHANGED));
        }
        self.fill_slots()?;
        if self.new_session {
            rustix::process::setsid()?;
        }
        if self.default_signals {
            handler::restore_defaults()?;
        }
        Ok(())
    }

    /// In two steps, because one slot's number may be another's source.
    #[inline]
    fn fill_slots(&mut self) -> io::Result<()> {
        for index in 0..self.slots.len() {
            let source = &self.slots[index].source;
            let mut copy = source.as_raw_fd();
            while self.slots.iter().any(|slot| slot.number == copy) {
                // Every copy is left for `exec` to close.
                copy = fcntl_dupfd_cloexec(source, FIRST_SLOT)?.into_raw_fd();
            }
            self.slots[index].staged = copy;
        }
        for slot in &self.slots {
            // SAFETY: this is the child, which uses nothing at that number before it execs.
            if unsafe { libc::dup2(slot.staged, slot.number) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    }
}

impl Slot {
    /// Returns a descriptor that takes this slot's number if that is free.
    #[inline]
    fn reserve(&mut self) -> io::Result<OwnedFd> {
        // By the time that the slots are filled, the child's standard streams have been replaced.
        if self.source.as_raw_fd() < FIRST_SLOT {
            self.source = fcntl_dupfd_cloexec(&self.source, FIRST_SLOT)?;
        }
        let placeholder = if self.number < 0 {
            Err(Errno::BADF)
        } else {
            fcntl_dupfd_cloexec(&self.source, self.number)
        };
        let placeholder = placeholder.map_err(|error| {
            io::Error::new(error.kind(), format!("descriptor {}: {error}", self.number))
        })?;
        self.occupant = Some(identify(self.number).unwrap_or_default());
        Ok(placeholder)
    }

    fn has_new_occupant(&self) -> bool {
        self.occupant.zip(identify(self.number)).is_some_and(|(then, now)| then != now)
    }
}

/// `None` if `number` is not open.
fn identify(number: RawFd) -> Option<Identity> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: only writes to `status`, and takes any number.
    let is_open = unsafe { libc::fstat(number, status.as_mut_ptr()) } == 0;
    // SAFETY: the call that succeeded filled it.
    is_open.then(|| unsafe { status.assume_init() }).map(|status| (status.st_dev, status.st_ino))
}
