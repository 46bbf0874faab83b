//! Who waits on which descriptor in one loop, and the delivery of their events.
//!
//! Registrations are level-triggered, and interest is dropped only when an event finds nobody
//! waiting. Steady traffic therefore makes no `epoll_ctl`.

use std::cell::RefCell;
use std::io;
use std::iter;
use std::sync::Arc;
use std::task::Waker;

use super::source::{Hint, Source};
use super::table::Table;
use super::waiters::Waiters;
use super::{Core, Key, current};
use crate::sys::about::About;
use crate::sys::poller::{Event, NEITHER, Side, Sides};
use crate::sys::prefetch::prefetch;

struct Watch {
    source: Arc<Source>,
    /// What the poller has been told.
    interest: Sides,
    waiters: [Waiters; 2],
}

#[derive(Default)]
pub(super) struct Watches {
    table: RefCell<Table<Watch>>,
}

impl Watches {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.table.borrow().is_empty()
    }

    /// Drops a watch whose descriptor has left the poller.
    pub(super) fn forget(&self, key: Key) {
        let watch = self.table.borrow_mut().remove(key);
        drop(watch);
    }

    /// The kernel's work for a few requests pushes everything else out of the cache. So each event
    /// would wait in turn for its watch, its source and its task. Here the misses overlap.
    #[inline]
    pub(super) fn prefetch(&self, events: impl Iterator<Item = Event>) {
        let table = self.table.borrow();
        for event in events {
            let Some(watch) = table.get(Key(event.key)) else { continue };
            prefetch(Arc::as_ptr(&watch.source), 1);
            let side = if event.ready[Side::Read as usize] { Side::Read } else { Side::Write };
            watch.waiters[side as usize].first().inspect(|waker| prefetch(waker.data(), 4));
        }
    }
}

impl Core {
    /// Has `waker` woken at the next event on `side` of `source`.
    #[inline]
    pub(super) fn watch(&self, source: &Arc<Source>, side: Side, waker: Waker) -> io::Result<()> {
        let (mut table, slot) = (self.watches.table.borrow_mut(), source.last_slot());
        let is_it = |watch: &&mut Watch| {
            Arc::ptr_eq(&watch.source, source) && watch.interest[side as usize]
        };
        match table.at_mut(slot).filter(is_it).map(|watch| &mut watch.waiters[side as usize]) {
            Some(waiters) if waiters.is_empty() => {
                waiters.start_with(waker);
                source.note_wait(self.id(), slot);
                Ok(())
            }
            _ => {
                drop(table);
                self.watch_anew(source, side, waker)
            }
        }
    }

    /// [`Self::watch`] for a first wait, a second waiter, or a descriptor that another loop used last.
    #[cold]
    fn watch_anew(&self, source: &Arc<Source>, side: Side, waker: Waker) -> io::Result<()> {
        let mut waker = Some(waker);
        let mut table = self.watches.table.borrow_mut();
        let key = source.key_in(self.id()).unwrap_or_else(|| table.next_key());
        let old = table.get(key).map_or(NEITHER, |watch| watch.interest);
        let new = Side::BOTH.map(|each| each == side || old[each as usize]);
        if new != old && !source.set_interest(self, key, old, new)? {
            return Ok(());
        }
        if old == NEITHER {
            table.insert(Watch {
                source: source.clone(),
                interest: new,
                waiters: Default::default(),
            });
        }
        let watch = table.get_mut(key).expect("it was found or inserted");
        watch.interest = new;
        let pushed_out = watch.waiters[side as usize].add(&mut waker);
        drop(table);
        if let Some(last) = source.last_loop().filter(|&last| old == NEITHER && last != self.id())
            && let Some(key) = source.key_in(last)
        {
            // A loop that is gone has no watches.
            let _ = current::on_loop(last, move |core| core.end_watch_if_idle(key));
        }
        source.note_wait(self.id(), key.slot());
        pushed_out.into_iter().for_each(Waker::wake);
        Ok(())
    }

    /// Lets go of a descriptor that has moved to another loop, unless somebody still waits here.
    fn end_watch_if_idle(&self, key: Key) {
        let table = self.watches.table.borrow();
        let is_idle = |watch: &&Watch| watch.waiters.iter().all(Waiters::is_empty);
        let Some(watch) = table.get(key).filter(is_idle) else { return };
        // Ending a registration cannot fail.
        let _ = watch.source.set_interest(self, key, watch.interest, NEITHER);
        drop(table);
        self.watches.forget(key);
    }

    /// Runs whoever waits for `event`, and says whether anybody did.
    #[inline(always)]
    pub(super) fn dispatch(&self, event: Event) -> bool {
        self.run_woken_by(
            #[inline(always)]
            || {
                let mut awaited = false;
                for side in Side::BOTH {
                    awaited |= event.ready[side as usize] && self.wake_side(event, side);
                }
                awaited
            },
        )
    }

    #[inline(always)]
    fn wake_side(&self, event: Event, side: Side) -> bool {
        let (key, mut table) = (Key(event.key), self.watches.table.borrow_mut());
        let Some(watch) = table.get_mut(key).filter(|watch| watch.interest[side as usize]) else {
            return false;
        };
        let Some((first, others)) = watch.waiters[side as usize].pop() else {
            drop(table);
            self.note_unawaited(event, side);
            return false;
        };
        watch.source.set_ready(side, event.conditions);
        drop(table);
        first.wake();
        if others > 0 {
            self.wake_crowd(key, side, others);
        }
        true
    }

    /// One at a time, so that a waker's panic leaves the rest waiting for the event to repeat.
    #[inline(never)]
    fn wake_crowd(&self, key: Key, side: Side, count: usize) {
        let next = || self.watches.table.borrow_mut().get_mut(key)?.waiters[side as usize].pop();
        iter::from_fn(next).take(count).for_each(|(waker, _)| waker.wake());
    }

    /// The first such event is forgiven, since its reader is often just busy. At the second, or if
    /// the descriptor has moved to another loop, the interest ends.
    #[cold]
    fn note_unawaited(&self, event: Event, side: Side) {
        let (key, mut table) = (Key(event.key), self.watches.table.borrow_mut());
        let Some(Watch { source, interest, .. }) = table.get_mut(key) else { return };
        let is_forgiven = !source.is(side, Hint::Ready) && source.last_loop() == Some(self.id());
        source.set_ready(side, event.conditions);
        if is_forgiven {
            return;
        }
        let old = *interest;
        interest[side as usize] = false;
        // Narrowing a registration cannot fail.
        let _ = source.set_interest(self, key, old, *interest);
        if *interest == NEITHER {
            drop(table);
            self.watches.forget(key);
        }
    }

    pub(crate) fn for_each_descriptor_wait(&self, mut visit: impl FnMut(&Waker, Side, &About)) {
        for watch in self.watches.table.borrow().values() {
            let Some(about) = watch.source.about() else { continue };
            for side in Side::BOTH {
                watch.waiters[side as usize].iter().for_each(|waker| visit(waker, side, &about));
            }
        }
    }

    /// Deregisters everything and wakes whoever waits, so that they find another loop or fail.
    pub(crate) fn dismiss_watches(&self) {
        let mut wakers = Vec::new();
        for (key, mut watch) in self.watches.table.borrow_mut().drain() {
            // Only a forked child is refused, and it has nothing of its own to remove.
            let _ = watch.source.set_interest(self, key, watch.interest, NEITHER);
            watch.waiters.iter_mut().for_each(|waiters| waiters.move_into(&mut wakers));
        }
        wakers.into_iter().for_each(Waker::wake);
    }
}
