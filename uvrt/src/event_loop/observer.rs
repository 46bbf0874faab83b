//! The one hook through which a loop is observed. Unobserved, each event costs one test.

use std::any::Any;

use super::current::Defer;
use super::task_info::TaskInfo;
use super::{Core, Origin, Phase};

/// User code that the loop runs.
#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    Task(&'a TaskInfo),
    Callback(Origin),
}

#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    /// A run begins.
    Enter,
    Leave,
    Phase(Phase),
    /// These nest when a task is polled by the call that spawns it.
    Begin(Work<'a>),
    End,
    /// The loop has nothing to do, and spins or sleeps.
    Sleep,
    Wake,
    /// The loop has shut down.
    Closed,
}

pub(crate) trait Observer: Any {
    fn note(&self, core: &Core, event: Event<'_>);
}

impl Core {
    #[inline]
    pub(crate) fn observe(&self, event: Event<'_>) {
        if let Some(observer) = self.observer.get() {
            notify(&**observer, self, event);
        }
    }

    /// Reports the end of the work when dropped.
    #[inline]
    pub(super) fn begin(&self, work: Work<'_>) -> Defer<impl FnMut() + use<'_>> {
        self.observe(Event::Begin(work));
        Defer(|| self.observe(Event::End))
    }
}

#[cold]
#[inline(never)]
fn notify(observer: &dyn Observer, core: &Core, event: Event<'_>) {
    observer.note(core, event);
}
