//! A descriptor as every thread sees it: what is known of it, and which pollers it is in.
//!
//! - A descriptor registers with each loop that waits on it, at that loop's first wait. So a wait
//!   never depends on another loop, which may be parked or gone.
//! - The poller is told only under the source's lock, and [`Source::withdraw`] takes that lock
//!   before the descriptor closes. So no call ever names a closed or reused descriptor.
//! - Who waits is each loop's own business (see `watches`), so steady traffic takes no lock.
#![allow(unsafe_code)]

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::task::Waker;

use super::current::{self, LoopGone};
use super::{Core, Key, LoopId};
use crate::sys::about::About;
use crate::sys::os::RawDescriptor;
use crate::sys::poller::{Conditions, NEITHER, Poller, Side, Sides};
use crate::sys::sync::Mutex;

const NO_SLOT: u32 = u32::MAX;

/// What is known of one side. Only a hint: a stale one costs a system call or an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hint {
    Unknown,
    Ready,
    Blocked,
}

/// What every request touches comes first, to share a cache line.
#[repr(C)]
pub(super) struct Source {
    /// The loop that last waited, or else the one that made the descriptor.
    last_loop: AtomicU32,
    /// Where that loop keeps its watch. A guess, which the loop checks.
    last_slot: AtomicU32,
    hints: [AtomicU8; 2],
    conditions: AtomicU8,
    raw: RawDescriptor,
    state: Mutex<State>,
}

struct State {
    /// `None` once the descriptor has been withdrawn.
    registrations: Option<Vec<Registration>>,
    /// Why a wait that another thread asked for could not start.
    failure: Option<io::Error>,
}

/// It exists exactly while the poller of `home` knows the descriptor.
struct Registration {
    home: LoopId,
    key: Key,
    poller: Arc<Poller>,
}

impl Source {
    /// # Safety
    ///
    /// `raw` must stay open until [`Self::withdraw`] has been called.
    pub(super) unsafe fn new(raw: RawDescriptor) -> Arc<Self> {
        Arc::new(Self {
            last_loop: AtomicU32::new(current::ambient_id().map_or(0, LoopId::number)),
            last_slot: AtomicU32::new(NO_SLOT),
            hints: [Hint::Unknown; 2].map(|hint| AtomicU8::new(hint as u8)),
            conditions: Default::default(),
            raw,
            state: Mutex::new(State { registrations: Some(Vec::new()), failure: None }),
        })
    }

    #[inline]
    pub(super) fn is(&self, side: Side, hint: Hint) -> bool {
        self.hints[side as usize].load(Acquire) == hint as u8
    }

    #[inline]
    pub(super) fn set(&self, side: Side, hint: Hint) {
        self.hints[side as usize].store(hint as u8, Release);
    }

    pub(super) fn conditions(&self) -> Conditions {
        let bits = self.conditions.load(Relaxed);
        let [priority, hang_up, error] = [1, 2, 4].map(|bit| bits & bit != 0);
        Conditions { priority, hang_up, error }
    }

    #[inline]
    pub(super) fn set_ready(
        &self,
        side: Side,
        Conditions { priority, hang_up, error }: Conditions,
    ) {
        self.conditions
            .store(u8::from(priority) | u8::from(hang_up) << 1 | u8::from(error) << 2, Relaxed);
        self.set(side, Hint::Ready);
    }

    #[inline]
    pub(super) fn last_loop(&self) -> Option<LoopId> {
        LoopId::from_number(self.last_loop.load(Relaxed))
    }

    #[inline]
    pub(super) fn last_slot(&self) -> usize {
        self.last_slot.load(Relaxed) as usize
    }

    #[inline]
    pub(super) fn note_wait(&self, home: LoopId, slot: usize) {
        self.last_loop.store(home.number(), Relaxed);
        self.last_slot.store(slot as u32, Relaxed);
    }

