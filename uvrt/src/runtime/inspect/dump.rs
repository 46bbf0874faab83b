//! What a dump holds, and how it reads.

use std::fmt;
use std::net::SocketAddr;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use crate::event_loop::task_info::Id;

/// Every live task, handle and request of a loop. Those that keep it alive come first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dump {
    /// The name of the loop's thread.
    pub thread: Option<String>,
    /// One for each task, handle and request.
    pub entries: Vec<Entry>,
}

/// One thing that is alive on a loop.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// What it is.
    pub kind: EntryKind,
    /// A task's name, if it has one.
    pub name: Option<Arc<str>>,
    /// The line that made it, or that last started it.
    pub location: &'static Location<'static>,
    /// What it waits on. Empty for a handle that is stopped.
    pub waits: Vec<Wait>,
    /// Whether the loop, or its teardown, waits for it.
    pub keeps_alive: bool,
}

/// What an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EntryKind {
    /// A spawned future, or the main one.
    Task(Id),
    /// A job that is queued or running on the pool.
    Job(Id),
    /// A handle or a request, with a few words for its kind, such as `"timer"`.
    Handle(&'static str),
}

/// What an [`Entry`] waits on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wait {
    /// Nothing: it is running, or about to.
    Nothing,
    /// A timer, due after this long.
    Timer(Duration),
    /// A descriptor.
    #[non_exhaustive]
    Io {
        /// Its number.
        descriptor: u64,
        /// Whether it waits to write, as opposed to read or accept.
        writing: bool,
        /// An internet socket's own address.
        local: Option<SocketAddr>,
        /// And its peer's.
        peer: Option<SocketAddr>,
    },
    /// A pool job that it submitted.
    Job(Id),
    /// A free thread of the pool.
    PoolThread,
    /// Its phase in the next iteration.
    NextIteration,
    /// Something that uvrt cannot see into, such as a channel, a lock or another task.
    Elsewhere,
}

impl fmt::Display for Dump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the loop")?;
        self.thread.iter().try_for_each(|name| write!(f, " on thread {name:?}"))?;
        let holding = self.entries.iter().filter(|entry| entry.keeps_alive).count();
        write!(f, ": {} live, {holding} keeping it alive (*)", self.entries.len())?;
        self.entries.iter().try_for_each(|entry| write!(f, "\n{entry}"))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.keeps_alive { "* " } else { "  " })?;
        match self.kind {
            EntryKind::Task(id) => write!(f, "task {id}")?,
            EntryKind::Job(id) => write!(f, "pool job {id}")?,
            EntryKind::Handle(kind) => f.write_str(kind)?,
        }
        self.name.iter().try_for_each(|name| write!(f, " {name:?}"))?;
        write!(f, " from {}", self.location)?;
        if self.waits.is_empty() {
            return f.write_str("\n    is stopped");
        }
        self.waits.iter().try_for_each(|wait| write!(f, "\n    {wait}"))
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("is running, or about to"),
            Self::Timer(left) => write!(f, "waits for a timer due in {left:.1?}"),
            Self::Io { descriptor, writing, local, peer } => {
                write!(
                    f,
                    "waits to {} descriptor {descriptor}",
                    if *writing { "write" } else { "read" }
                )?;
                local.iter().try_for_each(|local| write!(f, ", at {local}"))?;
                peer.iter().try_for_each(|peer| write!(f, ", connected to {peer}"))
            }
            Self::Job(id) => write!(f, "waits for pool job {id}"),
            Self::PoolThread => f.write_str("waits for a pool thread"),
            Self::NextIteration => f.write_str("waits for the next iteration"),
            Self::Elsewhere => f.write_str("waits for a channel, a lock, a task or another thread"),
        }
    }
}
