//! Idle, prepare and check handles: callbacks in every iteration.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::rc::Rc;

use super::owner::{Owner, Slot};
use crate::Loop;
use crate::event_loop::handles::{HandleState, Resource};
use crate::event_loop::hooks::{Hook, Seat};

/// `H` is the public type.
struct HookHandle<H: 'static> {
    state: HandleState,
    hook: Hook,
    seat: Cell<Option<Seat>>,
    callback: Slot<dyn FnMut(&H)>,
}

trait Wraps: Sized + 'static {
    fn wrap(owner: Owner<HookHandle<Self>>) -> Self;
}

impl<H> HookHandle<H> {
    fn stop(&self) {
        if let Some(seat) = self.seat.take() {
            self.state.core.hooks[self.hook].leave(seat);
            self.state.set_active(false);
            self.callback.clear();
        }
    }
}

impl<H: Wraps> Resource for HookHandle<H> {
    fn state(&self) -> &HandleState {
        &self.state
    }

    fn fire(self: Rc<Self>) {
        let handle = H::wrap(Owner::view(self.clone()));
        self.callback.call(&self.state, |callback| callback(&handle));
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
        pub struct $handle(Owner<HookHandle<$handle>>);

        impl Wraps for $handle {
            fn wrap(owner: Owner<HookHandle<Self>>) -> Self {
                Self(owner)
            }
        }

        impl $handle {
            /// A handle that is not started. Panics if the loop has shut down.
            #[track_caller]
            pub fn new(event_loop: &Loop) -> Self {
                Self(Owner::new(event_loop.core.open($kind, Location::caller(), |state| HookHandle {
                    state,
                    hook: Hook::$handle,
                    seat: Cell::new(None),
                    callback: Slot::default(),
                })))
            }

            /// Runs `callback` in every iteration. A started handle keeps the callback that it has.
            ///
            /// # Panics
            ///
            /// If the handle is closed.
            #[track_caller]
            pub fn start(&self, callback: impl FnMut(&Self) + 'static) {
                let this = &self.0;
                if this.seat.get().is_none() {
                    this.state.starting();
                    this.callback.set(Rc::new(RefCell::new(callback)));
                    this.seat.set(Some(this.state.core.hooks[this.hook].join(this.resource.clone())));
                    this.state.set_active(true);
                }
            }

            /// Stops the handle and drops its callback.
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
