//! The lists of idle, prepare, check and async handles, and the phases that run the first three.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::current::Defer;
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

/// What a handle does when its turn comes.
pub(crate) type Turn = Rc<dyn Fn()>;

/// Handles in the order in which they joined. Leaving makes a gap, so a pass can go by index.
#[derive(Default)]
pub(crate) struct Roster {
    seats: RefCell<Vec<(Seat, Option<Turn>)>>,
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

    pub(crate) fn join(&self, turn: Turn) -> Seat {
        let mut seats = self.seats.borrow_mut();
        let seat = Seat(self.joined.replace(self.joined.get() + 1));
        seats.push((seat, Some(turn)));
        self.present.set(self.present.get() + 1);
        seat
    }

    pub(crate) fn leave(&self, seat: Seat) {
        let place = self.seats.borrow().binary_search_by_key(&seat, |(seat, _)| *seat);
        let turn = place.ok().and_then(|index| self.seats.borrow_mut()[index].1.take());
        self.present.set(self.present.get() - usize::from(turn.is_some()));
        self.close_gaps();
    }

    #[inline]
    fn close_gaps(&self) {
        if self.seats.borrow().len() > 2 * self.present.get() && !self.in_pass.get() {
            self.seats.borrow_mut().retain(|(_, turn)| turn.is_some());
        }
    }

    /// Fires the handles that had joined when it began and have not left by their turn.
    #[inline(never)]
    fn pass<I: Iterator<Item = usize>>(&self, core: &Core, order: impl FnOnce(usize) -> I) {
        self.in_pass.set(true);
        let _end = Defer(|| {
            self.in_pass.set(false);
            self.close_gaps();
        });
        let count = self.seats.borrow().len();
        for index in order(count) {
            let Some(turn) = self.seats.borrow()[index].1.clone() else { continue };
            turn();
            drop(turn);
            core.drain();
        }
    }
}

impl Core {
    /// The handle started last runs first, as in libuv.
    #[inline]
    pub(super) fn run_hooks(&self, hook: Hook, phase: Phase) {
        self.enter_phase(phase);
        if !self.hooks[hook].is_empty() {
            self.hooks[hook].pass(self, |count| (0..count).rev());
        }
    }

    /// Offers every async handle its turn, oldest first.
    pub(super) fn run_asyncs(&self) {
        self.hooks[Hook::Async].pass(self, |count| 0..count);
    }
}
