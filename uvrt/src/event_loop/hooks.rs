//! The lists of idle, prepare, check and async handles, and the phases that run the first three.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::current::Defer;
use super::handles::Resource;
use super::{Core, Phase};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Hook {
    Idle,
    Prepare,
    Check,
    Async,
}

/// A handle's place in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Seat(u64);

type Occupant = Option<Rc<dyn Resource>>;

/// Handles in the order in which they joined. Leaving makes a gap, so a pass can go by index.
#[derive(Default)]
pub(crate) struct Roster {
    seats: RefCell<Vec<(Seat, Occupant)>>,
    joined: Cell<u64>,
    present: Cell<usize>,
    in_pass: Cell<bool>,
}

#[derive(Default)]
pub(crate) struct Hooks([Roster; 4]);

impl std::ops::Index<Hook> for Hooks {
    type Output = Roster;

    #[inline]
    fn index(&self, hook: Hook) -> &Roster {
        &self.0[hook as usize]
    }
}

impl Roster {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.present.get() == 0
    }

    pub(crate) fn join(&self, handle: Rc<dyn Resource>) -> Seat {
        let mut seats = self.seats.borrow_mut();
        let seat = Seat(self.joined.replace(self.joined.get() + 1));
        seats.push((seat, Some(handle)));
        self.present.set(self.present.get() + 1);
        seat
    }

    pub(crate) fn leave(&self, seat: Seat) {
        let mut seats = self.seats.borrow_mut();
        if let Ok(index) = seats.binary_search_by_key(&seat, |(seat, _)| *seat) {
            // Never the last reference: the caller has one.
            seats[index].1 = None;
            self.present.set(self.present.get() - 1);
        }
        drop(seats);
        self.close_gaps();
    }

    #[inline]
    fn close_gaps(&self) {
        if self.seats.borrow().len() > 2 * self.present.get() && !self.in_pass.get() {
            self.seats.borrow_mut().retain(|(_, handle)| handle.is_some());
        }
    }

    /// Fires the handles that had joined when it began and have not left by their turn.
    #[inline(never)]
    fn pass<I: Iterator<Item = usize>>(&self, order: impl FnOnce(usize) -> I) {
        self.in_pass.set(true);
        let _end = Defer(|| {
            self.in_pass.set(false);
            self.close_gaps();
        });
        let count = self.seats.borrow().len();
        for index in order(count) {
            let handle = self.seats.borrow()[index].1.clone();
            if let Some(handle) = handle {
                handle.fire();
            }
        }
    }
}

impl Core {
    /// The handle started last runs first, as in libuv.
    #[inline]
    pub(super) fn run_hooks(&self, hook: Hook, phase: Phase) {
        self.enter_phase(phase);
        if !self.hooks[hook].is_empty() {
            self.hooks[hook].pass(|count| (0..count).rev());
        }
    }

    /// Offers every async handle its turn, oldest first.
    pub(super) fn run_asyncs(&self) {
        self.hooks[Hook::Async].pass(|count| 0..count);
    }
}
