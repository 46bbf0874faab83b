//! The core: the phases, and one file for each mechanism that they run.
//!
//! - A [`Core`] stays on its thread. Other threads reach it through its [`Shared`] half.
//! - No borrow or lock is held while user code runs. Waking and dropping count as user code.
//! - Every queue is consumed one entry at a time and in place, so a callback that panics leaves
//!   the rest of its phase for the next run.

pub(crate) mod clock;
mod closing;
pub(crate) mod coop;
pub(crate) mod current;
pub(crate) mod handles;
pub(crate) mod hooks;
mod host;
pub(crate) mod immediates;
mod inbox;
mod mail;
pub(crate) mod observer;
pub(crate) mod pending;
mod phase;
mod poll;
pub(crate) mod readiness;
mod run_queue;
pub(crate) mod running;
pub(crate) mod shared;
mod sleep;
mod source;
pub(crate) mod spin;
mod table;
pub(crate) mod target;
pub(crate) mod task_info;
pub(crate) mod tasks;
pub(crate) mod timers;
pub(crate) mod waiters;
mod watches;
mod wheel;
pub(crate) mod write_queue;

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::panic::Location;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

use crate::sys::poller::Poller;
use hooks::Hook;
use observer::{Event, Observer, Work};
pub use phase::{Phase, RunMode};
pub(crate) use run_queue::DEFAULT_BUDGET;
pub(crate) use shared::{LoopId, Shared};
pub(crate) use table::Key;

/// The line of the user's program that made a task, a handle or a request.
pub(crate) type Origin = &'static Location<'static>;

/// A user's closure that the loop calls once.
pub(crate) struct Callback {
    pub(crate) origin: Origin,
    run: Box<dyn FnOnce()>,
}

impl Callback {
    #[track_caller]
    pub(crate) fn new(run: impl FnOnce() + 'static) -> Self {
        Self { origin: Location::caller(), run: Box::new(run) }
    }
}

/// How far teardown has come. Past `Open`, no user callback runs and no user task starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Open,
    /// Queued writes may still finish.
    Draining,
    /// Nothing is waited for any more.
    Closing,
    Closed,
}

/// What the runtime keeps about how a run, or the loop, ends.
#[derive(Default)]
pub(crate) struct Ending {
    pub(crate) job_timeout: Cell<Option<Duration>>,
    /// The owner was dropped during a run, so teardown follows that run.
    pub(crate) owner_dropped: Cell<bool>,
    pub(crate) fails_on_unjoined_panic: Cell<bool>,
    pub(crate) failure: RefCell<Option<String>>,
}

/// The half of a loop that only its own thread touches.
pub(crate) struct Core {
    pub(crate) shared: Arc<Shared>,
    pub(crate) stage: Cell<Stage>,
    pub(crate) ending: Ending,
    pub(crate) handles: handles::Handles,
    pub(crate) hooks: hooks::Hooks,
    pub(crate) immediates: immediates::Immediates,
    pub(crate) observer: OnceCell<Box<dyn Observer>>,
    pub(crate) poll: poll::PollState,
    pub(crate) run_queue: run_queue::RunQueue,
    pub(crate) tasks: tasks::Tasks,
    pub(crate) timers: timers::Timers,
    closing: closing::Closing,
    /// Another loop waits on the poller's descriptor.
    embedded: Cell<bool>,
    mail: mail::Mail,
    sleep: sleep::Sleep,
    pending: RefCell<pending::Queue>,
    phase: Cell<Option<Phase>>,
    running: Cell<bool>,
    stop: Cell<bool>,
    this: Weak<Core>,
    watches: watches::Watches,
}

