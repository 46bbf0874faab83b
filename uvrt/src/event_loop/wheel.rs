//! The timer queue: a hierarchical wheel that feeds a small heap.
//!
//! The wheel makes arming and cancelling constant-time. Timers reach the heap only in their last
//! millisecond, and there get their exact order: by deadline, then by start. Everything in the
//! heap is earlier than everything in the wheel, and a lower level is earlier than a higher one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::mem;

use super::clock::Moment;

/// A slot of the lowest level spans 2^20 ns.
const GRAIN_BITS: u32 = 20;
const LEVEL_BITS: u32 = 6;
const SLOTS: usize = 1 << LEVEL_BITS;
const LEVELS: usize = (i64::BITS - GRAIN_BITS).div_ceil(LEVEL_BITS) as usize;
/// A slot has several lists, so that the cache misses of walking them overlap.
const LISTS: usize = 4;
const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TimerKey(u32);

/// What comes before a timer: another's key, or one of the values below. In one word, because a
/// timer is most of the memory of a sleeping task.
type Link = u32;
/// It is the first of the list whose index is added to this.
const HEAD: Link = NEAR - (LEVELS * SLOTS * LISTS) as u32;
/// It is in the heap, or collected for firing.
const NEAR: Link = IDLE - 1;
/// It has fired, or its key is free.
const IDLE: Link = END - 1;

#[derive(Default)]
struct Timer<T> {
    deadline: Moment,
    /// Zero while its key is free.
    started: u64,
    previous: Link,
    /// In its slot, or in the list of free keys.
    next: u32,
    target: T,
}

/// Refers to a timer, unless that has been removed and its start number no longer matches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    deadline: Moment,
    started: u64,
    key: u32,
}

#[derive(Clone, Copy)]
struct Slot {
    firsts: [u32; LISTS],
    /// The earliest deadline put here since the slot was last empty.
    earliest: Moment,
}

const EMPTY: Slot = Slot { firsts: [END; LISTS], earliest: Moment::NEVER };

pub(super) struct Wheel<T> {
    timers: Vec<Timer<T>>,
    free: u32,
    slots: Box<[Slot; LEVELS * SLOTS]>,
    occupied: [u64; LEVELS],
    /// In grains. Timers up to and including this grain have left the wheel.
    cursor: i64,
    near: BinaryHeap<Reverse<Ticket>>,
    due: VecDeque<Ticket>,
    started: u64,
    armed: usize,
}

impl<T> Default for Wheel<T> {
    fn default() -> Self {
        Self {
            timers: Vec::new(),
            free: END,
            slots: Box::new([EMPTY; LEVELS * SLOTS]),
            occupied: [0; LEVELS],
            cursor: 0,
            near: BinaryHeap::new(),
            due: VecDeque::new(),
            started: 0,
            armed: 0,
        }
    }
}

