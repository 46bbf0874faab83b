//! Delivering, in the poll phase, what other threads have sent.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::inbox::Reason;
use super::shared::Message;
use super::task_info::{Runnable, prefetch_task};
use super::{Core, LoopId};

/// A task that comes by mail is in another core's cache, so it is asked for this far ahead.
const PREFETCH_AHEAD: usize = 3;

#[derive(Default)]
pub(super) struct Mail {
    /// Taken from the inbox and not yet delivered.
    batch: RefCell<VecDeque<Message>>,
    /// How often the inbox has been emptied.
    collections: Cell<u64>,
    /// The bell announced async handles, and they have not all had their turn.
    asyncs_due: Cell<bool>,
}

impl Mail {
    /// There are some only after a callback has panicked.
    #[inline]
    pub(super) fn has_leftovers(&self) -> bool {
        self.asyncs_due.get() || !self.batch.borrow().is_empty()
    }
}

impl Core {
    /// Delivers all that does not come through a descriptor, and says whether there was any.
    #[inline]
    pub(super) fn deliver_wakes(&self) -> bool {
        let any = self.shared.inbox.bell.has_rung()
            || self.mail.has_leftovers()
            || self.handles.any_woken();
        if any {
            self.answer_bell();
        }
        any
    }

    /// Pool results come before async handles, as in libuv.
    #[inline(never)]
    fn answer_bell(&self) {
        self.timers.forget_now();
        let reasons = self.shared.inbox.bell.answer();
        if reasons.has(Reason::Async) {
            self.mail.asyncs_due.set(true);
        }
        if reasons.has(Reason::Mail) {
            self.mail.collections.set(self.mail.collections.get() + 1);
            self.shared.inbox.move_into(&mut self.mail.batch.borrow_mut());
        }
        self.deliver_mail();
        if self.mail.asyncs_due.get() {
            self.run_asyncs();
            self.mail.asyncs_due.set(false);
        }
        self.fire_woken_handles(0);
    }

    /// Changes whenever a poll phase takes in what other threads have sent.
    pub(crate) fn mail_round(&self) -> (LoopId, u64) {
        (self.id(), self.mail.collections.get())
    }

    pub(crate) fn deliver_mail(&self) {
        loop {
            let Some(message) = self.mail.batch.borrow_mut().pop_front() else { return };
            for message in [Some(&message), self.mail.batch.borrow().get(PREFETCH_AHEAD)] {
                if let Some(Message::Woken(task) | Message::Spawned(task)) = message {
                    prefetch_task(task);
                }
            }
            self.run_woken_by(|| {
                match message {
                    Message::Woken(task) => self.run_queue.push(task),
                    Message::Spawned(task) => self.receive(task),
                    Message::Handle(handle) => self.queue_woken(handle),
                    Message::Call(call) => call(self),
                }
                true
            });
        }
    }

    /// Refuses further messages. Those already accepted are left for `deliver_mail`.
    pub(crate) fn close_inbox(&self) {
        self.shared.inbox.close_into(&mut self.mail.batch.borrow_mut());
    }

    /// Takes the tasks out of the undelivered mail.
    pub(super) fn take_mailed_tasks(&self) -> Vec<Runnable> {
        let mail = self.mail.batch.take();
        let (mut tasks, mut calls) = (Vec::new(), VecDeque::new());
        for message in mail {
            match message {
                Message::Woken(task) | Message::Spawned(task) => tasks.push(task),
                call => calls.push_back(call),
            }
        }
        self.mail.batch.replace(calls);
        tasks
    }
}
