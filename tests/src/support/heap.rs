//! An allocator that counts, for tests of leaks and of bounds on memory.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The system's allocator, with a count of the bytes in use by the whole process.
#[derive(Default)]
pub struct Heap {
    used: AtomicUsize,
    peak: AtomicUsize,
}

impl Heap {
    /// For a `#[global_allocator]`.
    pub const fn new() -> Self {
        Self { used: AtomicUsize::new(0), peak: AtomicUsize::new(0) }
    }

    /// The bytes in use now.
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// The most that was in use while `body` ran, beyond what was before.
    pub fn peak_during(&self, body: impl FnOnce()) -> usize {
        let before = self.used();
        self.peak.store(before, Relaxed);
        body();
        self.peak.load(Relaxed) - before
    }
}

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.peak.fetch_max(self.used.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.used.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}
