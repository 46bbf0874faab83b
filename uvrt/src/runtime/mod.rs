//! The runtime: making, running and ending a loop.

mod builder;
mod default;
pub mod inspect;
pub mod macro_support;
mod main_future;
mod remote;
mod teardown;
#[cfg(feature = "tokio-context")]
mod tokio_context;

use std::panic::Location;
use std::rc::Rc;
use std::time::Duration;
use std::{fmt, io};

use crate::event_loop::current::{self, Defer};
use crate::event_loop::task_info::Kind;
use crate::event_loop::{Core, RunMode};
use crate::task::{JoinHandle, raw};
pub use builder::Builder;
pub use default::{block_on, default_loop, try_default_loop};
pub use remote::Remote;

/// An event loop. It belongs to the thread that made it.
///
/// The value that [`Loop::new`] or [`Builder::build`] returns owns the loop, and dropping it tears
/// the loop down: its tasks are dropped, queued writes get 10 seconds to drain, and blocking jobs
/// and file writes are waited for. A clone only refers to the loop, so a task or callback can keep
/// one without keeping the loop for ever.
///
/// ```
/// use std::time::Duration;
/// use uvrt::{Loop, RunMode, handle::Timer};
///
/// let event_loop = Loop::new()?;
/// let timer = Timer::new(&event_loop);
/// timer.start(Duration::from_millis(1), None, |_| println!("a timer"));
/// event_loop.spawn(async { println!("a task") });
/// event_loop.run(RunMode::Default);
/// # std::io::Result::Ok(())
/// ```
pub struct Loop {
    pub(crate) core: Rc<Core>,
    owns: bool,
}

impl Loop {
    /// Makes a loop with the default settings; see [`Builder`] for others.
    ///
    /// # Errors
    ///
    /// If the system refuses the descriptors of its poller.
    pub fn new() -> io::Result<Self> {
        Builder::new().build()
    }

    pub(crate) fn view(core: Rc<Core>) -> Self {
        Self { core, owns: false }
    }

    /// The loop that is running on this thread.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[track_caller]
    pub fn current() -> Self {
        current::expect("Loop::current", |core| Self::view(core.to_rc()))
    }

    /// The loop that is running on this thread, if there is one.
    pub fn try_current() -> Option<Self> {
        current::with(|core| core.map(|core| Self::view(core.to_rc())))
    }

    /// Runs the loop as far as `mode` says, and returns whether it is [alive](Self::is_alive).
    ///
    /// # Panics
    ///
    /// If a loop is already running on this thread, if this one has shut down, or if it was
    /// inherited through `fork`. A callback's panic unwinds out of here, and leaves the loop usable.
    #[track_caller]
    pub fn run(&self, mode: RunMode) -> bool {
        self.enter("Loop::run", || self.core.run(mode))
    }

