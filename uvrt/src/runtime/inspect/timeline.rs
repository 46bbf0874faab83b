//! `tracing` spans, at level `TRACE` and with target `uvrt`, for phases, polls and callbacks.

use std::cell::{Cell, RefCell};

use tracing::span::EnteredSpan;
use tracing::{Level, field, span_enabled, trace_span};

use super::probe::Probe;
use crate::event_loop::observer::{Event, Work};
use crate::event_loop::{Core, Phase};

#[derive(Default)]
pub(super) struct Timeline {
    on: Cell<bool>,
    /// Opened by the first thing that happens in a phase, so that empty ones leave no trace.
    phase: Cell<Option<EnteredSpan>>,
    inner: RefCell<Vec<EnteredSpan>>,
}

/// Asked at the start of each run, so that a loop which nobody listens to pays nothing.
pub(in crate::runtime) fn attach(core: &Core) {
    if span_enabled!(target: "uvrt", Level::TRACE) {
        Probe::of(core).timeline.on.set(true);
    }
}

impl Timeline {
    #[inline]
    pub(super) fn note(&self, core: &Core, event: Event<'_>) {
        match event {
            _ if !self.on.get() => {}
            Event::Phase(Phase::Pending) if core.has_pending() => {
                self.phase.take();
                self.open_phase(core);
            }
            Event::Phase(_) | Event::Leave => drop(self.phase.take()),
            Event::Begin(_) | Event::Sleep => {
                self.open_phase(core);
                let span = work_span(core, event).entered();
                self.inner.borrow_mut().push(span);
            }
            Event::End | Event::Wake => {
                let span = self.inner.borrow_mut().pop();
                drop(span);
            }
            Event::Enter | Event::Closed => {}
        }
    }

    fn open_phase(&self, core: &Core) {
        let open =
            self.phase.take().or_else(|| core.phase().map(|phase| phase_span(phase).entered()));
        self.phase.set(open);
    }
}

/// A span's name must be a literal.
fn phase_span(phase: Phase) -> tracing::Span {
    match phase {
        Phase::Pending => trace_span!(target: "uvrt", "pending"),
        Phase::Idle => trace_span!(target: "uvrt", "idle"),
        Phase::Prepare => trace_span!(target: "uvrt", "prepare"),
        Phase::Poll => trace_span!(target: "uvrt", "poll"),
        Phase::Check => trace_span!(target: "uvrt", "check"),
        Phase::Close => trace_span!(target: "uvrt", "close"),
        Phase::Timers => trace_span!(target: "uvrt", "timers"),
    }
}

fn work_span(core: &Core, event: Event<'_>) -> tracing::Span {
    match event {
        Event::Begin(Work::Task(task)) => {
            let name = core.tasks.name_of(task).map(field::debug);
            trace_span!(target: "uvrt", "task", id = %task.id, name, location = %task.origin)
        }
        Event::Begin(Work::Callback(origin)) => {
            trace_span!(target: "uvrt", "callback", location = %origin)
        }
        _ => trace_span!(target: "uvrt", "wait"),
    }
}
