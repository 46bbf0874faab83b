//! Telling a process from the children that it forks.
//!
//! A child inherits descriptors that are still its parent's, and locks whose holders do not exist
//! in it. So what was made before a `fork` is never touched after it.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::Once;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// Makes all that exists the parent's.
pub(crate) extern "C" fn count_fork() {
    FORKS.fetch_add(1, Relaxed);
}

/// The process in which something was made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Process(u32);

impl Process {
    pub(crate) fn current() -> Self {
        static HOOK: Once = Once::new();
        // SAFETY: the hook is one atomic operation.
        HOOK.call_once(|| unsafe { super::os::after_fork(count_fork) });
        Self(FORKS.load(Relaxed))
    }

    #[inline]
    pub(crate) fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}

/// A lazy static that starts afresh in a forked child.
pub(crate) struct PerProcess<T> {
    value: AtomicPtr<(Process, T)>,
    make: fn() -> T,
    shared_like: PhantomData<T>,
}

impl<T: Send + Sync> PerProcess<T> {
    pub(crate) const fn new(make: fn() -> T) -> Self {
        Self { value: AtomicPtr::new(std::ptr::null_mut()), make, shared_like: PhantomData }
    }

    #[inline]
    pub(crate) fn get(&'static self) -> &'static T {
        loop {
            let seen = self.value.load(Acquire);
            // SAFETY: a published value is never freed.
            match unsafe { seen.as_ref() } {
                Some((process, value)) if process.is_current() => return value,
                _ => self.replace(seen),
            }
        }
    }

    /// Threads that race for the first use may each call `make`; one result is kept.
    #[cold]
    #[inline(never)]
    fn replace(&self, seen: *mut (Process, T)) {
        let fresh = Box::into_raw(Box::new((Process::current(), (self.make)())));
        if self.value.compare_exchange(seen, fresh, AcqRel, Acquire).is_err() {
            // SAFETY: it came from a box just now, and was not published.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}
