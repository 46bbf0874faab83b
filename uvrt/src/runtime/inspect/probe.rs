//! The loop's observer. It passes each event to whichever instruments are switched on.

use std::any::Any;
use std::cell::RefCell;
use std::time::Instant;

use super::metrics::{Meter, Metrics};
use super::stall::{Activity, Watch};
use super::timeline::Timeline;
use crate::event_loop::Core;
use crate::event_loop::observer::{Event, Observer, Work};
use crate::event_loop::running;

#[derive(Default)]
pub(super) struct Probe {
    meter: RefCell<Option<Meter>>,
    watches: RefCell<Vec<Watch>>,
    /// What is running, innermost last. Kept only while there are watches.
    activities: RefCell<Vec<Activity>>,
    pub(super) timeline: Timeline,
}

impl Probe {
    pub(super) fn of(core: &Core) -> &Self {
        let observer: &dyn Any = &**core.observer.get_or_init(|| Box::new(Self::default()));
        observer.downcast_ref().expect("a probe is the only observer")
    }

    pub(super) fn measure(&self, core: &Core, metrics: Metrics) {
        self.meter.borrow_mut().get_or_insert_with(|| Meter::start(core, metrics));
    }

    pub(super) fn add_watch(&self, core: &Core, watch: Watch) {
        self.watches.borrow_mut().push(watch);
        // The task that asks may be the first to block.
        running::with(|task| match task.filter(|task| task.home == Some(core.id())) {
            Some(task) if self.activities.borrow().is_empty() => self.begin(core, Work::Task(task)),
            _ => self.publish(),
        });
    }

    fn begin(&self, core: &Core, work: Work<'_>) {
        let mut activities = self.activities.borrow_mut();
        // The loop has been held since the outermost began.
        let since = activities.first().map_or_else(Instant::now, |outermost| outermost.since);
        activities.push(Activity::new(core, work, since));
        drop(activities);
        self.publish();
    }

    fn publish(&self) {
        let activities = self.activities.borrow();
        self.watches.borrow().iter().for_each(|watch| watch.show(activities.last()));
    }
}

impl Observer for Probe {
    fn note(&self, core: &Core, event: Event<'_>) {
        if let Some(meter) = &mut *self.meter.borrow_mut() {
            meter.note(core, event);
        }
        self.timeline.note(core, event);
        match event {
            _ if self.watches.borrow().is_empty() => {}
            Event::Begin(work) => self.begin(core, work),
            Event::End => {
                self.activities.borrow_mut().pop();
                self.publish();
            }
            Event::Closed => drop(self.watches.take()),
            _ => {}
        }
    }
}
