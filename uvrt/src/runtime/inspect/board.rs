//! Where a loop shows a watchdog what it is running.
//!
//! It is written at every poll, so it takes no lock unless the task has a name. A reader cares only
//! for what has stood still for a while, and checks afterwards that it still does.
#![allow(unsafe_code)]

use std::num::NonZeroU64;
use std::panic::Location;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicPtr, AtomicU8, AtomicU64};

use super::Stall;
use crate::event_loop::clock::Moment;
use crate::event_loop::task_info::Id;
use crate::event_loop::{Origin, Phase};
use crate::sys::sync::Mutex;

/// A task poll or a callback.
#[derive(Clone, Copy)]
pub(super) struct Activity {
    pub(super) task: Option<Id>,
    pub(super) origin: Origin,
}

#[derive(Default)]
pub(super) struct Board {
    /// When the outermost of the latest activities began, in real time.
    since: AtomicI64,
    is_running: AtomicBool,
    task: AtomicU64,
    origin: AtomicPtr<Location<'static>>,
    phase: AtomicU8,
    last_name: Mutex<Option<(Option<Id>, Arc<str>)>>,
}

impl Board {
    #[inline]
    pub(super) fn begin(&self, since: Moment, phase: Option<Phase>) {
        self.since.store(since.0, Relaxed);
        self.phase.store(phase.map_or(u8::MAX, |phase| phase as u8), Relaxed);
    }

    #[inline]
    pub(super) fn show(&self, activity: Activity, name: Option<&Arc<str>>) {
        if let Some(name) = name {
            *self.last_name.lock() = Some((activity.task, name.clone()));
        }
        self.task.store(activity.task.map_or(0, |id| id.0.get()), Release);
        self.origin.store(ptr::from_ref(activity.origin).cast_mut(), Release);
        self.is_running.store(true, Release);
    }

    #[inline]
    pub(super) fn end(&self) {
        self.is_running.store(false, Release);
    }

    pub(super) fn last_began(&self) -> Moment {
        Moment(self.since.load(Acquire))
    }

    /// What is running, and since when.
    pub(super) fn running(&self) -> Option<(Moment, Stall)> {
        let (since, now) = (self.last_began(), Moment::real());
        if !self.is_running.load(Acquire) {
            return None;
        }
        let task = NonZeroU64::new(self.task.load(Acquire)).map(Id);
        // SAFETY: the pointer is null, or was made from a `&'static Location`.
        let location = unsafe { self.origin.load(Acquire).as_ref() }?;
        let phase = Phase::ALL.get(usize::from(self.phase.load(Acquire))).copied();
        let name =
            self.last_name.lock().clone().filter(|(id, _)| *id == task).map(|(_, name)| name);
        let stall = Stall { task, name, location, phase, duration: now.since(since) };
        (self.last_began() == since).then_some((since, stall))
    }
}
