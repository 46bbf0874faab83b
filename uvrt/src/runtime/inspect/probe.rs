//! The loop's observer. It passes each event to whichever instruments are switched on.

use std::any::Any;
use std::cell::{Cell, RefCell};

use super::board::Activity;
use super::metrics::{Meter, Metrics};
use super::stall::Watch;
use super::timeline::Timeline;
use crate::event_loop::Core;
use crate::event_loop::clock::Moment;
use crate::event_loop::observer::{Event, Observer, Work};
use crate::event_loop::running;

#[derive(Default)]
pub(super) struct Probe {
    meter: RefCell<Option<Meter>>,
    watches: RefCell<Vec<Watch>>,
    /// What is running. Kept only while there are watches.
    activity: Cell<Option<Activity>>,
    /// What that is nested in.
    outer: RefCell<Vec<Activity>>,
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
        // The task that asks may be the first to block.
        let asking = running::with(|task| {
            task.filter(|task| task.home == Some(core.id()))
                .map(|task| Activity { task: Some(task.id), origin: task.origin })
        });
        self.activity.set(self.activity.get().or(asking));
        watch.board.begin(Moment::real(), core.phase());
        self.watches.borrow_mut().push(watch);
        self.show_again(core);
    }

    #[inline]
    fn begin(&self, core: &Core, work: Work<'_>) {
        let (activity, name) = match work {
            Work::Task(task) => {
                (Activity { task: Some(task.id), origin: task.origin }, core.tasks.name_of(task))
            }
            Work::Callback(origin) => (Activity { task: None, origin }, None),
        };
        // The loop has been held since the outermost began.
        let since = match self.activity.replace(Some(activity)) {
            None => Some(Moment::real()),
            Some(outer) => {
                self.outer.borrow_mut().push(outer);
                None
            }
        };
        for watch in &*self.watches.borrow() {
            since.inspect(|&since| watch.board.begin(since, core.phase()));
            watch.board.show(activity, name.as_ref());
        }
    }

    #[inline]
    fn end(&self, core: &Core) {
        self.activity.set(self.outer.borrow_mut().pop());
        match self.activity.get() {
            None => self.watches.borrow().iter().for_each(|watch| watch.board.end()),
            Some(_) => self.show_again(core),
        }
    }

    #[cold]
    fn show_again(&self, core: &Core) {
        let Some(activity) = self.activity.get() else { return };
        let name = activity.task.and_then(|id| core.tasks.name_by_id(id));
        self.watches.borrow().iter().for_each(|watch| watch.board.show(activity, name.as_ref()));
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
            Event::End => self.end(core),
            Event::Closed => drop(self.watches.take()),
            _ => {}
        }
    }
}