    /// Has `waker` woken when `side` is ready.
    pub(super) fn wait(self: &Arc<Self>, side: Side, waker: &Waker) -> io::Result<()> {
        current::with(|core| match core {
            Some(core) => core.watch(self, side, waker.clone()),
            None => self.wait_from_afar(side, waker),
        })
    }

    /// From a thread with no running loop: asks the last loop to wait, or else the job's.
    #[cold]
    fn wait_from_afar(self: &Arc<Self>, side: Side, waker: &Waker) -> io::Result<()> {
        if let Some(error) = self.state.lock().failure.take() {
            return Err(error);
        }
        let ask = |id| {
            let (source, waker) = (self.clone(), waker.clone());
            current::on_loop(id, move |core| {
                let open = if core.is_open() { Ok(()) } else { Err(LoopGone.into()) };
                if let Err(error) = open.and_then(|()| core.watch(&source, side, waker.clone())) {
                    source.state.lock().failure = Some(error);
                    waker.wake();
                }
            })
        };
        let loops = [self.last_loop(), current::ambient_id()];
        if loops.into_iter().flatten().any(|id| ask(id).is_ok()) {
            Ok(())
        } else {
            Err(LoopGone.into())
        }
    }

    /// The key under which the poller of `home` knows the descriptor.
    pub(super) fn key_in(&self, home: LoopId) -> Option<Key> {
        self.state
            .lock()
            .registrations
            .iter()
            .flatten()
            .find(|each| each.home == home)
            .map(|each| each.key)
    }

    /// Registers with the poller of `core`, changes the interest, or deregisters: whichever turns
    /// `old` into `new`. Says whether it did, which it does not once the descriptor has left.
    pub(super) fn set_interest(
        &self,
        core: &Core,
        key: Key,
        old: Sides,
        new: Sides,
    ) -> io::Result<bool> {
        let mut state = self.state.lock();
        let Some(registrations) = &mut state.registrations else { return Ok(false) };
        let is_it = |each: &Registration| each.home == core.id() && each.key == key;
        let place = registrations.iter().position(is_it);
        if place.is_none() && old != NEITHER {
            return Ok(false);
        }
        let poller = core.poll.poller();
        // SAFETY: the descriptor is open until `withdraw`, which ends every registration and allows
        // no more.
        let changed = unsafe { poller.set_interest(self.raw, key.0, old, new) };
        match place {
            Some(place) if new == NEITHER => drop(registrations.swap_remove(place)),
            None if changed.is_ok() => {
                registrations.reserve_exact(1);
                registrations.push(Registration { home: core.id(), key, poller: poller.clone() });
            }
            _ => {}
        }
        changed.map(|()| true)
    }

    /// Its number and addresses, unless it may have been closed.
    pub(super) fn about(&self) -> Option<About> {
        let state = self.state.lock();
        // SAFETY: the descriptor is open until `withdraw`, which the lock holds off.
        state.registrations.is_some().then(|| unsafe { About::descriptor(self.raw) })
    }

    /// Leaves every poller, and has the wakers dropped. The descriptor may be registered again.
    pub(super) fn unwatch(&self) {
        self.leave_pollers(|all| all.as_mut().map(std::mem::take));
    }

    /// Leaves every poller for good, after which the descriptor may close.
    pub(super) fn withdraw(&self) {
        self.leave_pollers(Option::take);
    }

    fn leave_pollers(&self, take: fn(&mut Option<Vec<Registration>>) -> Option<Vec<Registration>>) {
        let mut state = self.state.lock();
        self.last_slot.store(NO_SLOT, Relaxed);
        let ended = take(&mut state.registrations).unwrap_or_default();
        for Registration { key, poller, .. } in &ended {
            // SAFETY: the descriptor is still open. Only a forked child is refused, and it has
            // nothing of its own to remove.
            let _ = unsafe { poller.set_interest(self.raw, key.0, [true; 2], NEITHER) };
        }
        drop(state);
        for Registration { home, key, .. } in ended {
            // A loop that is gone has no watches.
            let _ = current::on_loop(home, move |core| core.watches.forget(key));
        }
    }
}
