//! What a loop knows of its tasks: where each goes when woken, which are alive, and which count.
//!
//! A task's future need not be `Send`, so it is polled and dropped on its loop's thread only.
//! Every unfinished task is either queued on its loop or in the registry, whose waker keeps
//! `async-task` from dropping it elsewhere, and teardown ends them all before the inbox closes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use slab::Slab;

use super::shared::Message;
use super::task_info::{Id, Kind, Mark, Runnable, TaskInfo, TaskRef, UNREGISTERED};
use super::{Core, Shared, Stage, current, running};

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
    let task = match task.metadata().home {
        Some(home) => match current::post(home, Message::Woken(task)) {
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
        let is_early =
            |spawner: &TaskInfo| spawner.home == Some(self.id) && !spawner.is(Mark::Late);
        task.metadata().mark(Mark::Early, running::with(|spawner| spawner.is_some_and(is_early)));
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
    /// Tasks that were in the inbox when it did, and have not been received yet.
    early_arrivals: Cell<usize>,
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
    pub(super) fn update(&self, task: &TaskInfo, mark: Mark, value: bool) {
        let before = usize::from(self.counts(task));
        task.mark(mark, value);
        let after = usize::from(self.counts(task));
        self.counted.set(self.counted.get() + after - before);
        if task.kind == Kind::Write {
            self.writes.set(self.writes.get() + after - before);
        }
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

    pub(super) fn register(&self, task: TaskRef) -> usize {
        self.parked.borrow_mut().insert(task)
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
    pub(super) fn retire(&self, task: &TaskInfo) {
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
    /// The tasks now alive, and those that they go on to spawn, stop counting.
    pub(crate) fn release_tasks(&self) {
        self.tasks.main_returned.set(true);
        self.tasks.counted.set(self.tasks.writes.get());
        self.tasks.early_arrivals.set(self.shared.arrivals.load(Relaxed));
    }

    /// Starts counting a new task. One that comes too late is marked as aborted.
    #[inline]
    pub(crate) fn admit(&self, task: &TaskInfo) {
        if self.tasks.main_returned.get() {
            let late =
                running::with(|spawner| spawner.is_none_or(|spawner| spawner.is(Mark::Late)));
            task.mark(Mark::Late, late && !task.is(Mark::Early));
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
        if let Some(left) = self.tasks.early_arrivals.get().checked_sub(1) {
            self.tasks.early_arrivals.set(left);
            task.metadata().mark(Mark::Early, true);
        }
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
