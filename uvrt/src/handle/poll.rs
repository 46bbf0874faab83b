//! The poll handle: readiness of a descriptor, as callbacks.

use std::cell::{Cell, RefCell};
use std::io;
use std::panic::Location;
use std::rc::Rc;
use std::task::Waker;

use super::owner::{Owner, Slot};
use crate::Loop;
use crate::event_loop::handles::{HandleState, Resource};
use crate::event_loop::readiness::Watched;
use crate::io::{Interest, Ready};
use crate::sys::os::{AsDescriptor, expose_descriptor};

type OnReady = dyn FnMut(&Poll, io::Result<Ready>);

/// Runs a callback in every poll phase in which a descriptor is ready.
///
/// Readiness may be spurious, so expect [`WouldBlock`](io::ErrorKind::WouldBlock).
///
/// ```
/// use std::{net::UdpSocket, rc::Rc};
/// use uvrt::{RunMode, default_loop, handle::Poll, io::Interest};
///
/// let socket = Rc::new(UdpSocket::bind("127.0.0.1:0")?);
/// socket.send_to(b"ping", socket.local_addr()?)?;
/// let poll = Poll::new(&default_loop(), socket.clone())?;
/// poll.start(Interest::READABLE, move |poll, _| {
///     if socket.recv(&mut [0; 4]).is_ok() {
///         poll.stop();
///     }
/// })?;
/// default_loop().run(RunMode::Default);
/// # std::io::Result::Ok(())
/// ```
pub struct Poll(Owner<PollHandle>);

struct PollHandle {
    state: HandleState,
    waker: Waker,
    io: RefCell<Option<Watched<AnyDescriptor>>>,
    interest: Cell<Option<Interest>>,
    callback: Slot<OnReady>,
}

/// On Windows a box of a trait object does not lend its socket by itself.
struct AnyDescriptor(Box<dyn AsDescriptor>);

expose_descriptor!(AnyDescriptor, |this| &*this.0);

impl PollHandle {
    /// Takes what is ready, and waits for the next event.
    #[inline]
    fn rearm(&self) -> io::Result<Ready> {
        let (Some(io), Some(interest)) = (&*self.io.borrow(), self.interest.get()) else {
            return Ok(Ready::EMPTY);
        };
        let ready = Ready::of(io, interest);
        interest.sides().try_for_each(|side| io.wait_on(&self.state.core, side, &self.waker))?;
        Ok(ready)
    }

    fn stop(&self) {
        self.interest.set(None);
        self.state.set_active(false);
        self.io.borrow().iter().for_each(Watched::unwatch);
    }
}

impl Resource for PollHandle {
    fn state(&self) -> &HandleState {
        &self.state
    }

    #[inline]
    fn fire(self: Rc<Self>) {
        let ready = self.rearm().inspect_err(|_| self.stop());
        if !matches!(ready, Ok(Ready::EMPTY)) {
            let poll = Poll(Owner::view(self));
            poll.0.callback.call(&poll.0.state, |callback| callback(&poll, ready));
        }
    }

    fn waker(&self) -> Option<&Waker> {
        Some(&self.waker)
    }

    #[inline]
    fn release(self: Rc<Self>) {
        self.stop();
        self.io.take();
        self.callback.clear();
    }
}

impl Poll {
    /// Makes `io` non-blocking, and keeps it until the handle closes. To use it too, or to keep it
    /// open for longer, pass an `Rc` of it.
    ///
    /// # Panics
    ///
    /// If the loop has shut down.
    #[track_caller]
    pub fn new(event_loop: &Loop, io: impl AsDescriptor + 'static) -> io::Result<Self> {
        let io = Watched::adopt(AnyDescriptor(Box::new(io)))?;
        Ok(Self(Owner::new(event_loop.core.open("poll handle", Location::caller(), |state| {
            PollHandle {
                waker: state.waker(),
                state,
                io: RefCell::new(Some(io)),
                interest: Cell::new(None),
                callback: Slot::default(),
            }
        }))))
    }

    /// Watches for `interest`, replacing an earlier start. An error that the callback gets has
    /// stopped the handle.
    ///
    /// # Errors
    ///
    /// If the descriptor cannot be polled, as a regular file cannot, or if this loop is watching
    /// it already. The handle is stopped then.
    ///
    /// # Panics
    ///
    /// If the handle is closed.
    #[track_caller]
    pub fn start(
        &self,
        interest: Interest,
        callback: impl FnMut(&Self, io::Result<Ready>) + 'static,
    ) -> io::Result<()> {
        self.0.state.starting();
        self.0.interest.set(Some(interest));
        self.0.rearm().inspect_err(|_| self.stop())?;
        self.0.state.set_active(true);
        self.0.callback.set(Rc::new(RefCell::new(callback)));
        Ok(())
    }

    /// Stops watching. An event that the loop has already fetched is not delivered.
    #[inline]
    pub fn stop(&self) {
        self.0.stop();
        self.0.callback.clear();
    }
}

common_methods!(Poll);
