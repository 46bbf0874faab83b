//! The metadata in a task's allocation, and references to it.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::fmt;
use std::num::NonZeroU64;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
use std::task::Waker;

use super::{LoopId, Origin, current};
use crate::sys::prefetch::prefetch;

pub(crate) type Runnable = async_task::Runnable<TaskInfo>;

/// Tells a task from every other in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub(crate) NonZeroU64);

impl Id {
    #[inline]
    fn next() -> Self {
        // Each thread takes ids in blocks, so that spawning touches nothing shared.
        const BLOCK: u64 = 1 << 12;
        static TAKEN: AtomicU64 = AtomicU64::new(0);
        thread_local!(static LAST: Cell<u64> = const { Cell::new(0) });
        let last = LAST.get();
        let last = if last.is_multiple_of(BLOCK) { TAKEN.fetch_add(BLOCK, Relaxed) } else { last };
        LAST.set(last + 1);
        Self(NonZeroU64::MIN.saturating_add(last))
    }

    /// Enough of it to tell the task from the next few thousand.
    #[inline]
    pub(super) fn check(self) -> u16 {
        self.0.get() as u16
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Future,
    /// Polled first on the pool, and then at home if it has one. It is `Send`.
    Job,
    /// Sends what a dropped stream had queued. It always counts, and teardown gives it time.
    Write,
}

/// A fact about a task. Once its loop has it, only that loop's thread sets these.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Admitted = 1,
    Background = 2,
    /// Spawned after the main future returned, and not by a task that was alive then.
    Late = 4,
    Named = 8,
    Retired = 16,
    /// Its thread is ending, so its future is leaked and not dropped.
    Forgotten = 32,
    /// It came through the inbox, and is not late even if it arrived after the main future returned.
    Early = 64,
}

pub(super) const UNREGISTERED: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct TaskInfo {
    pub(crate) id: Id,
    pub(crate) origin: Origin,
    pub(crate) home: Option<LoopId>,
    pub(crate) kind: Kind,
    /// A future's key in the registry, or a job's ticket in the pool's queue.
    pub(crate) slot: AtomicU32,
    last_drain: AtomicU32,
    marks: AtomicU8,
    aborted: AtomicBool,
    /// The future has been dropped. No mark, since a job's thread may set it.
    dropped: AtomicBool,
}

impl TaskInfo {
    #[inline]
    pub(crate) fn new(kind: Kind, home: Option<LoopId>, origin: Origin) -> Self {
        Self {
            id: Id::next(),
            origin,
            home,
            kind,
            slot: AtomicU32::new(UNREGISTERED),
            last_drain: AtomicU32::new(0),
            marks: AtomicU8::new(0),
            aborted: AtomicBool::new(false),
            dropped: AtomicBool::new(false),
        }
    }

    #[inline]
    pub(super) fn is(&self, mark: Mark) -> bool {
        self.marks.load(Acquire) & mark as u8 != 0
    }

    #[inline]
    pub(super) fn mark(&self, mark: Mark, value: bool) {
        let others = self.marks.load(Relaxed) & !(mark as u8);
        self.marks.store(if value { others | mark as u8 } else { others }, Release);
    }

    /// Notes a poll in `drain`, and says whether there was one already.
    #[inline]
    pub(super) fn was_polled_in(&self, drain: u32) -> bool {
        let again = self.last_drain.load(Relaxed) == drain;
        self.last_drain.store(drain, Relaxed);
        again
    }

    /// The next poll will drop the future instead.
    pub(crate) fn abort(&self) {
        self.aborted.store(true, Release);
    }

    #[inline]
    pub(crate) fn is_aborted(&self) -> bool {
        self.aborted.load(Acquire)
    }

    /// Whether the future has been dropped or leaked.
    #[inline]
    pub(crate) fn is_finished(&self) -> bool {
        self.dropped.load(Acquire) || self.is_forgotten()
    }

    #[inline]
    pub(super) fn is_forgotten(&self) -> bool {
        self.is(Mark::Forgotten)
    }

    pub(crate) fn has_ref(&self) -> bool {
        !self.is(Mark::Background)
    }

    /// Enters a task that is being polled in the registry, unless it is there, and returns its slot.
    #[inline]
    pub(crate) fn park(&self, waker: &Waker) -> u32 {
        if self.slot.load(Relaxed) == UNREGISTERED && self.kind != Kind::Job {
            self.register(waker);
        }
        self.slot.load(Relaxed)
    }

    fn register(&self, waker: &Waker) {
        // SAFETY: callers pass the waker with which `async-task` is polling this task.
        let task = unsafe { TaskRef::new(waker.clone(), self) };
        let slot = current::expect("a task", |core| core.tasks.register(task));
        self.slot.store(slot as u32, Relaxed);
    }

    /// Called once the future has been dropped.
    #[inline]
    pub(crate) fn finish(&self) {
        self.dropped.store(true, Release);
        // A job may have no loop to return to, and a task may have found none to accept it.
        current::with(|core| {
            if let Some(core) = core.filter(|core| Some(core.id()) == self.home) {
                core.tasks.retire(self);
            }
        });
    }
}

/// Starts to load a task that another thread has touched last: its header, which ends with the
/// metadata, and the beginning of its future.
#[inline]
pub(crate) fn prefetch_task(task: &Runnable) {
    prefetch(std::ptr::from_ref(task.metadata()).wrapping_byte_sub(32), 3);
}

/// A counted reference to a task, for any thread.
#[derive(Clone, Debug)]
pub(crate) struct TaskRef {
    pub(crate) waker: Waker,
    info: NonNull<TaskInfo>,
}

// SAFETY: it stands for a `Waker` and a `&TaskInfo`, which are both `Send`.
unsafe impl Send for TaskRef {}
// SAFETY: and both `Sync`.
unsafe impl Sync for TaskRef {}

impl TaskRef {
    /// # Safety
    ///
    /// `waker` must be that of the task whose metadata `info` is.
    unsafe fn new(waker: Waker, info: &TaskInfo) -> Self {
        Self { waker, info: info.into() }
    }

    #[inline]
    pub(crate) fn of(task: &Runnable) -> Self {
        // SAFETY: both come from `task`.
        unsafe { Self::new(task.waker(), task.metadata()) }
    }

    #[inline]
    pub(crate) fn info(&self) -> &TaskInfo {
        // SAFETY: the waker keeps the task's allocation, and the metadata lasts as long as that.
        unsafe { self.info.as_ref() }
    }

    /// Starts to load the task's header and the beginning of its future.
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(self.waker.data(), 3);
    }

    pub(crate) fn set_ref(&self, referenced: bool) {
        let (Some(home), task) = (self.info().home, self.clone()) else { return };
        // A loop that is gone has finished the task.
        let _ = current::on_loop(home, move |core| {
            core.tasks.update(task.info(), Mark::Background, !referenced);
            core.wake_host();
        });
    }
}
