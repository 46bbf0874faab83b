//! Closing handles, and the close phase.

use std::cell::RefCell;
use std::rc::Rc;

use super::handles::Resource;
use super::{Callback, Core, Key, Phase, Stage};

type Report = (Key, Option<Callback>);

#[derive(Default)]
pub(super) struct Closing {
    next: RefCell<Vec<Report>>,
    /// The batch being reported, last close first, as in libuv.
    batch: RefCell<Vec<Report>>,
}

impl Closing {
    #[inline]
    pub(super) fn is_due(&self) -> bool {
        !self.next.borrow().is_empty() || !self.batch.borrow().is_empty()
    }
}

impl Core {
    /// Closes a handle at once. One with anything to report stays in the table until it has.
    pub(crate) fn close(&self, resource: Rc<dyn Resource>, callback: Option<Callback>) {
        let state = resource.state();
        let first = !state.closing.replace(true);
        let reports = callback.is_some() || first && resource.has_requests();
        if reports && self.stage.get() != Stage::Closed {
            self.closing.next.borrow_mut().push((state.key, callback));
        } else if first {
            self.handles.remove(state.key);
        }
        state.set_active(false);
        if first {
            resource.release();
        }
    }

    /// As in libuv, the batch being reported does not count. What a panic left of it does.
    #[inline]
    pub(crate) fn awaits_close_phase(&self) -> bool {
        match self.phase.get() {
            Some(Phase::Close) => !self.closing.next.borrow().is_empty(),
            _ => self.closing.is_due(),
        }
    }

    #[inline]
    pub(super) fn run_closing(&self) {
        self.enter_phase(Phase::Close);
        if self.closing.is_due() {
            self.report_closes();
        }
    }

    #[inline(never)]
    fn report_closes(&self) {
        self.closing.batch.borrow_mut().append(&mut self.closing.next.borrow_mut());
        loop {
            let Some(key) = self.closing.batch.borrow().last().map(|report| report.0) else {
                return;
            };
            if let Some(resource) = self.handles.get(key) {
                resource.settle();
            }
            let report = self.closing.batch.borrow_mut().pop();
            self.handles.remove(key);
            if let Some((_, Some(callback))) = report {
                self.call(callback.origin, callback.run);
            }
        }
    }

    /// Closes every handle and drops every callback unrun. Says whether there were any.
    pub(crate) fn discard_callbacks(&self) -> bool {
        let any = self.closing.is_due() | self.discard_immediates() | self.run_queue.has_ready();
        self.drain();
        let handles = self.handles.all();
        for resource in &handles {
            self.close(resource.clone(), None);
        }
        self.report_closes();
        any || !handles.is_empty()
    }
}
