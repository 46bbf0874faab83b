//! What a loop knows of its tasks: where each goes when woken, which are alive, and which count.
//!
//! A task's future need not be `Send`, so it is polled and dropped on its loop's thread only.
//! Every unfinished task is either queued on its loop or in the registry, whose waker keeps
//! `async-task` from dropping it elsewhere, and teardown ends them all before the inbox closes.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroU64;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
use std::task::Waker;

use slab::Slab;

use super::shared::Message;
use super::{Core, LoopId, Origin, Shared, Stage, current};
use crate::sys::prefetch::prefetch;

pub(crate) type Runnable = async_task::Runnable<TaskInfo>;

/// Tells a task from every other in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(NonZeroU64);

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

/// A fact about a task. Only its loop's thread sets these.
#[derive(Clone, Copy)]
enum Mark {
    Admitted = 1,
    Background = 2,
    /// Spawned after the main future returned, and not by a task that was alive then.
    Late = 4,
    Named = 8,
    Retired = 16,
    /// Its thread is ending, so its future is leaked and not dropped.
    Forgotten = 32,
}

const UNREGISTERED: u32 = u32::MAX;

/// The metadata in a task's allocation.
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
    fn is(&self, mark: Mark) -> bool {
        self.marks.load(Acquire) & mark as u8 != 0
    }

    #[inline]
    fn mark(&self, mark: Mark, value: bool) {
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
    fn is_forgotten(&self) -> bool {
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
        let slot = current::expect("a task", |core| core.tasks.parked.borrow_mut().insert(task));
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
        prefetch(self.waker.data());
        prefetch(self.info.as_ptr().wrapping_add(1));
        prefetch(self.info.as_ptr().wrapping_add(2));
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

/// The schedule function of every task. It captures nothing, which spares two atomic operations.
#[inline]
pub(crate) fn schedule(task: Runnable) {
    current::with(|core| match core {
        Some(core) if Some(core.id()) == task.metadata().home => core.run_queue.push(task),
        _ => send_home(task),
    });
}

#[cold]
fn send_home(task: Runnable) {
    let task = match task.metadata().home.and_then(Shared::find) {
        Some(home) => match home.post(Message::Woken(task)) {
            Err(Message::Woken(task)) => task,
            _ => return,
        },
        None => task,
    };
    match task.metadata() {
        info if info.kind == Kind::Job => _ = task.run(),
        info if info.is_forgotten() => drop(task),
        // Only a forked child gets here. The future's thread does not exist in it.
        _ => std::mem::forget(task),
    }
}

impl Shared {
    /// Hands over a task that another thread made, and that has not been polled.
    pub(crate) fn spawn(&self, task: Runnable) {
        self.arrivals.fetch_add(1, Relaxed);
        if let Err(Message::Spawned(task)) = self.post(Message::Spawned(task)) {
            self.arrivals.fetch_sub(1, Relaxed);
            task.metadata().abort();
            task.run();
        }
    }
}

#[derive(Default)]
pub(crate) struct Tasks {
    /// Tasks enter at their first `Pending`, which many never reach.
    parked: RefCell<Slab<TaskRef>>,
    names: RefCell<HashMap<Id, Arc<str>>>,
    spawned: Cell<u64>,
    finished: Cell<u64>,
    /// Unfinished tasks that keep the loop alive.
    counted: Cell<usize>,
    /// Those of them that are of [`Kind::Write`].
    writes: Cell<usize>,
    main_returned: Cell<bool>,
}

impl Tasks {
    #[inline]
    pub(super) fn keep_alive(&self) -> bool {
        self.counted.get() > 0
    }

    #[inline]
    pub(crate) fn counts(&self, task: &TaskInfo) -> bool {
        let wanted = !self.main_returned.get() || task.is(Mark::Late) || task.kind == Kind::Write;
        wanted && task.is(Mark::Admitted) && !task.is(Mark::Background) && !task.is(Mark::Retired)
    }

    #[inline]
    fn update(&self, task: &TaskInfo, mark: Mark, value: bool) {
        let before = usize::from(self.counts(task));
        task.mark(mark, value);
        let after = usize::from(self.counts(task));
        self.counted.set(self.counted.get() + after - before);
        if task.kind == Kind::Write {
            self.writes.set(self.writes.get() + after - before);
        }
    }

    /// The tasks now alive, and those that they go on to spawn, stop counting.
    pub(crate) fn release(&self) {
        self.main_returned.set(true);
        self.counted.set(self.writes.get());
    }

    pub(crate) fn set_name(&self, task: &TaskInfo, name: &str) {
        task.mark(Mark::Named, true);
        self.names.borrow_mut().insert(task.id, name.into());
    }

    #[inline]
    pub(crate) fn name_of(&self, task: &TaskInfo) -> Option<Arc<str>> {
        task.is(Mark::Named).then(|| self.name_by_id(task.id))?
    }

    pub(crate) fn name_by_id(&self, id: Id) -> Option<Arc<str>> {
        self.names.borrow().get(&id).cloned()
    }

    pub(crate) fn spawned_and_alive(&self) -> (u64, usize) {
        (self.spawned.get(), (self.spawned.get() - self.finished.get()) as usize)
    }

    #[inline]
    pub(super) fn with_parked(&self, slot: u32, f: impl FnOnce(&TaskRef)) {
        self.parked.borrow().get(slot as usize).map(f);
    }

    pub(crate) fn parked(&self) -> Vec<TaskRef> {
        self.parked.borrow().iter().map(|(_, task)| task.clone()).collect()
    }

    /// Whether any task is parked, or any write unfinished.
    pub(crate) fn any_left(&self) -> bool {
        !self.parked.borrow().is_empty() || self.any_writes()
    }

    pub(crate) fn any_writes(&self) -> bool {
        self.writes.get() > 0
    }

    #[inline]
    fn retire(&self, task: &TaskInfo) {
        self.update(task, Mark::Retired, true);
        self.finished.set(self.finished.get() + u64::from(task.is(Mark::Admitted)));
        let slot = task.slot.load(Relaxed);
        if slot != UNREGISTERED && task.kind != Kind::Job {
            self.parked.borrow_mut().remove(slot as usize);
        }
        if task.is(Mark::Named) {
            self.names.borrow_mut().remove(&task.id);
        }
    }
}

impl Core {
    /// Starts counting a new task. One that comes too late is marked as aborted.
    #[inline]
    pub(crate) fn admit(&self, task: &TaskInfo) {
        if self.tasks.main_returned.get() {
            let late =
                running::with(|spawner| spawner.is_none_or(|spawner| spawner.is(Mark::Late)));
            task.mark(Mark::Late, late);
        }
        self.tasks.update(task, Mark::Admitted, true);
        self.tasks.spawned.set(self.tasks.spawned.get() + 1);
        if !self.allows(task.kind) {
            task.abort();
        }
    }

    #[inline]
    fn allows(&self, kind: Kind) -> bool {
        self.is_open() || kind != Kind::Future && self.stage.get() == Stage::Draining
    }

    /// Admits and queues a new future.
    #[inline]
    pub(crate) fn start(&self, task: Runnable) {
        if self.allows(task.metadata().kind) {
            self.admit(task.metadata());
            self.run_queue.push(task);
            self.wake_host();
        } else {
            task.metadata().abort();
            task.run();
        }
    }

    pub(super) fn receive(&self, task: Runnable) {
        self.shared.arrivals.fetch_sub(1, Relaxed);
        self.start(task);
    }

    /// Has every task that this stage of teardown no longer allows dropped at the next drain.
    pub(crate) fn abort_tasks(&self) {
        let doomed = |task: &TaskInfo| task.kind != Kind::Job && !self.allows(task.kind);
        self.run_queue.for_each_task(|task| {
            if doomed(task.metadata()) {
                task.metadata().abort();
            }
        });
        for task in self.tasks.parked().into_iter().filter(|task| doomed(task.info())) {
            task.info().abort();
            task.waker.wake();
        }
    }

    /// Cancels every task but leaks its future, and closes the inbox.
    pub(crate) fn forget_tasks(&self) {
        let forget = |task: TaskRef| {
            task.info().mark(Mark::Forgotten, true);
            task.waker.wake_by_ref();
            // A pinned future's memory must outlast it, and this one is never dropped.
            std::mem::forget(task);
        };
        self.tasks.parked.take().drain().for_each(forget);
        self.close_inbox();
        for task in self.take_mailed_tasks().into_iter().chain(self.run_queue.take_tasks()) {
            if task.metadata().kind == Kind::Job {
                task.run();
            } else {
                forget(TaskRef::of(&task));
            }
        }
    }
}

/// The task that this thread is polling.
pub(crate) mod running {
    use std::cell::Cell;
    use std::ptr;
    use std::task::Waker;

    use super::TaskInfo;
    use crate::event_loop::current::Defer;

    /// With the waker that `async-task` gave it.
    type Running<'a> = (&'a TaskInfo, &'a Waker);

    thread_local!(static TASK: Cell<*const Running<'static>> = const { Cell::new(ptr::null()) });

    #[inline]
    pub(crate) fn enter<R>(task: &TaskInfo, waker: &Waker, f: impl FnOnce() -> R) -> R {
        let running = (task, waker);
        let outer = TASK.replace((&raw const running).cast());
        let _leave = Defer(|| TASK.set(outer));
        f()
    }

    #[inline]
    pub(crate) fn with_waker<R>(f: impl FnOnce(Option<Running<'_>>) -> R) -> R {
        // SAFETY: only `enter` sets the pointer, to a local of a call that encloses this one.
        f(unsafe { TASK.get().as_ref() }.copied())
    }

    #[inline]
    pub(crate) fn with<R>(f: impl FnOnce(Option<&TaskInfo>) -> R) -> R {
        with_waker(|running| f(running.map(|(task, _)| task)))
    }
}
