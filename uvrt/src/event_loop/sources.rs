//! A descriptor's registrations with loops, and the delivery of their events.
//!
//! - A descriptor registers with each loop that waits on it, at that loop's first wait. So a wait
//!   never depends on another loop, which may be parked or gone.
//! - Registrations are level-triggered, and interest is dropped only when an event finds nobody
//!   waiting. Steady traffic therefore makes no `epoll_ctl`.
//! - The poller is told only under the source's lock, and [`Source::withdraw`] takes that lock
//!   before the descriptor closes. So no call ever names a closed or reused descriptor.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;

use super::current::{self, LoopGone};
use super::table::Table;
use super::waiters::Waiters;
use super::{Core, Key, LoopId};
use crate::sys::about::About;
use crate::sys::os::RawDescriptor;
use crate::sys::poller::{Conditions, Event, Poller, Side, Sides};
use crate::sys::sync::Mutex;

const NONE: Sides = [false; 2];

/// What is known of one side. Only a hint: a stale one costs a system call or an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hint {
    Unknown,
    Ready,
    Blocked,
}

pub(super) struct Source {
    raw: RawDescriptor,
    hints: [AtomicU8; 2],
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    watches: Vec<Watch>,
    /// The loop that last waited, or else the one that made the descriptor.
    last_loop: Option<LoopId>,
    conditions: Conditions,
    withdrawn: bool,
    /// Why a wait that another thread asked for could not start.
    failure: Option<io::Error>,
}

/// The registration with one loop. It exists exactly while the poller knows the descriptor.
struct Watch {
    home: LoopId,
    key: Key,
    poller: Arc<Poller>,
    interest: Sides,
    waiters: [Waiters; 2],
}

#[derive(Default)]
pub(crate) struct Sources {
    table: RefCell<Table<Arc<Source>>>,
    /// The wakers of one event, between the source's lock and their wake.
    woken: RefCell<Vec<Waker>>,
}

impl Sources {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.table.borrow().is_empty()
    }
}

impl Source {
    /// # Safety
    ///
    /// `raw` must stay open until [`Self::withdraw`] has been called.
    pub(super) unsafe fn new(raw: RawDescriptor) -> Arc<Self> {
        let state = Mutex::new(State { last_loop: current::ambient_id(), ..State::default() });
        Arc::new(Self {
            raw,
            hints: [Hint::Unknown; 2].map(|hint| AtomicU8::new(hint as u8)),
            state,
        })
    }

    #[inline]
    pub(super) fn is(&self, side: Side, hint: Hint) -> bool {
        self.hints[side as usize].load(Relaxed) == hint as u8
    }

    #[inline]
    pub(super) fn set(&self, side: Side, hint: Hint) {
        self.hints[side as usize].store(hint as u8, Relaxed);
    }

    pub(super) fn conditions(&self) -> Conditions {
        self.state.lock().conditions
    }

    /// Has `waker` woken when `side` is ready.
    #[inline]
    pub(super) fn wait(self: &Arc<Self>, side: Side, waker: &Waker) -> io::Result<()> {
        current::with(|core| match core {
            Some(core) => self.wait_on(core, side, waker.clone()),
            None => self.wait_from_afar(side, waker.clone()),
        })
    }

    pub(super) fn wait_on(
        self: &Arc<Self>,
        core: &Core,
        side: Side,
        waker: Waker,
    ) -> io::Result<()> {
        let mut waker = Some(waker);
        let mut state = self.state.lock();
        if state.withdrawn {
            return Ok(());
        }
        state.last_loop = Some(core.id());
        let watch = match state.watches.iter_mut().find(|watch| watch.home == core.id()) {
            Some(watch) => watch,
            None => self.register(&mut state, core, side)?,
        };
        if !watch.interest[side as usize] {
            self.set_interest(watch, [true; 2])?;
        }
        let pushed_out = watch.waiters[side as usize].add(&mut waker);
        drop(state);
        pushed_out.wake();
        Ok(())
    }

