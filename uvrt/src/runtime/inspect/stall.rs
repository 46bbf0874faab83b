//! Watching, from another thread, what holds the loop.

use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use super::board::Board;
use crate::event_loop::Phase;
use crate::event_loop::task_info::Id;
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

/// The loop's end of a watch. Dropping it ends the watching thread.
pub(super) struct Watch {
    pub(super) board: Arc<Board>,
    _alive: threads::Token,
}

impl Watch {
    /// Starts a thread that calls `look` with the board. It returns how long to wait before looking
    /// again.
    pub(super) fn start(
        mut look: impl FnMut(&Board) -> Duration + Send + 'static,
    ) -> io::Result<Self> {
        let (alive, ended) = threads::token();
        let watch = Self { board: Arc::default(), _alive: alive };
        let board = watch.board.clone();
        let keep_looking = move || {
            while !ended.comes_within(look(&board)) {}
        };
        threads::start("watchdog", Box::new(keep_looking))?;
        Ok(watch)
    }
}

pub(super) fn watch(
    threshold: Duration,
    mut report: impl FnMut(&Stall) + Send + 'static,
) -> io::Result<Watch> {
    let mut reported = None;
    Watch::start(move |board| {
        if let Some((since, stall)) = board.running().filter(|(since, _)| reported != Some(*since))
        {
            if let Some(left) = threshold.checked_sub(stall.duration) {
                return left;
            }
            reported = Some(since);
            report(&stall);
        }
        // Whatever begins now cannot become a stall any sooner.
        threshold.max(Duration::from_micros(100))
    })
}
