//! Without feature `tracing` there is no timeline.

use crate::event_loop::Core;
use crate::event_loop::observer::Event;

#[derive(Default)]
pub(super) struct Timeline {}

impl Timeline {
    pub(super) fn note(&self, _: &Core, _: Event<'_>) {}
}

pub(in crate::runtime) fn attach(_: &Core) {}
