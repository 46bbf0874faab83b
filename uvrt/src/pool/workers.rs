//! The pool's threads: handing them jobs, parking them, and growing in number.
//!
//! A worker is *searching* from when it is called or ends a job until it takes one or parks. While
//! a job could run, either somebody is searching or every thread is busy. So a submitter calls a
//! worker only if nobody is searching, and each worker that takes a job does the same.
//!
//! Jobs wait at the [`Door`] until the queue runs dry: whoever finds it so collects them.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use slab::Slab;

use super::door::{Door, Promise, Prospect};
use super::queue::{Lane, Queue, Ticket};
use super::size::Size;
use crate::event_loop::spin::Spin;
use crate::sys::padded::Padded;
use crate::sys::sync::atomic::AtomicBool;
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sys::sync::thread::{self, Thread};
use crate::sys::sync::{Mutex, MutexGuard, now};
use crate::sys::threads::Body;

/// As in libuv. Only the pages that a job touches take memory.
const STACK_SIZE: usize = 8 << 20;
/// How long a thread beyond the base size stays without work.
const KEEP_ALIVE: Duration = Duration::from_secs(10);
/// How often a full pool is checked for being stuck.
const CHECK_EVERY: Duration = Duration::from_millis(1);
/// The threads double while jobs are slow, and are multiplied by this while none ends at all.
const GROWTH_WHEN_STUCK: usize = 8;

/// What a worker does if it finds no next job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Afterwards {
    Sleep,
    SpinIfDue,
    /// The submitter is spinning for results.
    Spin,
}

pub(super) trait Work: Send + 'static {
    /// What is remembered of it while it runs.
    type Note: Copy + Send;

    fn note(&self) -> Self::Note;
    fn afterwards(&self) -> Afterwards;
    fn keep_ticket(&self, ticket: Ticket);
    /// Must not unwind.
    fn run(self);
}

pub(super) struct Pool<J: Work> {
    door: Padded<Door<J>>,
    state: Padded<Mutex<State<J>>>,
    size: Size,
    has_thread: AtomicBool,
}

struct State<J: Work> {
    queue: Queue<J>,
    /// Empty, and exchanged with the door's.
    spare: VecDeque<(J, Lane)>,
    running: Slab<J::Note>,
    threads: usize,
    searching: usize,
    /// The last one is called first, so that surplus threads stay idle and end.
    parked: Vec<Arc<Sleeper>>,
    /// Taken by the one worker that is spinning.
    spin: Option<Spin>,
    jobs_ended: usize,
    monitor: Monitor,
}

enum Monitor {
    Absent,
    Parked(Arc<Sleeper>),
    Watching,
}

struct Sleeper {
    thread: Thread,
    called: AtomicBool,
}

impl Sleeper {
    fn new() -> Arc<Self> {
        Arc::new(Self { thread: thread::current(), called: AtomicBool::new(false) })
    }

    fn call(&self) {
        self.called.store(true, Release);
        self.thread.unpark();
    }

    /// Says whether it was called in time.
    fn sleep(&self, limit: Option<Duration>) -> bool {
        let deadline = limit.map(|limit| now() + limit);
        while !self.called.load(Acquire) {
            match deadline.map(|deadline| deadline.checked_duration_since(now())) {
                None => thread::park(),
                Some(Some(left)) => thread::park_timeout(left),
                Some(None) => return false,
            }
        }
        // Nobody calls again until this thread has listed itself anew, under the lock.
        self.called.store(false, Relaxed);
        true
    }
}

/// What the end of this thread's job means to submitters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outlook {
    /// Nothing: other jobs were waiting when it began.
    Busy,
    LastJob,
    Promised,
}

thread_local!(static OUTLOOK: Cell<Outlook> = const { Cell::new(Outlook::Busy) });

/// Whether this thread is a worker on which the pool is counting for the next job.
#[inline]
pub(super) fn is_expected() -> bool {
    OUTLOOK.get() == Outlook::Promised
}

fn spawn(name: &str, body: Body) -> io::Result<()> {
    thread::Builder::new().name(name.into()).stack_size(STACK_SIZE).spawn(body).map(drop)
}

type Locked<'a, J> = MutexGuard<'a, State<J>>;

