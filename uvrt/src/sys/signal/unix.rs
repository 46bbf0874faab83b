//! The signal handler, and the actions that it replaced.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::{io, mem, ptr};

use slab::Slab;

use super::{SIGNALS, deliveries, doorbell};
use crate::sys::fork::PerProcess;
use crate::sys::os;
use crate::sys::sync::Mutex;

pub(crate) const INTERRUPT: c_int = libc::SIGINT;

/// The first two cannot be caught. Returning from the others repeats the fault.
const FORBIDDEN: [c_int; 6] =
    [libc::SIGKILL, libc::SIGSTOP, libc::SIGILL, libc::SIGFPE, libc::SIGSEGV, libc::SIGBUS];

type PlainHandler = extern "C" fn(c_int);
type InformedHandler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

struct Slot {
    caught: AtomicBool,
    /// Never freed, since the handler may be reading it on any thread.
    earlier: AtomicPtr<Action>,
}

static SLOTS: [Slot; SIGNALS] =
    [const { Slot { caught: AtomicBool::new(false), earlier: AtomicPtr::new(ptr::null_mut()) } };
        SIGNALS];
/// The signal of each [`Claim`]. Locked while an action is changed.
static CLAIMS: PerProcess<Mutex<Slab<c_int>>> = PerProcess::new(Mutex::default);

/// Keeps [`reset`] from a signal that uvrt itself waits for.
#[derive(Debug)]
pub(crate) struct Claim {
    /// After a `fork`, no longer the list that [`CLAIMS`] gives.
    claims: &'static Mutex<Slab<c_int>>,
    key: usize,
}

impl Claim {
    pub(crate) fn new(signal: c_int) -> Self {
        let claims = CLAIMS.get();
        Self { claims, key: claims.lock().insert(signal) }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if ptr::eq(self.claims, CLAIMS.get()) {
            self.claims.lock().remove(self.key);
        }
    }
}

impl Slot {
    fn earlier(&self) -> Option<&'static Action> {
        // SAFETY: the pointer is null, or comes from a box that is never freed or changed.
        unsafe { self.earlier.load(SeqCst).as_ref() }
    }
}

/// What a process does on a signal. Every method is async-signal-safe.
struct Action(libc::sigaction);

impl Action {
    fn new(handler: libc::sighandler_t, flags: c_int) -> Self {
        // SAFETY: all zeros is a valid `sigaction`, with an empty mask.
        let mut action: libc::sigaction = unsafe { mem::zeroed() };
        (action.sa_sigaction, action.sa_flags) = (handler, flags);
        Self(action)
    }

    fn ours() -> Self {
        let flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        Self::new(on_signal as InformedHandler as libc::sighandler_t, flags)
    }

    fn of(signal: c_int) -> io::Result<Self> {
        let mut action = Self::new(libc::SIG_DFL, 0);
        // SAFETY: only writes to `action`.
        succeeded(unsafe { libc::sigaction(signal, ptr::null(), &mut action.0) })?;
        Ok(action)
    }

    fn install(&self, signal: c_int) -> io::Result<()> {
        // SAFETY: an action holds no handler, or ours, or one that was installed before.
        succeeded(unsafe { libc::sigaction(signal, &self.0, ptr::null_mut()) })
    }

    fn is_handler(&self) -> bool {
        ![libc::SIG_DFL, libc::SIG_IGN].contains(&self.0.sa_sigaction)
    }

    fn is_ours(&self) -> bool {
        self.0.sa_sigaction == Self::ours().0.sa_sigaction
    }

    fn same_as(&self, other: &Self) -> bool {
        // SAFETY: only reads the mask.
        let blocks =
            |action: &Self, signal| unsafe { libc::sigismember(&action.0.sa_mask, signal) };
        (self.0.sa_sigaction, self.0.sa_flags) == (other.0.sa_sigaction, other.0.sa_flags)
            && every_signal().all(|signal| blocks(self, signal) == blocks(other, signal))
    }
}

