//! Waiting for something that the kernel gives no event for.

use std::task::{Context, Poll};
use std::time::Duration;

use crate::Remote;
use crate::time::{Instant, sleep_until};

/// The longest pause between two attempts.
pub(super) const LONGEST_REST: Duration = Duration::from_millis(50);

/// Has the task woken at `time`. With no loop to do so it is ready at once.
pub(super) fn wake_at(time: Instant, cx: &Context<'_>) -> Poll<()> {
    let Some(remote) = Remote::try_current() else { return Poll::Ready(()) };
    // A task for each waiter, since several may share the socket.
    let waker = cx.waker().clone();
    let alarm = remote.spawn(async move {
        sleep_until(time).await;
        waker.wake();
    });
    alarm.set_ref(false);
    Poll::Pending
}

/// The pause after `earlier` pauses in vain: a millisecond at first, and then ever longer.
#[cfg(unix)]
pub(super) fn back_off(earlier: u32) -> Duration {
    LONGEST_REST.min(Duration::from_millis(1) * 2u32.saturating_pow(earlier))
}
