//! The wakers that wait on one side of a descriptor.
//!
//! `poll_read` has no way to withdraw a waker, so those of abandoned waits would pile up on a
//! quiet descriptor. When the list reaches its limit everyone is woken, and only those still
//! waiting come back.

use std::collections::VecDeque;
use std::mem;
use std::task::Waker;
use std::time::{Duration, Instant};

const FIRST_LIMIT: usize = 64;
/// A list that fills up again this soon holds that many real waiters, and needs a higher limit.
const REFILL: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub(crate) struct Waiters {
    first: Option<Waker>,
    crowd: Option<Box<Crowd>>,
}

#[derive(Debug)]
struct Crowd {
    wakers: VecDeque<Waker>,
    limit: usize,
    emptied_at: Option<Instant>,
}

impl Waiters {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    #[inline]
    pub(super) fn first(&self) -> Option<&Waker> {
        self.first.as_ref()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Waker> {
        self.first.iter().chain(self.crowd.iter().flat_map(|crowd| &crowd.wakers))
    }

    /// [`Self::add`], to a list that is empty.
    #[inline]
    pub(super) fn start_with(&mut self, waker: Waker) {
        self.first = Some(waker);
    }

    /// Moves `waker` into the list unless it is there already. Returns those that it pushed out, to
    /// be woken once no lock is held.
    #[must_use]
    pub(crate) fn add(&mut self, waker: &mut Option<Waker>) -> Vec<Waker> {
        match (&self.first, &*waker) {
            (None, _) => self.first = waker.take(),
            (Some(first), Some(new)) if !first.will_wake(new) => return self.add_to_crowd(waker),
            _ => {}
        }
        Vec::new()
    }

    fn add_to_crowd(&mut self, waker: &mut Option<Waker>) -> Vec<Waker> {
        let crowd = self.crowd.get_or_insert_with(|| {
            Box::new(Crowd { wakers: VecDeque::new(), limit: FIRST_LIMIT, emptied_at: None })
        });
        if crowd.wakers.back().zip(waker.as_ref()).is_some_and(|(last, new)| last.will_wake(new)) {
            return Vec::new();
        }
        if crowd.wakers.len() < crowd.limit {
            crowd.wakers.extend(waker.take());
            return Vec::new();
        }
        let now = Instant::now();
        if crowd.emptied_at.replace(now).is_some_and(|then| now - then < REFILL) {
            crowd.limit *= 2;
        }
        let mut pushed_out = Vec::new();
        self.move_into(&mut pushed_out);
        self.first = waker.take();
        pushed_out
    }

    /// Removes the first waker, and says how many are left.
    #[inline]
    pub(super) fn pop(&mut self) -> Option<(Waker, usize)> {
        let others =
            self.crowd.as_mut().map(|crowd| (crowd.wakers.len(), crowd.wakers.pop_front()));
        let (left, next) = others.unwrap_or_default();
        Some((mem::replace(&mut self.first, next)?, left))
    }

    /// Empties the list, in order, onto the end of `wakers`.
    pub(crate) fn move_into(&mut self, wakers: &mut Vec<Waker>) {
        wakers.extend(self.first.take());
        wakers.extend(self.crowd.iter_mut().flat_map(|crowd| crowd.wakers.drain(..)));
    }
}
