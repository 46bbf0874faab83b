//! The loop's open handles and requests, and which of them keep it alive.
//!
//! The table owns them. Every queue refers to one by its key, so a late entry finds nothing.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::AcqRel;
use std::task::{Wake, Waker};

use super::shared::Message;
use super::table::Table;
use super::{Core, Key, LoopId, Origin, Stage, current};

/// The behaviour of one kind of handle or request.
pub(crate) trait Resource {
    fn state(&self) -> &HandleState;

    /// Its timer is due, or its waker has been woken.
    fn fire(self: Rc<Self>) {}

    /// Stops for good, closes its descriptor and drops its event callbacks.
    fn release(self: Rc<Self>);

    /// Its owner is being dropped. Says whether it has work to finish, and will close itself.
    fn outlives_owner(self: Rc<Self>) -> bool {
        false
    }

    /// For dumps: the waker with which it waits, if it has one.
    fn waker(&self) -> Option<&Waker> {
        None
    }

    /// For dumps.
    fn runs_every_iteration(&self) -> bool {
        false
    }

    /// Tries to send what it has queued, and calls nobody.
    fn send_queued(&self) {}

    /// Whether it has requests whose callbacks have not run.
    fn has_requests(&self) -> bool {
        false
    }

    /// Reports those requests, just before its close callback.
    fn settle(self: Rc<Self>) {}
}

/// What every handle has.
pub(crate) struct HandleState {
    pub(crate) core: Rc<Core>,
    pub(crate) key: Key,
    pub(crate) kind: &'static str,
    pub(crate) origin: Cell<Origin>,
    active: Cell<bool>,
    referenced: Cell<bool>,
    pub(super) closing: Cell<bool>,
}

#[derive(Default)]
pub(crate) struct Handles {
    open: RefCell<Table<Rc<dyn Resource>>>,
    /// Active, referenced handles, and unfinished requests.
    holds: Cell<usize>,
    /// Handles whose waker was woken. They run in the poll phase.
    woken: RefCell<VecDeque<Arc<HandleWaker>>>,
}

impl Handles {
    #[inline]
    pub(super) fn keep_alive(&self) -> bool {
        self.holds.get() > 0
    }

    /// Keeps the loop alive until the matching [`Self::let_go`].
    pub(crate) fn hold(&self) {
        self.holds.set(self.holds.get() + 1);
    }

    pub(crate) fn let_go(&self) {
        self.holds.set(self.holds.get() - 1);
    }

    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<Rc<dyn Resource>> {
        self.open.borrow().get(key).cloned()
    }

    pub(super) fn key_at(&self, slot: u32) -> Option<Key> {
        self.open.borrow().key_at(slot as usize)
    }

    pub(crate) fn all(&self) -> Vec<Rc<dyn Resource>> {
        self.open.borrow().values().cloned().collect()
    }

    pub(crate) fn remove(&self, key: Key) {
        let resource = self.open.borrow_mut().remove(key);
        drop(resource);
    }

    #[inline]
    pub(super) fn any_woken(&self) -> bool {
        !self.woken.borrow().is_empty()
    }
}

impl HandleState {
    pub(crate) fn is_active(&self) -> bool {
        self.active.get()
    }

    pub(crate) fn has_ref(&self) -> bool {
        self.referenced.get()
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.closing.get()
    }

    pub(crate) fn set_active(&self, active: bool) {
        self.update(&self.active, active);
    }

    pub(crate) fn set_ref(&self, referenced: bool) {
        self.update(&self.referenced, referenced);
    }

    fn update(&self, flag: &Cell<bool>, value: bool) {
        let held = self.is_active() && self.has_ref();
        flag.set(value);
        match (held, self.is_active() && self.has_ref()) {
            (false, true) => self.core.handles.hold(),
            (true, false) => self.core.handles.let_go(),
            _ => {}
        }
        self.core.wake_host();
    }

    /// Notes the caller as the origin of the handle's callback.
    #[track_caller]
    pub(crate) fn starting(&self) {
        assert!(
            !self.is_closing(),
            "this {} is closed: make a new one, or check `is_closing` first",
            self.kind
        );
        self.origin.set(std::panic::Location::caller());
    }

    #[inline]
    pub(crate) fn call(&self, callback: impl FnOnce()) {
        self.core.call(self.origin.get(), callback);
    }

    /// A waker that has the handle fired in the poll phase.
    pub(crate) fn waker(&self) -> Waker {
        let queued = AtomicBool::new(false);
        Arc::new(HandleWaker { home: self.core.id(), key: self.key, queued }).into()
    }
}

pub(crate) struct HandleWaker {
    home: LoopId,
    key: Key,
    queued: AtomicBool,
}

impl Wake for HandleWaker {
    fn wake(self: Arc<Self>) {
        if self.queued.swap(true, AcqRel) {
            return;
        }
        current::with(|core| match core {
            Some(core) if core.id() == self.home => core.queue_woken(self),
            _ => self.wake_from_outside(),
        });
    }
}

impl HandleWaker {
    #[cold]
    fn wake_from_outside(self: Arc<Self>) {
        match current::owned(self.home) {
            Some(core) => core.queue_woken(self),
            // A loop that is gone has closed the handle.
            None => _ = current::post(self.home, Message::Handle(self)),
        }
    }
}

impl Core {
    /// Enters a new handle in the table. It starts inactive and referenced.
    #[track_caller]
    pub(crate) fn open<R: Resource + 'static>(
        &self,
        kind: &'static str,
        origin: Origin,
        make: impl FnOnce(HandleState) -> R,
    ) -> Rc<R> {
        assert!(self.stage.get() != Stage::Closed, "this loop has shut down: make a new one");
        let key = self.handles.open.borrow().next_key();
        let resource = Rc::new(make(HandleState {
            core: self.to_rc(),
            key,
            kind,
            origin: Cell::new(origin),
            active: Cell::new(false),
            referenced: Cell::new(true),
            closing: Cell::new(false),
        }));
        self.handles.open.borrow_mut().insert(resource.clone());
        resource
    }

    pub(super) fn queue_woken(&self, handle: Arc<HandleWaker>) {
        self.handles.woken.borrow_mut().push_back(handle);
        self.wake_host();
    }

    #[inline]
    pub(crate) fn fire_handle(&self, key: Key) {
        if let Some(resource) = self.handles.get(key) {
            resource.fire();
            // A stream's reader or writer may wake a task without any callback running.
            self.drain();
        }
    }

    /// Runs `wake` and, if it says that it woke anybody, those tasks and handles.
    #[inline(always)]
    pub(super) fn run_woken_by(&self, wake: impl FnOnce() -> bool) -> bool {
        let earlier = self.handles.woken.borrow().len();
        if !wake() {
            return false;
        }
        self.poll.delivered.set(self.poll.delivered.get().wrapping_add(1));
        self.drain_in_place();
        if self.handles.woken.borrow().len() > earlier {
            self.fire_woken_handles(earlier);
        }
        true
    }

    /// Fires the woken handles after the first `skip`. One that is woken meanwhile waits.
    pub(super) fn fire_woken_handles(&self, skip: usize) {
        let count = self.handles.woken.borrow().len();
        for _ in skip..count {
            let Some(waker) = self.handles.woken.borrow_mut().remove(skip) else { break };
            waker.queued.swap(false, AcqRel);
            self.fire_handle(waker.key);
        }
    }
}