impl Core {
    pub(crate) fn new() -> io::Result<Rc<Self>> {
        let poller = Arc::new(Poller::new()?);
        let core = Rc::new_cyclic(|this| Self {
            shared: Shared::register(&poller),
            stage: Cell::new(Stage::Open),
            ending: Ending::default(),
            handles: Default::default(),
            hooks: Default::default(),
            immediates: Default::default(),
            observer: OnceCell::new(),
            poll: poll::PollState::new(poller),
            run_queue: Default::default(),
            tasks: Default::default(),
            timers: Default::default(),
            closing: Default::default(),
            embedded: Cell::new(false),
            mail: Default::default(),
            sleep: Default::default(),
            pending: Default::default(),
            phase: Cell::new(None),
            running: Cell::new(false),
            stop: Cell::new(false),
            this: this.clone(),
            watches: Default::default(),
        });
        current::adopt(&core);
        Ok(core)
    }

    /// One iteration.
    #[inline(always)]
    fn turn(&self, mode: RunMode) {
        let may_sleep = self.may_sleep(mode);
        self.run_pending();
        self.run_hooks(Hook::Idle, Phase::Idle);
        self.run_hooks(Hook::Prepare, Phase::Prepare);
        self.poll_io(may_sleep);
        self.settle_pending();
        self.run_check();
        self.run_closing();
        self.run_timers();
    }

    /// One iteration, whether or not the loop is alive.
    #[inline(never)]
    pub(crate) fn turn_once(&self, mode: RunMode) {
        self.turn(mode);
    }

    /// Iterates as `uv_run` does, and returns whether the loop was still alive.
    #[inline(never)]
    pub(crate) fn run(&self, mode: RunMode) -> bool {
        if !self.stop.get() {
            self.drain();
        }
        let mut alive = self.is_alive();
        if alive && mode == RunMode::Default && !self.stop.get() {
            self.run_timers();
        }
        while alive && !self.stop.get() {
            self.turn(mode);
            alive = self.is_alive();
            if mode != RunMode::Default {
                break;
            }
        }
        self.stop.set(false);
        alive
    }

    /// Runs a user's callback, and then the ticks and tasks that it made ready.
    #[inline]
    pub(crate) fn call(&self, origin: Origin, callback: impl FnOnce()) {
        self.call_alone(origin, callback);
        self.drain();
    }

    #[inline]
    pub(crate) fn call_alone(&self, origin: Origin, callback: impl FnOnce()) {
        if self.is_open() {
            let _end = self.begin(Work::Callback(origin));
            callback();
        }
    }

    #[inline]
    pub(crate) fn is_alive(&self) -> bool {
        self.expects_events() || self.awaits_close_phase() || self.run_queue.has_callbacks()
    }

    /// Whether anything that counts is still waiting for something to happen.
    #[inline]
    fn expects_events(&self) -> bool {
        self.handles.keep_alive()
            || self.tasks.keep_alive()
            || self.immediates.keep_alive()
            || self.shared.has_arrivals()
    }

    pub(crate) fn stop(&self) {
        self.stop.set(true);
        self.wake_host();
    }

    /// Forgets a `stop`, which would end the next run and keep the loop from sleeping.
    pub(crate) fn cancel_stop(&self) {
        self.stop.set(false);
    }

    #[inline]
    pub(crate) fn id(&self) -> LoopId {
        self.shared.id
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.stage.get() == Stage::Open
    }

    pub(crate) fn is_running(&self) -> bool {
        self.running.get()
    }

    pub(crate) fn to_rc(&self) -> Rc<Core> {
        self.this.upgrade().expect("a core is only reached through its Rc")
    }

    #[inline]
    fn enter_phase(&self, phase: Phase) {
        self.phase.set(Some(phase));
        self.observe(Event::Phase(phase));
    }

    #[inline]
    pub(crate) fn phase(&self) -> Option<Phase> {
        self.phase.get()
    }

    /// Stops the loop, and has the run that is under way panic with `message`.
    pub(crate) fn fail(&self, message: String) {
        self.ending.failure.borrow_mut().get_or_insert(message);
        self.stop();
    }
}
