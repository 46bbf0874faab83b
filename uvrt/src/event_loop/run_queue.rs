//! Ticks, microtasks and ready tasks: what runs after each callback.
//!
//! Width is free and repetition is budgeted. One drain polls any number of distinct tasks, but
//! after too many repeat polls or generations the rest wait for the next iteration. Callbacks are
//! never put off.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::observer::Work;
use super::task_info::Runnable;
use super::{Callback, Core};

/// The room that a burst took beyond this many tasks is given back.
const KEPT_ROOM: usize = 1 << 14;

pub(crate) struct RunQueue {
    ticks: RefCell<VecDeque<Callback>>,
    /// Tasks and microtasks in one order. `None` stands for the next of `microtasks`.
    ready: RefCell<VecDeque<Option<Runnable>>>,
    microtasks: RefCell<VecDeque<Callback>>,
    deferred: RefCell<VecDeque<Runnable>>,
    /// Whether `ticks` or `ready` may hold anything.
    stirred: Cell<bool>,
    drains: Cell<u32>,
    /// Repeat polls, and generations, in one drain.
    pub(crate) budget: Cell<u64>,
}

/// More would add to the latency of everything beside a busy task.
pub(crate) const DEFAULT_BUDGET: u32 = 32;

impl Default for RunQueue {
    fn default() -> Self {
        Self {
            ticks: RefCell::default(),
            ready: RefCell::default(),
            microtasks: RefCell::default(),
            deferred: RefCell::default(),
            stirred: Cell::new(false),
            drains: Cell::new(0),
            budget: Cell::new(DEFAULT_BUDGET.into()),
        }
    }
}

impl RunQueue {
    #[inline]
    pub(crate) fn push(&self, task: Runnable) {
        self.ready.borrow_mut().push_back(Some(task));
        self.stirred.set(true);
    }

    pub(crate) fn push_tick(&self, tick: Callback) {
        self.ticks.borrow_mut().push_back(tick);
        self.stirred.set(true);
    }

    pub(crate) fn push_microtask(&self, microtask: Callback) {
        self.microtasks.borrow_mut().push_back(microtask);
        self.ready.borrow_mut().push_back(None);
        self.stirred.set(true);
    }

    #[inline]
    pub(crate) fn has_ready(&self) -> bool {
        self.stirred.get()
    }

    #[inline]
    pub(crate) fn has_deferred(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }

    /// Between drains there are some only after a panic.
    #[inline]
    pub(super) fn has_callbacks(&self) -> bool {
        self.has_ready() && !(self.ticks.borrow().is_empty() && self.microtasks.borrow().is_empty())
    }

    /// Removes every task, ready or deferred, and drops the microtasks.
    pub(super) fn take_tasks(&self) -> Vec<Runnable> {
        let tasks = self.deferred.take().into_iter().chain(self.ready.take().into_iter().flatten());
        let tasks = tasks.collect();
        drop(self.microtasks.take());
        tasks
    }

    pub(crate) fn for_each_task(&self, visit: impl FnMut(&Runnable)) {
        self.deferred.borrow().iter().chain(self.ready.borrow().iter().flatten()).for_each(visit);
    }
}

/// What one drain has used.
#[derive(Default)]
struct Spent {
    repeats: u64,
    generations: u64,
    /// Entries that are left of the current generation.
    left: usize,
    /// Generations of callbacks alone are free.
    generation_has_task: bool,
}

impl Core {
    /// Runs all ticks, then all tasks and microtasks, until there are none of either.
    #[inline]
    pub(crate) fn drain(&self) {
        if self.run_queue.has_ready() {
            self.drain_stirred();
        }
    }

    #[inline(never)]
    fn drain_stirred(&self) {
        self.drain_in_place();
    }

    /// [`Self::drain`] with no call of its own, whose return would be mispredicted after a task's
    /// system call.
    #[inline(always)]
    pub(super) fn drain_in_place(&self) {
        let queue = &self.run_queue;
        queue.drains.set(queue.drains.get().wrapping_add(1));
        let mut spent = Spent::default();
        loop {
            loop {
                let Some(tick) = queue.ticks.borrow_mut().pop_front() else { break };
                self.call_alone(tick.origin, tick.run);
            }
            self.run_ready(&mut spent);
            if queue.ticks.borrow().is_empty() {
                break;
            }
        }
        queue.stirred.set(false);
        if queue.ready.borrow().capacity() > KEPT_ROOM {
            queue.ready.borrow_mut().shrink_to(KEPT_ROOM);
        }
    }

    #[inline(always)]
    fn run_ready(&self, spent: &mut Spent) {
        let queue = &self.run_queue;
        let (drain, budget) = (queue.drains.get(), queue.budget.get());
        loop {
            let mut ready = queue.ready.borrow_mut();
            let Some(entry) = ready.pop_front() else { return };
            if spent.left == 0 {
                spent.left = ready.len() + 1;
                spent.generations += u64::from(std::mem::take(&mut spent.generation_has_task));
            }
            drop(ready);
            spent.left -= 1;
            let Some(task) = entry else {
                let microtask = queue.microtasks.borrow_mut().pop_front();
                microtask.into_iter().for_each(|each| self.call_alone(each.origin, each.run));
                continue;
            };
            spent.generation_has_task = true;
            spent.repeats += u64::from(task.metadata().was_polled_in(drain));
            if spent.repeats.max(spent.generations) > budget {
                queue.deferred.borrow_mut().push_back(task);
            } else {
                self.poll_task(task);
            }
        }
    }

    #[inline]
    pub(crate) fn poll_task(&self, task: Runnable) {
        let _end = self.begin(Work::Task(task.metadata()));
        task.run();
    }

    #[inline]
    pub(crate) fn resume_deferred(&self) {
        let queue = &self.run_queue;
        if queue.has_deferred() {
            queue.ready.borrow_mut().extend(queue.deferred.borrow_mut().drain(..).map(Some));
            queue.stirred.set(true);
            self.drain_stirred();
        }
    }
}
