//! What one thread gathers under a lock for another to take.

use std::collections::VecDeque;
use std::mem;

/// A queue that keeps its first item in place, so that a lone item travels between the cores in the
/// same cache line as the lock in front of it.
#[repr(C)]
pub(crate) struct Batch<T> {
    first: Option<T>,
    /// Empty unless there is a first.
    rest: VecDeque<T>,
}

impl<T> Batch<T> {
    pub(crate) fn new() -> Self {
        Self { first: None, rest: VecDeque::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// Says whether `item` is the first.
    #[inline]
    pub(crate) fn push(&mut self, item: T) -> bool {
        let is_first = self.is_empty();
        if is_first {
            self.first = Some(item);
        } else {
            self.rest.push_back(item);
        }
        is_first
    }

    /// Moves every item to the back of `queue`.
    #[inline]
    pub(crate) fn move_into(&mut self, queue: &mut VecDeque<T>) {
        let Some(first) = self.first.take() else { return };
        if self.rest.is_empty() {
            queue.push_back(first);
        } else if queue.is_empty() {
            // Swapping keeps both allocations in use.
            mem::swap(&mut self.rest, queue);
            queue.push_front(first);
        } else {
            queue.push_back(first);
            queue.append(&mut self.rest);
        }
    }
}
