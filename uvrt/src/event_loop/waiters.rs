//! The wakers that wait on one side of a descriptor.
//!
//! `poll_read` has no way to withdraw a waker, so those of abandoned waits would pile up on a
//! quiet descriptor. When the list reaches its limit everyone is woken, and only those still
//! waiting come back.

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
    wakers: Vec<Waker>,
    limit: usize,
    emptied_at: Option<Instant>,
}

/// Wakers taken under a lock, to be woken or dropped after it.
#[derive(Default)]
#[must_use]
pub(crate) struct Taken(Option<Waker>, Vec<Waker>);

impl Taken {
    #[inline]
    pub(crate) fn wake(self) {
        if let Some(first) = self.0 {
            first.wake();
            self.1.into_iter().for_each(Waker::wake);
        }
    }
}

impl Waiters {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Waker> {
        self.first.iter().chain(self.crowd.iter().flat_map(|crowd| &crowd.wakers))
    }

    /// Moves `waker` into the list unless it is there already, and returns those it pushed out.
    #[inline]
    pub(crate) fn add(&mut self, waker: &mut Option<Waker>) -> Taken {
        match (&self.first, &*waker) {
            (None, _) => self.first = waker.take(),
            (Some(first), Some(new)) if !first.will_wake(new) => return self.add_to_crowd(waker),
            _ => {}
        }
        Taken::default()
    }

    #[cold]
    fn add_to_crowd(&mut self, waker: &mut Option<Waker>) -> Taken {
        let crowd = self.crowd.get_or_insert_with(|| {
            Box::new(Crowd { wakers: Vec::new(), limit: FIRST_LIMIT, emptied_at: None })
        });
        if crowd.wakers.last().zip(waker.as_ref()).is_some_and(|(last, new)| last.will_wake(new)) {
            return Taken::default();
        }
        if crowd.wakers.len() < crowd.limit {
            crowd.wakers.extend(waker.take());
            return Taken::default();
        }
        let now = Instant::now();
        if crowd.emptied_at.replace(now).is_some_and(|then| now - then < REFILL) {
            crowd.limit *= 2;
        }
        let pushed_out = self.take();
        self.first = waker.take();
        pushed_out
    }

    #[inline]
    pub(super) fn move_into(&mut self, wakers: &mut Vec<Waker>) {
        wakers.extend(self.first.take());
        if let Some(crowd) = &mut self.crowd {
            wakers.append(&mut crowd.wakers);
        }
    }

    #[inline]
    pub(crate) fn take(&mut self) -> Taken {
        let crowd = self.crowd.as_mut().map(|crowd| std::mem::take(&mut crowd.wakers));
        Taken(self.first.take(), crowd.unwrap_or_default())
    }
}
