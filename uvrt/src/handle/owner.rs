//! The parts from which each handle is built.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use crate::event_loop::Callback;
use crate::event_loop::handles::{HandleState, Resource};

/// A reference to a handle. The user's closes it when dropped; the one lent to a callback does not.
pub(super) struct Owner<R: Resource + 'static> {
    pub(super) resource: Rc<R>,
    owns: bool,
}

impl<R: Resource> Owner<R> {
    pub(super) fn new(resource: Rc<R>) -> Self {
        Self { resource, owns: true }
    }

    #[inline]
    pub(super) fn view(resource: Rc<R>) -> Self {
        Self { resource, owns: false }
    }

    #[inline]
    pub(super) fn state(&self) -> &HandleState {
        self.resource.state()
    }

    pub(super) fn close(&self, callback: Option<Callback>) {
        self.state().core.close(self.resource.clone(), callback);
    }
}

impl<R: Resource> Deref for Owner<R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        &self.resource
    }
}

impl<R: Resource> Drop for Owner<R> {
    #[inline]
    fn drop(&mut self) {
        if self.owns && !self.state().is_closing() && !self.resource.clone().outlives_owner() {
            self.close(None);
        }
    }
}

/// A callback that is called again and again, and may be replaced or dropped while it runs.
pub(super) struct Slot<F: ?Sized>(RefCell<Option<Rc<RefCell<F>>>>);

impl<F: ?Sized> Default for Slot<F> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<F: ?Sized> Slot<F> {
    pub(super) fn set(&self, callback: Rc<RefCell<F>>) {
        self.0.replace(Some(callback));
    }

    pub(super) fn clear(&self) {
        self.0.take();
    }

    pub(super) fn is_set(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// Runs the callback, if there is one, and then the ticks and tasks.
    #[inline]
    pub(super) fn call(&self, state: &HandleState, with: impl FnOnce(&mut F)) {
        let Some(callback) = self.0.borrow().clone() else { return };
        // The loop does not nest, so nothing else has borrowed it.
        state.core.call_alone(state.origin.get(), || with(&mut callback.borrow_mut()));
        drop(callback);
        state.core.drain();
    }
}
