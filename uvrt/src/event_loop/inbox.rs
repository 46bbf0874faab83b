//! How other threads reach a loop: a queue, and a bell that says whether the loop must be woken.
//!
//! The reasons to wake and the asleep flag share one word. So either a sender sees the flag and
//! notifies the poller, or the loop sees the reason and stays awake.

use std::collections::VecDeque;

use crate::sys::batch::Batch;
use crate::sys::sync::Mutex;
use crate::sys::sync::atomic::AtomicU8;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

const ASLEEP: u8 = 1;

/// Why the bell was rung.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reason {
    /// The inbox has a message.
    Mail = 2,
    /// An async handle was signalled.
    Async = 4,
    /// Something that decides how long the loop may sleep has changed.
    Review = 8,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reasons(u8);

impl Reasons {
    pub(super) fn has(self, reason: Reason) -> bool {
        self.0 & reason as u8 != 0
    }
}

#[derive(Debug, Default)]
pub(crate) struct Bell(AtomicU8);

impl Bell {
    /// Returns whether the caller must notify the poller: only the first ringer of a sleep must.
    #[must_use]
    pub(super) fn ring(&self, reason: Reason) -> bool {
        self.0.fetch_or(reason as u8, AcqRel) == ASLEEP
    }

    #[inline]
    pub(super) fn has_rung(&self) -> bool {
        self.0.load(Relaxed) & !ASLEEP != 0
    }

    /// Marks the loop asleep, unless the bell has rung.
    #[must_use]
    pub(super) fn fall_asleep(&self) -> bool {
        matches!(self.0.compare_exchange(0, ASLEEP, AcqRel, Acquire), Ok(_) | Err(ASLEEP))
    }

    pub(super) fn wake_up(&self) {
        self.0.fetch_and(!ASLEEP, AcqRel);
    }

    /// Clears the reasons, before the loop acts on them.
    #[inline]
    pub(super) fn answer(&self) -> Reasons {
        Reasons(if self.has_rung() { self.0.swap(0, AcqRel) } else { 0 })
    }
}

/// In this order, the bell, the lock and one message share a cache line.
#[repr(C)]
pub(super) struct Inbox<M> {
    pub(super) bell: Bell,
    messages: Mutex<Option<Batch<M>>>,
}

impl<M> Inbox<M> {
    pub(super) fn new() -> Self {
        Self { bell: Bell::default(), messages: Mutex::new(Some(Batch::new())) }
    }

    /// Returns whether it is the first message of a batch, for which the bell must be rung.
    /// A closed inbox gives the message back.
    pub(super) fn push(&self, message: M) -> Result<bool, M> {
        match self.messages.lock().as_mut() {
            Some(messages) => Ok(messages.push(message)),
            None => Err(message),
        }
    }

    pub(super) fn move_into(&self, queue: &mut VecDeque<M>) {
        if let Some(messages) = self.messages.lock().as_mut() {
            messages.move_into(queue);
        }
    }

    pub(super) fn close_into(&self, queue: &mut VecDeque<M>) {
        if let Some(mut messages) = self.messages.lock().take() {
            messages.move_into(queue);
        }
    }
}