    /// Runs the loop until `future` is ready. Other tasks stay parked until the next run, and
    /// [`stop`](Self::stop) does not end this one.
    ///
    /// # Panics
    ///
    /// As [`run`](Self::run) does, and if the future panics.
    #[track_caller]
    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        let origin = Location::caller();
        self.enter("Loop::block_on", || {
            main_future::run(&self.core, origin, future, |_| main_future::Then::Stop)
        })
    }

    #[track_caller]
    fn enter<R>(&self, name: &str, f: impl FnOnce() -> R) -> R {
        forbid_nesting(name);
        assert!(
            self.core.shared.process.is_current(),
            "this loop was inherited through fork: make a new one in the child"
        );
        assert!(self.core.is_open(), "this loop has shut down: make a new one");
        let _late_drop = Defer(|| {
            if self.core.ending.owner_dropped.get() {
                teardown::tear_down(&self.core);
            }
        });
        inspect::attach_timeline(&self.core);
        let result = self.core.enter(f);
        raise_failure(&self.core);
        result
    }

    /// Starts a task, as [`spawn`](crate::spawn) does, whether or not the loop is running.
    #[track_caller]
    pub fn spawn<F: Future + 'static>(&self, future: F) -> JoinHandle<F::Output> {
        raw::spawn(&self.core, Kind::Future, Location::caller(), future)
    }

    /// Queues a pool job, as [`spawn_blocking`](crate::task::spawn_blocking) does, whether or not
    /// the loop is running.
    #[track_caller]
    pub fn spawn_blocking<F, T>(&self, job: F) -> JoinHandle<T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.core.wake_host();
        raw::spawn_blocking(Some(&self.core), &self.core.shared, Location::caller(), job)
    }

    /// Makes [`run`](Self::run) return once this iteration has finished, without sleeping. If the
    /// loop is not running, the next run returns at once.
    pub fn stop(&self) {
        self.core.stop();
    }

    /// Whether there is an active, referenced handle, a request, a close callback to run, or a
    /// referenced task that has not finished.
    pub fn is_alive(&self) -> bool {
        self.core.is_open() && self.core.is_alive()
    }

    /// The loop's time, which stands still between the poll and timers phases that refresh it.
    /// Timers do not use it: they read the clock when they start.
    pub fn now(&self) -> std::time::Instant {
        self.core.cached_now().into()
    }

    /// Refreshes [`now`](Self::now).
    pub fn update_time(&self) {
        self.core.timers.forget_now();
    }

    /// A handle to this loop for other threads.
    pub fn remote(&self) -> Remote {
        Remote { shared: self.core.shared.clone() }
    }

    /// How long a host that embeds this loop may wait before it runs it again; `None` is for ever.
    pub fn backend_timeout(&self) -> Option<Duration> {
        self.core.sleep_limit()
    }

    /// Tears the loop down, as dropping its owner does, provided that nothing is open.
    ///
    /// # Errors
    ///
    /// [`ResourceBusy`](io::ErrorKind::ResourceBusy) while it runs, or while a handle or request is
    /// open or has a close callback to come. The loop stays usable then.
    pub fn close(&self) -> io::Result<()> {
        let busy = |what| {
            Err(io::Error::new(
                io::ErrorKind::ResourceBusy,
                format!("cannot close the loop: {what}"),
            ))
        };
        if self.core.is_running() {
            return busy("it is running".to_owned());
        }
        if let Some(open) = self.core.handles.all().first().map(|resource| resource.state()) {
            return busy(format!("the {} from {} is still open", open.kind, open.origin.get()));
        }
        let core = &self.core;
        if core.immediates.keep_alive() || core.tasks.any_writes() || core.awaits_close_phase() {
            return busy("an immediate, a queued write or a close is unfinished".to_owned());
        }
        teardown::tear_down(&self.core);
        Ok(())
    }
}

#[cfg(unix)]
impl Loop {
    /// The poller's descriptor, for embedding this loop in another.
    ///
    /// The host waits until it is readable or [`backend_timeout`](Self::backend_timeout) has passed,
    /// and then calls [`run`](Self::run) with [`RunMode::NoWait`]. Work that is added between runs,
    /// from any thread, makes it readable.
    ///
    /// # Errors
    ///
    /// The result is a duplicate, which the system may refuse.
    ///
    /// # Panics
    ///
    /// If the loop has shut down.
    #[track_caller]
    pub fn backend_fd(&self) -> io::Result<std::os::fd::OwnedFd> {
        let fd = std::os::fd::AsFd::as_fd(&**self.core.poll.poller()).try_clone_to_owned()?;
        self.core.embed();
        Ok(fd)
    }
}

/// Panics if a policy of the [`Builder`] has failed the run.
#[track_caller]
fn raise_failure(core: &Core) {
    if let Some(message) = core.ending.failure.take() {
        panic!("{message}");
    }
}

#[track_caller]
fn forbid_nesting(name: &str) {
    assert!(
        current::with(|core| core.is_none()),
        "`{name}` would block the uvrt loop that is running on this thread: `.await` the future \
         instead, or move the call into `spawn_blocking`"
    );
}

impl Clone for Loop {
    /// Another way to refer to the loop, which does not own it.
    fn clone(&self) -> Self {
        Self::view(self.core.clone())
    }
}

impl Drop for Loop {
    fn drop(&mut self) {
        match (self.owns, self.core.is_running()) {
            (false, _) => {}
            (true, false) => teardown::tear_down(&self.core),
            // From one of its own callbacks. The run that is under way ends first.
            (true, true) => {
                self.core.ending.owner_dropped.set(true);
                self.core.stop();
            }
        }
    }
}

impl fmt::Debug for Loop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loop").field("alive", &self.is_alive()).finish_non_exhaustive()
    }
}
