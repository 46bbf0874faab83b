//! Idle, prepare and check handles: callbacks in every iteration.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::rc::Rc;

use super::owner::Owner;
use crate::Loop;
use crate::event_loop::handles::{HandleState, Resource};
use crate::event_loop::hooks::{Hook, Seat};

struct HookHandle {
    state: HandleState,
    hook: Hook,
    seat: Cell<Option<Seat>>,
}

impl HookHandle {
    #[track_caller]
    fn open(event_loop: &Loop, kind: &'static str, hook: Hook) -> Owner<Self> {
        let make = |state| Self { state, hook, seat: Cell::new(None) };
        Owner::new(event_loop.core.open(kind, Location::caller(), make))
    }

    /// The roster keeps `callback`, with the `view` that it is lent, until the handle stops.
    #[track_caller]
    fn start<H: 'static>(self: &Rc<Self>, view: H, callback: impl FnMut(&H) + 'static) {
        if self.seat.get().is_some() {
            return;
        }
        self.state.starting();
        let (core, origin, callback) =
            (self.state.core.clone(), Location::caller(), RefCell::new(callback));
        // The loop does not nest, so nothing else has borrowed it.
        let turn = move || core.call_alone(origin, || callback.borrow_mut()(&view));
        self.seat.set(Some(self.state.core.hooks[self.hook].join(Rc::new(turn))));
        self.state.set_active(true);
    }

    fn stop(&self) {
        if let Some(seat) = self.seat.take() {
            self.state.set_active(false);
            self.state.core.hooks[self.hook].leave(seat);
        }
    }
}

impl Resource for HookHandle {
    fn state(&self) -> &HandleState {
        &self.state
    }

    fn runs_every_iteration(&self) -> bool {
        true
    }

    fn release(self: Rc<Self>) {
        self.stop();
    }
}

macro_rules! hook_handle {
    ($(#[$doc:meta])* $handle:ident, $kind:literal) => {
        $(#[$doc])*
        ///
        /// Of the handles of one kind, the one started last runs first. One that is started during
        /// its own phase waits for the next iteration.
        pub struct $handle(Owner<HookHandle>);

        impl $handle {
            /// A handle that is not started. Panics if the loop has shut down.
            #[track_caller]
            pub fn new(event_loop: &Loop) -> Self {
                Self(HookHandle::open(event_loop, $kind, Hook::$handle))
            }

            /// Runs `callback` in every iteration. A started handle keeps the callback that it has.
            ///
            /// # Panics
            ///
            /// If the handle is closed.
            #[track_caller]
            pub fn start(&self, callback: impl FnMut(&Self) + 'static) {
                self.0.resource.start(Self(Owner::view(self.0.resource.clone())), callback);
            }

            /// Stops the handle and drops its callback.
            #[inline]
            pub fn stop(&self) {
                self.0.stop();
            }
        }

        common_methods!($handle);
    };
}

hook_handle! {
    /// Runs a callback in the idle phase, busy or not, and keeps the loop from sleeping.
    ///
    /// ```
    /// use uvrt::{RunMode, default_loop, handle::Idle};
    ///
    /// let idle = Idle::new(&default_loop());
    /// let mut count = 0;
    /// idle.start(move |idle| {
    ///     count += 1;
    ///     if count == 1000 {
    ///         idle.stop();
    ///     }
    /// });
    /// assert!(!default_loop().run(RunMode::Default));
    /// ```
    Idle, "idle handle"
}

hook_handle! {
    /// Runs a callback just before the loop polls.
    Prepare, "prepare handle"
}

hook_handle! {
    /// Runs a callback just after the loop has polled, before the immediates.
    Check, "check handle"
}
