//! The async handle: a callback that any thread can ask for.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::panic::Location;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::owner::Owner;
use crate::Loop;
use crate::event_loop::Shared;
use crate::event_loop::handles::{HandleState, Resource};
use crate::event_loop::hooks::{Hook, Seat};
use crate::event_loop::shared::Reason;
use crate::sys::sync::atomic::AtomicBool;

/// Runs a callback in the poll phase when signalled. It is active until it is closed.
///
/// Signals that come before the callback starts merge into one call. One that comes later causes
/// another, so the callback always sees what was written before the last signal.
///
/// ```
/// use uvrt::{RunMode, default_loop, handle::Async};
///
/// let wakeup = Async::new(&default_loop(), |wakeup| wakeup.close(|| println!("closed")));
/// let sender = wakeup.sender();
/// std::thread::spawn(move || sender.send());
/// default_loop().run(RunMode::Default);
/// ```
pub struct Async(Owner<AsyncHandle>);

struct AsyncHandle {
    state: HandleState,
    sender: AsyncSender,
    seat: Cell<Option<Seat>>,
}

impl Resource for AsyncHandle {
    fn state(&self) -> &HandleState {
        &self.state
    }

    fn release(self: Rc<Self>) {
        // It looks signalled from now on, so senders leave the loop alone.
        self.sender.0.signalled.store(true, Relaxed);
        if let Some(seat) = self.seat.take() {
            self.state.core.hooks[Hook::Async].leave(seat);
        }
    }
}

impl Async {
    /// An active handle. Panics if the loop has shut down.
    #[track_caller]
    pub fn new(event_loop: &Loop, callback: impl FnMut(&Self) + 'static) -> Self {
        let (core, origin) = (&event_loop.core, Location::caller());
        let signal = Signal { signalled: AtomicBool::new(false), home: core.shared.clone() };
        let handle = core.open("async handle", origin, |state| AsyncHandle {
            state,
            sender: AsyncSender(Arc::new(signal)),
            seat: Cell::new(None),
        });
        let (view, callback) = (Self(Owner::view(handle.clone())), RefCell::new(callback));
        let turn = move || {
            let signalled = &view.0.sender.0.signalled;
            if signalled.load(Relaxed) && signalled.swap(false, AcqRel) {
                view.0.state.core.call_alone(origin, || callback.borrow_mut()(&view));
            }
        };
        handle.seat.set(Some(core.hooks[Hook::Async].join(Rc::new(turn))));
        handle.state.set_active(true);
        Self(Owner::new(handle))
    }

    /// Signals the handle.
    pub fn send(&self) {
        self.0.sender.send();
    }

    /// A way to signal the handle from other threads.
    pub fn sender(&self) -> AsyncSender {
        self.0.sender.clone()
    }
}

common_methods!(Async);

/// Signals an [`Async`] handle from any thread.
#[derive(Clone)]
pub struct AsyncSender(Arc<Signal>);

struct Signal {
    signalled: AtomicBool,
    home: Arc<Shared>,
}

impl AsyncSender {
    /// Signals the handle, unless it is closed. It takes no lock, and makes a system call only if
    /// the loop is asleep.
    pub fn send(&self) {
        if !self.0.signalled.swap(true, AcqRel) {
            self.0.home.ring(Reason::Async);
        }
    }
}

impl fmt::Debug for AsyncSender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncSender").finish_non_exhaustive()
    }
}
