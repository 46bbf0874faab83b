//! Waiting for something that the kernel gives no event for.

use std::collections::HashSet;
use std::ptr;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use crate::Remote;
use crate::sys::sync::Mutex;
use crate::time::{Instant, sleep_until};

/// The longest pause between two attempts.
pub(super) const LONGEST_REST: Duration = Duration::from_millis(50);

/// The two addresses in a waker, which tell it from any other while it lives.
type WakerId = (usize, usize);

fn id_of(waker: &Waker) -> WakerId {
    (waker.data().addr(), ptr::from_ref(waker.vtable()).addr())
}

/// The tasks that are pausing before they try one socket again.
///
/// Each has an alarm of its own, since they may be on different loops. None has two: an alarm leads
/// to a poll, which sets the next, so a second would go on for as long as the wait.
#[derive(Debug, Default)]
pub(super) struct Alarms(Arc<Mutex<HashSet<WakerId>>>);

impl Alarms {
    /// Has the task woken at `time`, or by the alarm that it has already. With no loop to do so it
    /// is ready at once.
    #[inline]
    pub(super) fn wake_at(&self, time: Instant, cx: &Context<'_>) -> Poll<()> {
        let Some(remote) = Remote::try_current() else { return Poll::Ready(()) };
        let waker = cx.waker().clone();
        if !self.0.lock().insert(id_of(&waker)) {
            return Poll::Pending;
        }
        let alarm = Alarm { waiting: self.0.clone(), waker };
        let timer = remote.spawn(async move {
            sleep_until(time).await;
            drop(alarm);
        });
        timer.set_ref(false);
        // A loop that has gone refuses the task.
        if timer.is_finished() { Poll::Ready(()) } else { Poll::Pending }
    }
}

/// Rings when it is dropped, so also if its loop goes first.
struct Alarm {
    waiting: Arc<Mutex<HashSet<WakerId>>>,
    waker: Waker,
}

impl Drop for Alarm {
    #[inline]
    fn drop(&mut self) {
        self.waiting.lock().remove(&id_of(&self.waker));
        self.waker.wake_by_ref();
    }
}

/// The pause after `earlier` pauses in vain: a millisecond at first, and then ever longer.
#[cfg(unix)]
pub(super) fn back_off(earlier: u32) -> Duration {
    LONGEST_REST.min(Duration::from_millis(1) * 2u32.saturating_pow(earlier))
}
