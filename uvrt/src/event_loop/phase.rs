//! The public words for where a loop is, and for how far it runs.

use std::fmt;

/// A step of an iteration, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Queued writes are sent, and tasks that ran out of budget go on.
    Pending,
    /// [`Idle`](crate::handle::Idle) handles run.
    Idle,
    /// [`Prepare`](crate::handle::Prepare) handles run.
    Prepare,
    /// The loop waits, and runs whatever I/O, the pool or another thread has woken.
    Poll,
    /// [`Check`](crate::handle::Check) handles run, then immediates.
    Check,
    /// Close callbacks run.
    Close,
    /// Timers that are due fire.
    Timers,
}

impl Phase {
    /// Every phase, in the order of an iteration.
    pub const ALL: [Phase; 7] = [
        Phase::Pending,
        Phase::Idle,
        Phase::Prepare,
        Phase::Poll,
        Phase::Check,
        Phase::Close,
        Phase::Timers,
    ];

    /// The phase that this thread's loop is in.
    ///
    /// It is `None` where no loop is running, and before the first phase: in the first poll of
    /// the main future, and in the ticks and tasks that follow it at once.
    ///
    /// ```
    /// use uvrt::Phase;
    ///
    /// uvrt::block_on(async {
    ///     assert_eq!(Phase::current(), None);
    ///     uvrt::node::immediate().await;
    ///     assert_eq!(Phase::current(), Some(Phase::Check));
    /// });
    /// ```
    pub fn current() -> Option<Phase> {
        super::current::with(|core| core?.phase.get())
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["pending", "idle", "prepare", "poll", "check", "close", "timers"][self as usize]
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How far [`Loop::run`](crate::Loop::run) goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RunMode {
    /// Until nothing keeps the loop alive, or it is stopped.
    #[default]
    Default,
    /// One iteration, which may wait for an event.
    Once,
    /// One iteration that does not wait.
    NoWait,
}