fn succeeded(result: c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn every_signal() -> std::ops::Range<c_int> {
    1..SIGNALS as c_int
}

// Never inlined or copied, since its address is how it is recognised.
#[inline(never)]
extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    if let Some(Action(earlier)) = SLOTS[signal as usize].earlier().filter(|it| it.is_handler()) {
        let address = earlier.sa_sigaction;
        if earlier.sa_flags & libc::SA_SIGINFO == 0 {
            // SAFETY: without the flag, this is the type that the kernel would have called.
            unsafe { mem::transmute::<usize, PlainHandler>(address)(signal) };
        } else {
            // SAFETY: with the flag, this is the type that the kernel would have called.
            unsafe { mem::transmute::<usize, InformedHandler>(address)(signal, info, context) };
        }
    }
    deliveries(signal).fetch_add(1, SeqCst);
    doorbell::ring();
}

pub(super) fn check(signal: c_int) -> io::Result<()> {
    let problem = if FORBIDDEN.contains(&signal) {
        "cannot be listened for"
    } else if !every_signal().contains(&signal) || Action::of(signal).is_err() {
        "does not exist"
    } else {
        return Ok(());
    };
    Err(io::Error::new(io::ErrorKind::InvalidInput, format!("signal {signal} {problem}")))
}

/// Installs the handler, unless it is there already.
pub(super) fn catch(signal: c_int) -> io::Result<()> {
    static HOOK: Once = Once::new();
    // SAFETY: the hook uses only atomics and `sigaction`.
    HOOK.call_once(|| unsafe { os::after_fork(release_all) });
    doorbell::open()?;
    let _changing = CLAIMS.get().lock();
    let (slot, current) = (&SLOTS[signal as usize], Action::of(signal)?);
    // A handler that was put over ours calls ours. Going on top again would make a cycle.
    if current.is_ours() || (slot.caught.load(SeqCst) && current.is_handler()) {
        return Ok(());
    }
    slot.earlier.store(ptr::from_ref(keep(current)).cast_mut(), SeqCst);
    Action::ours().install(signal)?;
    slot.caught.store(true, SeqCst);
    Ok(())
}

/// Keeps an action for ever. Each distinct one is kept once, so listening and resetting in a loop
/// takes no more memory.
fn keep(action: Action) -> &'static Action {
    static KEPT: PerProcess<Mutex<Vec<&'static Action>>> = PerProcess::new(Mutex::default);
    let mut kept = KEPT.get().lock();
    kept.iter().copied().find(|known| known.same_as(&action)).unwrap_or_else(|| {
        let action = &*Box::leak(Box::new(action));
        kept.push(action);
        action
    })
}

/// Gives `signal` the action that it had before it was caught.
pub(crate) fn reset(signal: c_int) -> io::Result<()> {
    check(signal)?;
    let busy = |why| io::Error::new(io::ErrorKind::ResourceBusy, format!("signal {signal} {why}"));
    let claims = CLAIMS.get().lock();
    if claims.iter().any(|(_, &claimed)| claimed == signal) {
        return Err(busy("is needed to wait for a child process"));
    }
    let slot = &SLOTS[signal as usize];
    release(signal)?;
    if slot.caught.load(SeqCst) && Action::of(signal)?.is_handler() {
        return Err(busy("has been given another handler since uvrt's"));
    }
    slot.caught.store(false, SeqCst);
    Ok(())
}

/// Puts the earlier action back, if the present one is ours. Async-signal-safe.
fn release(signal: c_int) -> io::Result<()> {
    let slot = &SLOTS[signal as usize];
    if let Some(earlier) = slot.earlier()
        && Action::of(signal)?.is_ours()
    {
        earlier.install(signal)?;
        slot.caught.store(false, SeqCst);
    }
    Ok(())
}

/// A forked child has no listeners, and would otherwise swallow the signals meant to end it.
extern "C" fn release_all() {
    // A signal that could be caught can be released.
    every_signal().for_each(|signal| _ = release(signal));
}

/// Blocks nothing and ignores nothing, for a child about to `exec`. Async-signal-safe.
pub(crate) fn restore_defaults() -> io::Result<()> {
    let default = Action::new(libc::SIG_DFL, 0);
    // Numbers that cannot be changed are refused, and need no change.
    every_signal().for_each(|signal| _ = default.install(signal));
    // SAFETY: only reads the mask, which is empty.
    succeeded(unsafe { libc::sigprocmask(libc::SIG_SETMASK, &default.0.sa_mask, ptr::null_mut()) })
}