impl<J: Work> Pool<J> {
    pub(super) fn new(size: Size) -> Self {
        let state = State {
            queue: Queue::new(size.slow_limit()),
            spare: VecDeque::new(),
            running: Slab::new(),
            threads: 0,
            searching: 0,
            parked: Vec::new(),
            spin: Some(Spin::persistent()),
            jobs_ended: 0,
            monitor: Monitor::Absent,
        };
        let (door, state) = (Padded(Door::new()), Padded(Mutex::new(state)));
        Self { door, state, size, has_thread: AtomicBool::new(false) }
    }

    #[inline]
    pub(super) fn start(&'static self) -> io::Result<()> {
        if self.has_thread.load(Acquire) {
            return Ok(());
        }
        let mut state = self.state.lock();
        if state.threads == 0 {
            self.spawn_worker()?;
            (state.threads, state.searching) = (1, 1);
            self.has_thread.store(true, Release);
        }
        Ok(())
    }

    /// Says whether a worker is spinning for it.
    pub(super) fn submit(&'static self, job: J, lane: Lane) -> bool {
        let prospect = self.door.leave(job, lane);
        if let Prospect::None = prospect {
            let mut state = self.state.lock();
            self.refill(&mut state, None);
            self.call_for_help(state);
        }
        matches!(prospect, Prospect::Promised(Promise::Spinning))
    }

    fn collect(&self, state: &mut State<J>, promise: Option<Promise>) {
        self.door.collect(&mut state.spare, promise);
        for (job, lane) in state.spare.drain(..) {
            job.keep_ticket(state.queue.next_ticket(lane));
            state.queue.push(job, lane);
        }
    }

    fn refill(&self, state: &mut State<J>, promise: Option<Promise>) {
        if promise.is_some() || state.queue.runnable() == 0 {
            self.collect(state, promise);
        }
    }

