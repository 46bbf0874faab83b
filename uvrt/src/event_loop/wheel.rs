//! The timer queue: a hierarchical wheel that feeds a small heap.
//!
//! The wheel makes arming and cancelling constant-time. Timers reach the heap only in their last
//! millisecond, and there get their exact order: by deadline, then by start. Everything in the
//! heap is earlier than everything in the wheel, and a lower level is earlier than a higher one.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use slab::Slab;

use super::clock::Moment;

/// A slot of the lowest level spans 2^20 ns.
const GRAIN_BITS: u32 = 20;
const LEVEL_BITS: u32 = 6;
const SLOTS: usize = 1 << LEVEL_BITS;
const LEVELS: usize = (i64::BITS - GRAIN_BITS).div_ceil(LEVEL_BITS) as usize;
const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TimerKey(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Wheel {
        level: u8,
        slot: u8,
    },
    /// In the heap, or collected for firing.
    Near,
    Fired,
}

struct Timer<T> {
    deadline: Moment,
    started: u64,
    previous: u32,
    next: u32,
    place: Place,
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
    first: u32,
    /// The earliest deadline put here since the slot was last empty.
    earliest: Moment,
}

const EMPTY: Slot = Slot { first: END, earliest: Moment::NEVER };

pub(super) struct Wheel<T> {
    timers: Slab<Timer<T>>,
    slots: Box<[[Slot; SLOTS]; LEVELS]>,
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
            timers: Slab::new(),
            slots: Box::new([[EMPTY; SLOTS]; LEVELS]),
            occupied: [0; LEVELS],
            cursor: 0,
            near: BinaryHeap::new(),
            due: VecDeque::new(),
            started: 0,
            armed: 0,
        }
    }
}

impl<T> Wheel<T> {
    /// Whether no timer is waiting to fire.
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.armed == 0
    }

    #[inline]
    pub(super) fn insert(&mut self, deadline: Moment, target: T) -> TimerKey {
        self.started += 1;
        self.armed += 1;
        let (started, place) = (self.started, Place::Near);
        let key = self.timers.insert(Timer {
            deadline,
            started,
            previous: END,
            next: END,
            place,
            target,
        });
        assert!(key < END as usize, "a loop holds at most four billion timers");
        self.place(key as u32);
        TimerKey(key as u32)
    }

    /// Frees `key`. Until then a timer keeps it, fired or not.
    #[inline]
    pub(super) fn remove(&mut self, key: TimerKey) -> T {
        let timer = self.timers.remove(key.0 as usize);
        self.armed -= usize::from(timer.place != Place::Fired);
        match timer.place {
            Place::Wheel { level, slot } => self.unlink(&timer, level.into(), slot.into()),
            Place::Near if self.near.len() > 2 * self.armed + SLOTS => {
                self.near.retain(|Reverse(ticket)| ticket.is_valid(&self.timers));
            }
            Place::Near | Place::Fired => {}
        }
        timer.target
    }

    /// The target of a timer that has not fired.
    #[inline]
    pub(super) fn waiting(&mut self, key: TimerKey) -> Option<&mut T> {
        let timer = &mut self.timers[key.0 as usize];
        (timer.place != Place::Fired).then_some(&mut timer.target)
    }

    pub(super) fn all_waiting(&mut self) -> impl Iterator<Item = (Moment, &mut T)> {
        let waiting = self.timers.iter_mut().filter(|(_, timer)| timer.place != Place::Fired);
        waiting.map(|(_, timer)| (timer.deadline, &mut timer.target))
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
        self.first_slot().map_or(Moment::NEVER, |(level, slot)| self.slots[level][slot].earliest)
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
        timer.place = Place::Fired;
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
        let mut key = std::mem::replace(&mut self.slots[level][slot], EMPTY).first;
        while key != END {
            let next = self.timers[key as usize].next;
            self.place(key);
            key = next;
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
            timer.place = Place::Near;
            self.near.push(Reverse(Ticket {
                deadline: timer.deadline,
                started: timer.started,
                key,
            }));
            return;
        }
        let level = (grain ^ self.cursor).ilog2() / LEVEL_BITS;
        let slot = (grain >> (level * LEVEL_BITS)) as usize % SLOTS;
        let list = &mut self.slots[level as usize][slot];
        let next = std::mem::replace(&mut list.first, key);
        list.earliest = list.earliest.min(timer.deadline);
        timer.place = Place::Wheel { level: level as u8, slot: slot as u8 };
        (timer.previous, timer.next) = (END, next);
        self.occupied[level as usize] |= 1 << slot;
        if next != END {
            self.timers[next as usize].previous = key;
        }
    }

    #[inline]
    fn unlink(&mut self, timer: &Timer<T>, level: usize, slot: usize) {
        if timer.next != END {
            self.timers[timer.next as usize].previous = timer.previous;
        }
        match (timer.previous, timer.next) {
            (END, END) => {
                self.slots[level][slot] = EMPTY;
                self.occupied[level] &= !(1 << slot);
            }
            (END, next) => self.slots[level][slot].first = next,
            (previous, next) => self.timers[previous as usize].next = next,
        }
    }
}

impl Ticket {
    #[inline]
    fn is_valid<T>(&self, timers: &Slab<Timer<T>>) -> bool {
        timers.get(self.key as usize).is_some_and(|timer| timer.started == self.started)
    }
}
