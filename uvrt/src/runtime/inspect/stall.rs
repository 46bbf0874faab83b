//! Watching, from another thread, what holds the loop.

use std::panic::Location;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use crate::event_loop::observer::Work;
use crate::event_loop::task_info::Id;
use crate::event_loop::{Core, Origin, Phase};
use crate::sys::sync::Mutex;
use crate::sys::threads;

/// A task poll or callback that is holding its loop.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stall {
    /// The task, or `None` for a callback.
    pub task: Option<Id>,
    /// The task's name, if it has one.
    pub name: Option<Arc<str>>,
    /// The line that spawned the task or registered the callback.
    pub location: &'static Location<'static>,
    /// The phase, as [`Phase::current`] would give it.
    pub phase: Option<Phase>,
    /// For how long it has held the loop so far.
    pub duration: Duration,
}

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.task {
            Some(id) => write!(f, "task {id}")?,
            None => f.write_str("a callback")?,
        }
        self.name.iter().try_for_each(|name| write!(f, " {name:?}"))?;
        write!(
            f,
            " from {} has held the loop for {} ms, ",
            self.location,
            self.duration.as_millis()
        )?;
        match self.phase {
            Some(phase) => write!(f, "in the {phase} phase"),
            None => f.write_str("before the first phase"),
        }
    }
}

#[derive(Clone)]
pub(super) struct Activity {
    task: Option<Id>,
    name: Option<Arc<str>>,
    origin: Origin,
    phase: Option<Phase>,
    pub(super) since: Instant,
}

impl Activity {
    pub(super) fn new(core: &Core, work: Work<'_>, since: Instant) -> Self {
        let (task, name, origin) = match work {
            Work::Task(task) => (Some(task.id), core.tasks.name_of(task), task.origin),
            Work::Callback(origin) => (None, None, origin),
        };
        Self { task, name, origin, phase: core.phase(), since }
    }

    pub(super) fn into_stall(self) -> Stall {
        let Self { task, name, origin, phase, since } = self;
        Stall { task, name, location: origin, phase, duration: since.elapsed() }
    }
}

#[derive(Default)]
struct Board {
    latest: Mutex<Option<Activity>>,
    /// Whether that is still running. Apart, so that ending takes no lock.
    running: AtomicBool,
}

/// The loop's end of a watch. Dropping it ends the watching thread.
pub(super) struct Watch {
    board: Arc<Board>,
    _alive: mpsc::Sender<()>,
}

impl Watch {
    /// Starts a thread that calls `look` with the loop's latest activity, and with whether that is
    /// still running. `look` returns how long to wait before looking again.
    pub(super) fn start(
        mut look: impl FnMut(Option<Activity>, bool) -> Duration + Send + 'static,
    ) -> io::Result<Self> {
        let (alive, ended) = mpsc::channel();
        let watch = Self { board: Arc::default(), _alive: alive };
        let board = watch.board.clone();
        let started = thread::Builder::new().name("uvrt-watchdog".into()).spawn(move || {
            loop {
                let latest = board.latest.lock();
                let (activity, running) = (latest.clone(), board.running.load(Acquire));
                drop(latest);
                if ended.recv_timeout(look(activity, running))
                    != Err(mpsc::RecvTimeoutError::Timeout)
                {
                    return;
                }
            }
        });
        started.map_err(threads::refused("watchdog"))?;
        Ok(watch)
    }

    pub(super) fn show(&self, activity: Option<&Activity>) {
        let _latest = activity.map(|activity| {
            let mut latest = self.board.latest.lock();
            *latest = Some(activity.clone());
            latest
        });
        self.board.running.store(activity.is_some(), Release);
    }
}

pub(super) fn watch(
    threshold: Duration,
    mut report: impl FnMut(&Stall) + Send + 'static,
) -> io::Result<Watch> {
    let mut reported = None;
    Watch::start(move |latest, running| {
        if let Some(activity) = latest.filter(|latest| running && reported != Some(latest.since)) {
            if let Some(left) = threshold.checked_sub(activity.since.elapsed()) {
                return left;
            }
            reported = Some(activity.since);
            report(&activity.into_stall());
        }
        // Whatever begins now cannot become a stall any sooner.
        threshold.max(Duration::from_micros(100))
    })
}
