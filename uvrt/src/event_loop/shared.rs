//! The half of a loop that any thread may hold, and the directory that finds it by id.
//!
//! Tasks and timers carry only the id, so making one touches no reference count.

use std::any::Any;
use std::num::NonZeroU32;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use super::Core;
use super::clock::Clock;
use super::handles::HandleWaker;
use super::inbox::Inbox;
pub(crate) use super::inbox::Reason;
use super::task_info::Runnable;
use crate::sys::fork::{PerProcess, Process};
use crate::sys::padded::Padded;
use crate::sys::poller::Poller;
use crate::sys::sync::Mutex;
use crate::sys::sync::atomic::{AtomicBool, AtomicUsize};

/// Names a loop. An id comes round again only after four billion others, and never while in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LoopId(NonZeroU32);

pub(crate) enum Message {
    Woken(Runnable),
    Spawned(Runnable),
    Handle(Arc<HandleWaker>),
    Call(Box<dyn FnOnce(&Core) + Send>),
}

/// Apart, so that loops on different cores do not slow each other's wakes.
type Shard = Padded<Mutex<Vec<Arc<Shared>>>>;

const SHARDS: usize = 32;

static DIRECTORY: PerProcess<Box<[Shard]>> =
    PerProcess::new(|| (0..SHARDS).map(|_| Shard::default()).collect());

impl LoopId {
    /// Never zero.
    #[inline]
    pub(super) fn number(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(super) fn from_number(number: u32) -> Option<Self> {
        NonZeroU32::new(number).map(Self)
    }

    fn shard(self) -> &'static Mutex<Vec<Arc<Shared>>> {
        &DIRECTORY.get()[self.number() as usize % SHARDS].0
    }
}

/// Calls its argument inside another library's thread-local context.
pub(crate) type Context = fn(&mut dyn FnMut());

pub(crate) fn in_context<R>(context: Option<Context>, f: impl FnOnce() -> R) -> R {
    let Some(context) = context else { return f() };
    let (mut f, mut result) = (Some(f), None);
    context(&mut || result = f.take().map(|f| f()));
    result.expect("a context calls its argument once")
}

pub(crate) struct Shared {
    pub(crate) id: LoopId,
    pub(crate) process: Process,
    pub(crate) clock: Clock,
    /// Whether the loop, and a pool worker that has served it, may spin before sleeping.
    pub(crate) spins: AtomicBool,
    pub(crate) jobs: JobCounts,
    /// Surrounds every run of the loop, and every one of its pool jobs.
    pub(crate) context: OnceLock<Context>,
    /// Where the observer keeps what other threads read.
    pub(crate) measurements: OnceLock<Arc<dyn Any + Send + Sync>>,
    pub(super) inbox: Padded<Inbox<Message>>,
    /// Tasks that other threads have spawned and the loop has not seen yet.
    pub(super) arrivals: AtomicUsize,
    /// Weak, so that teardown closes the descriptors whoever still holds this.
    poller: Weak<Poller>,
}

/// The pool jobs that a loop has submitted and that have not ended.
#[derive(Default)]
pub(crate) struct JobCounts {
    /// Those that teardown waits for.
    pub(crate) awaited: JobTally,
    pub(crate) others: JobTally,
    /// Whether the loop must be woken when either kind runs out.
    watched: AtomicBool,
}

/// Two counts that only grow, so that the loop and a worker each keep their own in cache.
#[derive(Default)]
pub(crate) struct JobTally {
    submitted: Padded<AtomicUsize>,
    ended: Padded<AtomicUsize>,
}

impl Shared {
    pub(super) fn register(poller: &Arc<Poller>) -> Arc<Self> {
        static LAST_ID: AtomicU32 = AtomicU32::new(0);
        loop {
            let number = LAST_ID.fetch_add(1, Relaxed).wrapping_add(1);
            let Some(id) = LoopId::from_number(number) else { continue };
            let mut shard = id.shard().lock();
            if shard.iter().all(|other| other.id != id) {
                let shared = Arc::new(Self::new(id, poller));
                shard.push(shared.clone());
                return shared;
            }
        }
    }

    fn new(id: LoopId, poller: &Arc<Poller>) -> Self {
        Self {
            id,
            process: Process::current(),
            clock: Clock::default(),
            spins: AtomicBool::new(true),
            jobs: JobCounts::default(),
            context: OnceLock::new(),
            measurements: OnceLock::new(),
            inbox: Padded(Inbox::new()),
            arrivals: AtomicUsize::new(0),
            poller: Arc::downgrade(poller),
        }
    }

    pub(crate) fn unregister(&self) {
        self.id.shard().lock().retain(|other| other.id != self.id);
    }

    pub(crate) fn find(id: LoopId) -> Option<Arc<Self>> {
        id.shard().lock().iter().find(|shared| shared.id == id).cloned()
    }

    /// Every loop of the process, oldest first.
    #[cfg_attr(not(unix), allow(dead_code))]
    pub(crate) fn all() -> Vec<Arc<Self>> {
        let mut all: Vec<Arc<Self>> = Vec::new();
        for shared in DIRECTORY.get().iter().flat_map(|shard| shard.0.lock().clone()) {
            all.insert(all.partition_point(|other| other.id.0 < shared.id.0), shared);
        }
        all
    }

    #[inline]
    pub(crate) fn context(&self) -> Option<Context> {
        self.context.get().copied()
    }

    /// Queues `message` for the poll phase. A loop that is gone, or a parent's, gives it back.
    pub(crate) fn post(&self, message: Message) -> Result<(), Message> {
        if !self.process.is_current() {
            return Err(message);
        }
        if self.inbox.push(message)? {
            self.ring(Reason::Mail);
        }
        Ok(())
    }

    /// Takes no lock, and makes a system call only if the loop is asleep.
    pub(crate) fn ring(&self, reason: Reason) {
        if self.inbox.bell.ring(reason) {
            self.notify();
        }
    }

    pub(super) fn notify(&self) {
        if let Some(poller) = self.poller.upgrade() {
            poller.notify();
        }
    }

    #[inline]
    pub(super) fn has_arrivals(&self) -> bool {
        self.arrivals.load(Relaxed) > 0
    }

    /// Takes a job off `tally`, which is one of [`Self::jobs`].
    pub(crate) fn end_job(&self, tally: &JobTally) {
        let ended = tally.ended.fetch_add(1, AcqRel).wrapping_add(1);
        if self.jobs.watched.load(Relaxed) && ended == tally.submitted.load(Relaxed) {
            self.ring(Reason::Review);
        }
    }
}

impl JobTally {
    #[inline]
    pub(crate) fn add(&self) {
        self.submitted.fetch_add(1, Relaxed);
    }
}

impl JobCounts {
    /// Counts the awaited jobs and the others, and asks to be woken when either kind runs out.
    pub(crate) fn watch(&self) -> (usize, usize) {
        self.watched.store(true, Relaxed);
        let tallies = [&self.awaited, &self.others];
        // Adding zero makes this a write, so a job that ends after it sees the flag. The ends are
        // read first, since a job may submit another before it ends.
        let ended = tallies.map(|tally| tally.ended.fetch_add(0, AcqRel));
        let left = |kind: usize| tallies[kind].submitted.load(Relaxed).wrapping_sub(ended[kind]);
        (left(0), left(1))
    }
}