    /// The state, with every job that has been submitted in its queue.
    fn whole_state(&self) -> Locked<'_, J> {
        let mut state = self.state.lock();
        self.collect(&mut state, None);
        state
    }

    pub(super) fn withdraw(
        &self,
        ticket: impl FnOnce() -> Ticket,
        is_it: impl Fn(&J) -> bool,
    ) -> Option<J> {
        self.whole_state().queue.withdraw(ticket(), is_it)
    }

    /// The running jobs and then the queued ones, each with whether it has started.
    pub(super) fn jobs(&self) -> Vec<(J::Note, bool)> {
        let state = self.whole_state();
        let running = state.running.iter().map(|(_, note)| (*note, true));
        running.chain(state.queue.iter().map(|job| (job.note(), false))).collect()
    }

    /// Threads, busy threads and queued jobs.
    pub(super) fn load(&self) -> (usize, usize, usize) {
        let state = self.whole_state();
        (state.threads, state.running.len(), state.queue.len())
    }

    /// The calling worker will look for another job in a moment.
    pub(super) fn expect_worker(&self) {
        if OUTLOOK.get() == Outlook::LastJob {
            OUTLOOK.set(Outlook::Promised);
            self.door.promise(Promise::Ending);
        }
    }

    /// Takes that back, if it was a promise.
    pub(super) fn stop_expecting_worker(&'static self) {
        let mut state = self.state.lock();
        self.refill(&mut state, Self::take_promise());
        self.call_for_help(state);
    }

    fn take_promise() -> Option<Promise> {
        (OUTLOOK.replace(Outlook::Busy) == Outlook::Promised).then_some(Promise::Ending)
    }

    /// Sees to it that somebody will take the next job of the queue, if there is one.
    fn call_for_help(&'static self, mut state: Locked<'_, J>) {
        if state.queue.runnable() == 0 || state.searching > 0 {
            return;
        }
        if let Some(sleeper) = state.parked.pop() {
            state.searching += 1;
            drop(state);
            sleeper.call();
        } else if state.threads < self.size.base {
            self.add_workers(state, 1);
        } else if state.threads < self.size.max {
            self.call_monitor(state);
        }
    }

    fn spawn_worker(&'static self) -> io::Result<()> {
        spawn("uvrt-worker", Box::new(|| self.work()))
    }

    fn add_workers(&'static self, mut state: Locked<'_, J>, count: usize) {
        state.threads += count;
        state.searching += count;
        drop(state);
        let missing = count - (0..count).take_while(|_| self.spawn_worker().is_ok()).count();
        if missing > 0 {
            // The threads that exist take the jobs. Some may have parked in the meantime. The door
            // is emptied, so that the next job is the first there and tries again.
            let mut state = self.whole_state();
            state.threads -= missing;
            state.searching -= missing;
            if !state.parked.is_empty() {
                self.call_for_help(state);
            }
        }
    }

    fn work(&'static self) {
        let sleeper = Sleeper::new();
        let (mut may_spin, mut promise) = (false, None);
        let mut state = self.state.lock();
        loop {
            self.refill(&mut state, promise.take());
            if let Some((job, lane)) = state.queue.pop() {
                may_spin = job.afterwards() != Afterwards::Sleep;
                state
                    .spin
                    .iter_mut()
                    .filter(|_| job.afterwards() == Afterwards::Spin)
                    .for_each(Spin::join_in);
                state = self.run(state, job, lane);
                promise = Self::take_promise();
            } else if let Some(mut spin) = state.spin.take_if(|spin| may_spin && spin.is_due()) {
                self.door.promise(*promise.insert(Promise::Spinning));
                let served = state.jobs_ended;
                drop(state);
                may_spin = spin.run(None, served, || self.door.has_knocked());
                state = self.state.lock();
                state.spin = Some(spin);
            } else {
                let Some(called) = self.park(state, &sleeper) else { return };
                (state, may_spin) = (called, false);
            }
        }
    }

    fn run(&'static self, mut state: Locked<'_, J>, job: J, lane: Lane) -> Locked<'static, J> {
        state.searching -= 1;
        let place = state.running.insert(job.note());
        self.refill(&mut state, None);
        OUTLOOK.set(if state.queue.runnable() == 0 { Outlook::LastJob } else { Outlook::Busy });
        self.call_for_help(state);
        job.run();
        let mut state = self.state.lock();
        state.running.remove(place);
        state.queue.finish(lane);
        state.jobs_ended = state.jobs_ended.wrapping_add(1);
        state.searching += 1;
        state
    }

    /// Returns when called, or with `None` when this thread is no longer needed.
    fn park(&self, mut state: Locked<'_, J>, sleeper: &Arc<Sleeper>) -> Option<Locked<'_, J>> {
        state.searching -= 1;
        state.parked.push(sleeper.clone());
        let limit = (state.threads > self.size.base).then_some(KEEP_ALIVE);
        drop(state);
        if !sleeper.sleep(limit) {
            let mut state = self.state.lock();
            let place = state.parked.iter().position(|parked| Arc::ptr_eq(parked, sleeper));
            if let Some(place) = place.filter(|_| state.threads > self.size.base) {
                state.parked.remove(place);
                state.threads -= 1;
                return None;
            }
            drop(state);
            sleeper.sleep(None);
        }
        Some(self.state.lock())
    }

    fn call_monitor(&'static self, mut state: Locked<'_, J>) {
        let monitor = std::mem::replace(&mut state.monitor, Monitor::Watching);
        drop(state);
        match monitor {
            Monitor::Watching => {}
            Monitor::Parked(sleeper) => sleeper.call(),
            Monitor::Absent => {
                if spawn("uvrt-monitor", Box::new(|| self.monitor())).is_err() {
                    // The next job, as the first at an empty door, tries again.
                    self.whole_state().monitor = Monitor::Absent;
                }
            }
        }
    }

    /// While jobs wait, adds threads whenever fewer jobs have ended than there are threads.
    fn monitor(&'static self) {
        let sleeper = Sleeper::new();
        let (mut checked_at, mut ended_before) = (now(), self.state.lock().jobs_ended);
        loop {
            // Starting threads may have taken longer than this.
            thread::sleep(CHECK_EVERY.saturating_sub(now() - checked_at));
            let mut state = self.whole_state();
            let ended = state.jobs_ended.wrapping_sub(ended_before);
            (checked_at, ended_before) = (now(), state.jobs_ended);
            let (waiting, room) = (state.queue.runnable(), self.size.max - state.threads);
            if waiting == 0 || room == 0 {
                state.monitor = Monitor::Parked(sleeper.clone());
                drop(state);
                sleeper.sleep(None);
                (checked_at, ended_before) = (now(), self.state.lock().jobs_ended);
            } else if ended < state.threads {
                let unserved = waiting.saturating_sub(state.searching + state.parked.len());
                let factor = if ended == 0 { GROWTH_WHEN_STUCK } else { 2 };
                let count = unserved.min(state.threads * (factor - 1)).min(room);
                self.add_workers(state, count);
            }
        }
    }
}