impl<T: Default> Wheel<T> {
    /// Whether no timer is waiting to fire.
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.armed == 0
    }

    #[inline]
    pub(super) fn insert(&mut self, deadline: Moment, target: T) -> TimerKey {
        if self.free == END {
            self.grow();
        }
        let key = self.free;
        let timer = &mut self.timers[key as usize];
        self.free = timer.next;
        self.started += 1;
        self.armed += 1;
        (timer.deadline, timer.started, timer.target) = (deadline, self.started, target);
        self.place(key);
        TimerKey(key)
    }

    fn grow(&mut self) {
        assert!(self.timers.len() < HEAD as usize, "a loop holds at most four billion timers");
        self.free = self.timers.len() as u32;
        self.timers.push(Timer { next: END, ..Timer::default() });
    }

    /// Frees `key`. Until then a timer keeps it, fired or not.
    #[inline]
    pub(super) fn remove(&mut self, TimerKey(key): TimerKey) -> T {
        let timer = &mut self.timers[key as usize];
        let previous = mem::replace(&mut timer.previous, IDLE);
        let next = mem::replace(&mut timer.next, mem::replace(&mut self.free, key));
        timer.started = 0;
        let target = mem::take(&mut timer.target);
        self.armed -= usize::from(previous != IDLE);
        match previous {
            ..NEAR => self.unlink(previous, next),
            NEAR if self.near.len() > 2 * self.armed + SLOTS => self.drop_stale_tickets(),
            _ => {}
        }
        target
    }

    #[cold]
    fn drop_stale_tickets(&mut self) {
        self.near.retain(|Reverse(ticket)| ticket.is_valid(&self.timers));
    }

    /// The target of a timer that has not fired.
    #[inline]
    pub(super) fn waiting(&mut self, key: TimerKey) -> Option<&mut T> {
        let timer = &mut self.timers[key.0 as usize];
        (timer.previous != IDLE).then_some(&mut timer.target)
    }

    pub(super) fn all_waiting(&mut self) -> impl Iterator<Item = (Moment, &mut T)> {
        let waiting = self.timers.iter_mut().filter(|timer| timer.previous != IDLE);
        waiting.map(|timer| (timer.deadline, &mut timer.target))
    }

    /// The targets of the collected timers, in order.
    pub(super) fn collected(&self) -> impl Iterator<Item = &T> {
        self.due.iter().map(|ticket| &self.timers[ticket.key as usize].target)
    }

    /// No timer is due before this. It is exact unless the earliest of a slot was removed.
    pub(super) fn next_deadline(&mut self) -> Moment {
        if let Some(collected) = self.first_due() {
            return collected.deadline;
        }
        while let Some(Reverse(ticket)) = self.near.peek() {
            if ticket.is_valid(&self.timers) {
                return ticket.deadline;
            }
            self.near.pop();
        }
        self.first_slot()
            .map_or(Moment::NEVER, |(level, slot)| self.slots[level * SLOTS + slot].earliest)
    }

    /// Sets aside, in order, every timer that is due at `now`, and says whether there are any.
    pub(super) fn collect(&mut self, now: Moment) -> bool {
        loop {
            while let Some(&Reverse(ticket)) = self.near.peek()
                && ticket.deadline <= now
            {
                self.near.pop();
                self.due.push_back(ticket);
            }
            if !self.cascade(now.0 >> GRAIN_BITS) {
                return self.first_due().is_some();
            }
        }
    }

    /// Marks the next collected timer as fired.
    #[inline]
    pub(super) fn fire_next(&mut self) -> Option<&mut T> {
        let ticket = self.first_due()?;
        self.due.pop_front();
        self.armed -= 1;
        let timer = &mut self.timers[ticket.key as usize];
        timer.previous = IDLE;
        Some(&mut timer.target)
    }

    /// The first collected timer that has not been removed since.
    #[inline]
    fn first_due(&mut self) -> Option<Ticket> {
        while !self.due.front()?.is_valid(&self.timers) {
            self.due.pop_front();
        }
        self.due.front().copied()
    }

    /// Spreads the first slot over the levels below, if it begins by the grain `now`.
    fn cascade(&mut self, now: i64) -> bool {
        let begun = self.first_slot().filter(|&(level, slot)| self.start_of(level, slot) <= now);
        let Some((level, slot)) = begun else {
            self.cursor = self.cursor.max(now);
            return false;
        };
        self.cursor = self.start_of(level, slot);
        self.occupied[level] &= !(1 << slot);
        let mut keys = mem::replace(&mut self.slots[level * SLOTS + slot], EMPTY).firsts;
        while keys != EMPTY.firsts {
            let nexts =
                keys.map(|key| self.timers.get(key as usize).map_or(END, |timer| timer.next));
            keys.into_iter().filter(|&key| key != END).for_each(|key| self.place(key));
            keys = nexts;
        }
        true
    }

    fn first_slot(&self) -> Option<(usize, usize)> {
        let level = self.occupied.iter().position(|&slots| slots != 0)?;
        Some((level, self.occupied[level].trailing_zeros() as usize))
    }

    fn start_of(&self, level: usize, slot: usize) -> i64 {
        let shift = level as u32 * LEVEL_BITS;
        (self.cursor >> shift & !(SLOTS as i64 - 1) | slot as i64) << shift
    }

    #[inline]
    fn place(&mut self, key: u32) {
        let timer = &mut self.timers[key as usize];
        let grain = timer.deadline.0 >> GRAIN_BITS;
        if grain <= self.cursor {
            timer.previous = NEAR;
            self.near.push(Reverse(Ticket {
                deadline: timer.deadline,
                started: timer.started,
                key,
            }));
            return;
        }
        let level = (grain ^ self.cursor).ilog2() / LEVEL_BITS;
        let slot = (grain >> (level * LEVEL_BITS)) as usize % SLOTS;
        let (index, list) = (level as usize * SLOTS + slot, key as usize % LISTS);
        let Slot { firsts, earliest } = &mut self.slots[index];
        let next = mem::replace(&mut firsts[list], key);
        *earliest = timer.deadline.min(*earliest);
        (timer.previous, timer.next) = (HEAD + (index * LISTS + list) as u32, next);
        self.occupied[level as usize] |= 1 << slot;
        if next != END {
            self.timers[next as usize].previous = key;
        }
    }

    #[inline]
    fn unlink(&mut self, previous: Link, next: u32) {
        if next != END {
            self.timers[next as usize].previous = previous;
        }
        let Some(list) = previous.checked_sub(HEAD) else {
            self.timers[previous as usize].next = next;
            return;
        };
        let index = list as usize / LISTS;
        let slot = &mut self.slots[index];
        slot.firsts[list as usize % LISTS] = next;
        if next == END && slot.firsts.iter().all(|&first| first == END) {
            *slot = EMPTY;
            self.occupied[index / SLOTS] &= !(1 << (index % SLOTS));
        }
    }
}

impl Ticket {
    #[inline]
    fn is_valid<T>(&self, timers: &[Timer<T>]) -> bool {
        timers[self.key as usize].started == self.started
    }
}
