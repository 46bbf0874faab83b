//! What this thread is doing: which loop it runs, and for which loop it works.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use super::observer::Event;
use super::shared::{Message, in_context};
use super::{Core, LoopId, Shared};

// The first three have no destructor, so they can be read while the thread ends.
thread_local! {
    static RUNNING: Cell<*const Core> = const { Cell::new(ptr::null()) };
    /// On a pool thread, the loop that submitted the job.
    static SUBMITTER: Cell<Option<LoopId>> = const { Cell::new(None) };
    /// Its shared half, unless it had gone when the job began.
    static SUBMITTER_SHARED: Cell<*const Arc<Shared>> = const { Cell::new(ptr::null()) };
    /// Every loop that belongs to this thread, running or not.
    static OWNED: RefCell<Vec<Weak<Core>>> = const { RefCell::new(Vec::new()) };
}

/// Runs its closure when dropped, by a panic too.
pub(crate) struct Defer<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for Defer<F> {
    #[inline]
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Gives `f` the loop that is running on this thread.
#[inline]
pub(crate) fn with<R>(f: impl FnOnce(Option<&Core>) -> R) -> R {
    // SAFETY: only `Core::enter` sets the pointer, for a call that borrows the core and that
    // encloses this one.
    f(unsafe { RUNNING.get().as_ref() })
}

/// Like [`with`], for the free function `name`, which cannot work without a loop.
#[inline]
#[track_caller]
pub(crate) fn expect<R>(name: &str, f: impl FnOnce(&Core) -> R) -> R {
    match with(|core| core.map(f)) {
        Some(result) => result,
        None => no_loop(name),
    }
}

#[cold]
#[track_caller]
pub(crate) fn no_loop(name: &str) -> ! {
    panic!(
        "`{name}` needs a uvrt loop running on this thread: call it inside `#[uvrt::main]` or \
         `uvrt::block_on`; before `run`, use the methods of `Loop`; from another thread, use a \
         `Remote`"
    )
}

/// The running loop, or on a pool thread the one that submitted the job.
#[inline]
pub(crate) fn ambient_id() -> Option<LoopId> {
    with(|core| core.map(Core::id)).or_else(|| SUBMITTER.get())
}

/// Gives `f` the shared half of that loop.
#[inline]
pub(crate) fn with_ambient<R>(f: impl FnOnce(Option<&Arc<Shared>>) -> R) -> R {
    with(|core| match core {
        Some(core) => f(Some(&core.shared)),
        // SAFETY: only `working_for` sets the pointer, for a call that borrows what it points to
        // and that encloses this one.
        None => f(unsafe { SUBMITTER_SHARED.get().as_ref() }),
    })
}

pub(crate) fn ambient() -> Option<Arc<Shared>> {
    with_ambient(|shared| shared.cloned())
}

/// Makes `id` the loop that `f` falls back on if none is running. It has no `shared` if it is gone.
pub(crate) fn working_for<R>(
    id: Option<LoopId>,
    shared: Option<&Arc<Shared>>,
    f: impl FnOnce() -> R,
) -> R {
    let shared = shared.map_or(ptr::null(), ptr::from_ref);
    let outer = (SUBMITTER.replace(id), SUBMITTER_SHARED.replace(shared));
    let _leave = Defer(|| {
        SUBMITTER.set(outer.0);
        SUBMITTER_SHARED.set(outer.1);
    });
    f()
}

/// The loop has been torn down.
#[derive(Debug)]
pub(crate) struct LoopGone;

impl From<LoopGone> for std::io::Error {
    fn from(_: LoopGone) -> Self {
        Self::other("no uvrt loop runs on this thread, and the one last used has shut down")
    }
}

/// Runs `f` on the thread of loop `id`: now if that is this thread, else in its next poll phase.
///
/// `f` must only keep books or wake, since it may run in the middle of anything.
#[inline]
pub(crate) fn on_loop(id: LoopId, f: impl FnOnce(&Core) + Send + 'static) -> Result<(), LoopGone> {
    with(|core| match core {
        Some(core) if core.id() == id => {
            f(core);
            Ok(())
        }
        _ => on_other_loop(id, Box::new(f)),
    })
}

#[cold]
fn on_other_loop(id: LoopId, f: Box<dyn FnOnce(&Core) + Send>) -> Result<(), LoopGone> {
    if let Some(core) = owned(id) {
        f(&core);
        return Ok(());
    }
    post(id, Message::Call(f)).map_err(|_| LoopGone)
}

/// Sends `message` to loop `id`, or gives it back if that is gone.
pub(super) fn post(id: LoopId, message: Message) -> Result<(), Message> {
    with_ambient(|ambient| match ambient {
        // On the pool it nearly always is, which spares the directory's lock.
        Some(ambient) if ambient.id == id => ambient.post(message),
        _ => match Shared::find(id) {
            Some(shared) => shared.post(message),
            None => Err(message),
        },
    })
}

/// Loop `id`, if it belongs to this thread and has not been torn down.
pub(crate) fn owned(id: LoopId) -> Option<Rc<Core>> {
    let find = |owned: &RefCell<Vec<Weak<Core>>>| {
        owned.borrow().iter().filter_map(Weak::upgrade).find(|core| core.id() == id)
    };
    OWNED.try_with(find).ok().flatten()
}

// A loop that is made or dropped while the thread ends is reached through its inbox instead.
pub(super) fn adopt(core: &Rc<Core>) {
    let _ = OWNED.try_with(|owned| owned.borrow_mut().push(Rc::downgrade(core)));
}

pub(crate) fn disown(core: &Core) {
    let _ = OWNED.try_with(|owned| owned.borrow_mut().retain(|own| !own.ptr_eq(&core.this)));
}

/// Whether this thread is known to be running its thread-local destructors.
pub(crate) fn thread_is_ending() -> bool {
    OWNED.try_with(|_| ()).is_err()
}

impl Core {
    /// Makes this the thread's running loop for the length of `f`.
    pub(crate) fn enter<R>(&self, f: impl FnOnce() -> R) -> R {
        let outer = RUNNING.replace(self);
        self.running.set(true);
        self.shared.inbox.bell.wake_up();
        self.observe(Event::Enter);
        let _leave = Defer(|| {
            self.observe(Event::Leave);
            RUNNING.set(outer);
            self.phase.set(None);
            self.running.set(false);
            self.cancel_stop();
            self.doze_for_host();
        });
        in_context(self.shared.context(), || {
            let result = f();
            self.send_queued();
            result
        })
    }
}
