//! Waiting for the check phase.

use std::pin::Pin;
use std::task::{Context, Poll};

use crate::event_loop::immediates::ImmediateKey;
use crate::event_loop::{LoopId, current};

/// Lets the loop poll for I/O, and resumes in the check phase, in order with the immediates.
///
/// On a thread with no running loop it wakes itself and is pending once.
///
/// # Cancel safety
///
/// Dropping it loses nothing.
pub fn yield_now() -> YieldNow {
    YieldNow(State::New)
}

/// The future of [`yield_now`] and [`immediate`](crate::node::immediate).
#[derive(Debug)]
#[must_use = "futures do nothing unless awaited"]
pub struct YieldNow(State);

#[derive(Clone, Copy, Debug)]
enum State {
    New,
    Queued(LoopId, ImmediateKey),
    Yielded,
}

impl Future for YieldNow {
    type Output = ();

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        current::with(|core| {
            self.0 = match (self.0, core) {
                (State::New, Some(core)) => {
                    State::Queued(core.id(), core.wake_in_check_phase(cx.waker()))
                }
                (State::New, None) => {
                    cx.waker().wake_by_ref();
                    State::Yielded
                }
                (State::Queued(home, key), Some(core)) if home == core.id() => {
                    return core.poll_immediate(key, cx.waker());
                }
                _ => return Poll::Ready(()),
            };
            Poll::Pending
        })
    }
}
