//! The pending phase: what a stream has gathered is sent here, in one system call.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Core, Key, Phase};

/// After the poll phase, as in libuv.
const EXTRA_PASSES: usize = 8;

/// The queue of a future's stream. It has no callbacks, and counts only through its task.
pub(crate) trait Batch {
    fn send(self: Arc<Self>);
}

pub(crate) enum Writer {
    Handle(Key),
    Future(Arc<dyn Batch>),
}

pub(super) type Queue = VecDeque<Writer>;

impl Core {
    pub(crate) fn queue_pending(&self, writer: Writer) {
        self.pending.borrow_mut().push_back(writer);
        self.wake_host();
    }

    #[inline]
    pub(crate) fn has_pending(&self) -> bool {
        !self.pending.borrow().is_empty()
    }

    #[inline]
    pub(super) fn run_pending(&self) {
        self.enter_phase(Phase::Pending);
        self.resume_deferred();
        if self.has_pending() {
            self.pending_pass();
        }
    }

    #[inline]
    pub(super) fn settle_pending(&self) {
        for _ in 0..EXTRA_PASSES {
            if !self.has_pending() {
                break;
            }
            self.enter_phase(Phase::Pending);
            self.pending_pass();
        }
    }

    /// Writers that are queued meanwhile wait for the next pass.
    #[inline(never)]
    fn pending_pass(&self) {
        let due = self.pending.borrow().len();
        for _ in 0..due {
            let Some(writer) = self.pending.borrow_mut().pop_front() else { break };
            match writer {
                Writer::Handle(key) => self.fire_handle(key),
                Writer::Future(batch) => batch.send(),
            }
            self.drain();
        }
    }

    /// Gives every writer one try, since the loop is about to stop. Callbacks wait for a pass.
    pub(crate) fn send_queued(&self) {
        if !self.shared.process.is_current() {
            return;
        }
        let due = self.pending.borrow().len();
        for _ in 0..due {
            let Some(writer) = self.pending.borrow_mut().pop_front() else { break };
            match writer {
                Writer::Handle(key) => {
                    if let Some(resource) = self.handles.get(key) {
                        self.pending.borrow_mut().push_back(writer);
                        resource.send_queued();
                    }
                }
                Writer::Future(batch) => batch.send(),
            }
        }
    }
}