    #[cold]
    fn register<'a>(
        self: &Arc<Self>,
        state: &'a mut State,
        core: &Core,
        side: Side,
    ) -> io::Result<&'a mut Watch> {
        let key = core.sources.table.borrow().next_key();
        let poller = core.poll.poller().clone();
        let mut watch =
            Watch { home: core.id(), key, poller, interest: NONE, waiters: Default::default() };
        self.set_interest(&mut watch, Side::BOTH.map(|each| each == side))?;
        core.sources.table.borrow_mut().insert(self.clone());
        for mut left in
            state.watches.extract_if(.., |old| old.waiters.iter().all(Waiters::is_empty))
        {
            self.deregister(&mut left);
        }
        state.watches.reserve_exact(1);
        state.watches.push(watch);
        Ok(state.watches.last_mut().expect("just pushed"))
    }

    /// From a thread with no running loop: asks the last loop to wait, or else the job's.
    #[cold]
    fn wait_from_afar(self: &Arc<Self>, side: Side, waker: Waker) -> io::Result<()> {
        let mut state = self.state.lock();
        if let Some(error) = state.failure.take() {
            return Err(error);
        }
        let last_loop = state.last_loop;
        drop(state);
        let ask = |id| {
            let (source, waker) = (self.clone(), waker.clone());
            current::on_loop(id, move |core| {
                let open = if core.is_open() { Ok(()) } else { Err(LoopGone.into()) };
                if let Err(error) = open.and_then(|()| source.wait_on(core, side, waker.clone())) {
                    source.state.lock().failure = Some(error);
                    waker.wake();
                }
            })
        };
        let asked =
            [last_loop, current::ambient_id()].into_iter().flatten().any(|id| ask(id).is_ok());
        if asked { Ok(()) } else { Err(LoopGone.into()) }
    }

    fn set_interest(&self, watch: &mut Watch, new: Sides) -> io::Result<()> {
        // SAFETY: the descriptor is open until `withdraw`, which ends every watch and allows no more.
        unsafe { watch.poller.set_interest(self.raw, watch.key.0, watch.interest, new)? };
        watch.interest = new;
        Ok(())
    }

    fn deregister(&self, watch: &mut Watch) {
        // Only a forked child is refused, and it has nothing of its own to remove. A loop that is
        // gone has no table.
        let _ = self.set_interest(watch, NONE);
        let key = watch.key;
        let _ = current::on_loop(watch.home, move |core| {
            drop(core.sources.table.borrow_mut().remove(key))
        });
    }

    /// Ends the watches of the loops that `pick` chooses, and returns them with their wakers.
    fn end_watches(&self, state: &mut State, pick: impl Fn(LoopId) -> bool) -> Vec<Watch> {
        let mut ended: Vec<_> = state.watches.extract_if(.., |watch| pick(watch.home)).collect();
        ended.iter_mut().for_each(|watch| self.deregister(watch));
        ended
    }

    /// Leaves every poller, and drops the wakers. The descriptor may be registered again.
    pub(super) fn unwatch(&self) {
        let ended = self.end_watches(&mut self.state.lock(), |_| true);
        drop(ended);
    }

    /// Leaves every poller for good, after which the descriptor may close.
    pub(super) fn withdraw(&self) {
        let mut state = self.state.lock();
        state.withdrawn = true;
        let ended = self.end_watches(&mut state, |_| true);
        drop(state);
        drop(ended);
    }

    /// Notes `event`, adds its wakers to `woken`, and says whether the watch has ended.
    #[inline]
    fn note(&self, home: LoopId, event: &Event, woken: &mut Vec<Waker>) -> bool {
        let mut state = self.state.lock();
        state.conditions = event.conditions;
        let is_it = |watch: &Watch| watch.home == home && watch.key.0 == event.key;
        let Some(index) = state.watches.iter().position(is_it) else { return false };
        let watch = &mut state.watches[index];
        let mut unwanted = NONE;
        for side in Side::BOTH {
            let waiters = &mut watch.waiters[side as usize];
            if event.ready[side as usize] && watch.interest[side as usize] {
                // The first event that nobody waits for is forgiven: its reader is often just busy.
                unwanted[side as usize] = waiters.is_empty() && self.is(side, Hint::Ready);
                self.set(side, Hint::Ready);
                waiters.move_into(woken);
            }
        }
        unwanted.contains(&true) && self.narrow(&mut state, index, unwanted)
    }

    #[cold]
    fn narrow(&self, state: &mut State, index: usize, unwanted: Sides) -> bool {
        let watch = &mut state.watches[index];
        let wanted = [0, 1].map(|side| watch.interest[side] && !unwanted[side]);
        // Narrowing a registration cannot fail.
        let _ = self.set_interest(watch, wanted);
        if wanted == NONE {
            state.watches.swap_remove(index);
        }
        wanted == NONE
    }
}

impl Core {
    /// Runs whoever waits for `event`, and says whether anybody did.
    #[inline]
    pub(super) fn dispatch(&self, event: &Event) -> bool {
        let (key, woken) = (Key(event.key), &self.sources.woken);
        let note = |source: &Arc<Source>| source.note(self.id(), event, &mut woken.borrow_mut());
        if self.sources.table.borrow().get(key).is_some_and(note) {
            let source = self.sources.table.borrow_mut().remove(key);
            drop(source);
        }
        let awaited = !woken.borrow().is_empty();
        if awaited {
            // Only this function touches the list, and it does not nest.
            self.run_woken_by(|| woken.borrow_mut().drain(..).for_each(Waker::wake));
        }
        awaited
    }

    pub(crate) fn for_each_descriptor_wait(&self, mut visit: impl FnMut(&Waker, Side, &About)) {
        for source in self.sources.table.borrow().values() {
            let state = source.state.lock();
            for watch in state.watches.iter().filter(|watch| watch.home == self.id()) {
                // SAFETY: a descriptor is open while it has a watch, and the lock keeps that.
                let about = unsafe { About::descriptor(source.raw) };
                for side in Side::BOTH {
                    watch.waiters[side as usize]
                        .iter()
                        .for_each(|waker| visit(waker, side, &about));
                }
            }
        }
    }

    /// Deregisters everything and wakes whoever waits, so that they find another loop or fail.
    pub(crate) fn dismiss_sources(&self) {
        let sources: Vec<_> = self.sources.table.borrow().values().cloned().collect();
        for source in sources {
            let ended = source.end_watches(&mut source.state.lock(), |home| home == self.id());
            for mut waiters in ended.into_iter().flat_map(|watch| watch.waiters) {
                waiters.take().wake();
            }
        }
    }
}
