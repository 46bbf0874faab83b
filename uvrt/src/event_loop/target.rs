//! Whom a timer or an immediate tells when its turn comes.
//!
//! Nearly always it is the task that asked. The registry holds that task's waker already, so a slot
//! number saves cloning and dropping another: two atomic operations.

use std::task::Waker;

use super::running;
use super::task_info::Kind;
use super::{Core, Key};

#[derive(Default)]
pub(crate) struct Target(Whom);

/// In two levels, so that it is no larger than a waker.
enum Whom {
    Waker(Waker),
    Known(Known),
}

#[derive(Clone, Copy)]
enum Known {
    /// `check` is part of the task's id, to tell it from the slot's next owner.
    Task {
        slot: u32,
        check: u16,
    },
    /// Needs no generation, since a handle cancels its timer when it closes.
    Handle {
        slot: u32,
    },
    Nobody,
}

impl Default for Whom {
    fn default() -> Self {
        Self::Known(Known::Nobody)
    }
}

impl From<Waker> for Target {
    fn from(waker: Waker) -> Self {
        Self(Whom::Waker(waker))
    }
}

impl From<Key> for Target {
    fn from(handle: Key) -> Self {
        Self(Whom::Known(Known::Handle { slot: handle.slot() as u32 }))
    }
}

impl Target {
    /// Whether it is known to wake the same task as `waker`.
    #[inline]
    pub(super) fn is(&self, waker: &Waker) -> bool {
        matches!(&self.0, Whom::Waker(own) if own.will_wake(waker))
    }

    /// The key of the handle, if it is one.
    pub(crate) fn handle(&self, core: &Core) -> Option<Key> {
        let Whom::Known(Known::Handle { slot }) = self.0 else { return None };
        core.handles.key_at(slot)
    }

    /// Gives `f` the waker, unless it is a handle or a task that has finished.
    #[inline]
    pub(crate) fn with_waker(&self, core: &Core, f: impl FnOnce(&Waker)) {
        match self.0 {
            Whom::Waker(ref waker) => f(waker),
            // Waking one of this loop's tasks runs no user code, so the registry can stay borrowed.
            Whom::Known(Known::Task { slot, check }) => core.tasks.with_parked(slot, |task| {
                if task.info().id.check() == check {
                    f(&task.waker);
                }
            }),
            Whom::Known(_) => {}
        }
    }

    /// Wakes it, unless it is a handle.
    #[inline]
    pub(crate) fn wake(self, core: &Core) {
        match self.0 {
            Whom::Waker(waker) => waker.wake(),
            Whom::Known(_) => self.with_waker(core, Waker::wake_by_ref),
        }
    }

    #[inline]
    pub(super) fn task_slot(&self) -> Option<u32> {
        if let Whom::Known(Known::Task { slot, .. }) = self.0 { Some(slot) } else { None }
    }
}

impl Core {
    /// A target that has the effect of `waker`.
    #[inline]
    pub(crate) fn target_for(&self, waker: &Waker) -> Target {
        running::with_waker(|running| match running {
            Some((task, own))
                if own.will_wake(waker)
                    && task.home == Some(self.id())
                    && task.kind != Kind::Job =>
            {
                Target(Whom::Known(Known::Task { slot: task.park(own), check: task.id.check() }))
            }
            _ => waker.clone().into(),
        })
    }

    /// Runs `target`, and then the ticks and tasks that follow from that.
    #[inline]
    pub(super) fn fire(&self, target: Target) {
        match target.handle(self) {
            Some(key) => self.fire_handle(key),
            None => {
                target.wake(self);
                self.drain();
            }
        }
    }
}
