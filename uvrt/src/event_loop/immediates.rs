//! The queue of immediates, and the check phase.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem;
use std::task::{Poll, Waker};

use super::hooks::Hook;
use super::target::Target;
use super::{Callback, Core, Origin, Phase};

/// An immediate's number in the order of all that its loop has had.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImmediateKey(u64);

enum Immediate {
    Callback { callback: Callback, referenced: bool },
    Future(Target),
    Cleared,
}

#[derive(Default)]
pub(crate) struct Immediates {
    queue: RefCell<VecDeque<Immediate>>,
    /// The number of the one at the front.
    front: Cell<u64>,
    referenced: Cell<usize>,
    futures: Cell<usize>,
}

impl Immediates {
    #[inline]
    pub(crate) fn keep_alive(&self) -> bool {
        self.referenced.get() > 0
    }

    /// An unreferenced callback lets the loop sleep, as in Node.
    #[inline]
    pub(super) fn forbid_sleep(&self) -> bool {
        self.keep_alive() || self.futures.get() > 0
    }

    #[inline]
    pub(crate) fn push_callback(&self, callback: Callback) -> ImmediateKey {
        self.push(Immediate::Callback { callback, referenced: true })
    }

    pub(crate) fn clear(&self, key: ImmediateKey) {
        self.replace(key, Immediate::Cleared);
    }

    /// `None` once it has run or been cleared.
    pub(crate) fn has_ref(&self, key: ImmediateKey) -> Option<bool> {
        match self.queue.borrow().get(self.index(key)?)? {
            Immediate::Callback { referenced, .. } => Some(*referenced),
            _ => None,
        }
    }

    pub(crate) fn set_ref(&self, key: ImmediateKey, referenced: bool) {
        if let Some(Immediate::Callback { callback, .. }) = self.replace(key, Immediate::Cleared) {
            self.replace(key, Immediate::Callback { callback, referenced });
        }
    }

    pub(crate) fn for_each_future(&self, mut visit: impl FnMut(&Target)) {
        for immediate in &*self.queue.borrow() {
            if let Immediate::Future(target) = immediate {
                visit(target);
            }
        }
    }

    /// Gives each one's origin, and whether it is referenced.
    pub(crate) fn for_each_callback(&self, mut visit: impl FnMut(Origin, bool)) {
        for immediate in &*self.queue.borrow() {
            if let Immediate::Callback { callback, referenced } = immediate {
                visit(callback.origin, *referenced);
            }
        }
    }

    fn index(&self, key: ImmediateKey) -> Option<usize> {
        key.0.checked_sub(self.front.get()).map(|index| index as usize)
    }

    #[inline]
    fn count(&self, immediate: &Immediate, change: isize) {
        let counter = match immediate {
            Immediate::Callback { referenced: true, .. } => &self.referenced,
            Immediate::Future(_) => &self.futures,
            _ => return,
        };
        counter.set(counter.get().wrapping_add_signed(change));
    }

    #[inline]
    fn push(&self, immediate: Immediate) -> ImmediateKey {
        self.count(&immediate, 1);
        let mut queue = self.queue.borrow_mut();
        queue.push_back(immediate);
        ImmediateKey(self.front.get() + queue.len() as u64 - 1)
    }

    fn replace(&self, key: ImmediateKey, new: Immediate) -> Option<Immediate> {
        let index = self.index(key)?;
        self.count(&new, 1);
        let old = mem::replace(&mut self.queue.borrow_mut()[index], new);
        self.count(&old, -1);
        Some(old)
    }

    #[inline]
    fn pop(&self) -> Option<Immediate> {
        let immediate = self.queue.borrow_mut().pop_front()?;
        self.front.set(self.front.get() + 1);
        self.count(&immediate, -1);
        Some(immediate)
    }
}

impl Core {
    #[inline]
    pub(crate) fn wake_in_check_phase(&self, waker: &Waker) -> ImmediateKey {
        self.immediates.push(Immediate::Future(self.target_for(waker)))
    }

    /// Ready once the immediate's turn has come. Until then `waker` is the one that it will wake.
    #[inline]
    pub(crate) fn poll_immediate(&self, key: ImmediateKey, waker: &Waker) -> Poll<()> {
        if key.0 < self.immediates.front.get() {
            return Poll::Ready(());
        }
        self.immediates.replace(key, Immediate::Future(self.target_for(waker)));
        Poll::Pending
    }

    /// Drops the callbacks and wakes the futures. Says whether there were any.
    pub(super) fn discard_immediates(&self) -> bool {
        let any = !self.immediates.queue.borrow().is_empty();
        while let Some(immediate) = self.immediates.pop() {
            if let Immediate::Future(target) = immediate {
                target.wake(self);
            }
        }
        any
    }

    /// Check handles, then the immediates that were set before the phase began.
    #[inline]
    pub(super) fn run_check(&self) {
        let due = self.immediates.queue.borrow().len();
        self.run_hooks(Hook::Check, Phase::Check);
        for _ in 0..due {
            match self.immediates.pop() {
                Some(Immediate::Callback { callback, .. }) => {
                    self.call(callback.origin, callback.run)
                }
                Some(Immediate::Future(target)) => self.fire(target),
                Some(Immediate::Cleared) | None => {}
            }
        }
    }
}
