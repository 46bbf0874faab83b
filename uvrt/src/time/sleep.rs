//! The future under every other in this module.

use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use super::Instant;
use crate::Remote;
use crate::event_loop::clock::Moment;
use crate::event_loop::timers::{Deadline, Spacing, TimerKey};
use crate::event_loop::{Core, LoopId, Shared, current};
use crate::task::JoinHandle;

/// Waits until `duration` has passed from this call. Any duration is allowed.
///
/// ```
/// use uvrt::time::{Duration, Instant, sleep};
///
/// let start = Instant::now();
/// uvrt::block_on(sleep(Duration::from_micros(300)));
/// assert!(start.elapsed() >= Duration::from_micros(300));
/// ```
#[inline]
pub fn sleep(duration: Duration) -> Sleep {
    Sleep::new(Deadline::after(Moment::now(), duration))
}

/// Waits until `deadline`.
pub fn sleep_until(deadline: Instant) -> Sleep {
    Sleep::new(Deadline::at(Moment::now(), deadline.moment()))
}

/// The future of [`sleep`] and [`sleep_until`]. It completes in the timers phase, and never in its
/// first poll.
///
/// It uses the loop that polls it. On a thread with none, it uses the last one that did, or else
/// the one that made it.
///
/// # Panics
///
/// When polled, if none of those loops exists.
///
/// # Cancel safety
///
/// Dropping it cancels the timer.
#[derive(Debug)]
#[must_use = "futures do nothing unless awaited"]
pub struct Sleep {
    at: Moment,
    spacing: Spacing,
    home: Option<LoopId>,
    state: State,
}

#[derive(Debug)]
enum State {
    Unarmed,
    /// In the queue of `home`, which only that loop's thread touches.
    Armed(TimerKey),
    /// Polled where no loop runs, so a task of `home` sleeps in its stead.
    Delegated(Box<(JoinHandle<()>, Waker)>),
    Elapsed,
}

/// What becomes of whoever waits for a timer that is cancelled.
#[derive(Clone, Copy, PartialEq)]
enum Waiter {
    Wake,
    Forget,
}

impl Sleep {
    #[inline]
    fn new(Deadline { at, spacing }: Deadline) -> Self {
        Self { at, spacing, home: current::ambient_id(), state: State::Unarmed }
    }

    /// When it is due.
    pub fn deadline(&self) -> Instant {
        Instant::at(self.at)
    }

    /// Whether the deadline has passed.
    pub fn is_elapsed(&self) -> bool {
        matches!(self.state, State::Elapsed) || self.at <= Moment::now()
    }

    /// Sets a new deadline, also after it has completed. A task that is waiting goes on waiting.
    pub fn reset(self: Pin<&mut Self>, deadline: Instant) {
        self.get_mut().move_to(Deadline::at(Moment::now(), deadline.moment()));
    }

    pub(super) fn move_to(&mut self, deadline: Deadline) {
        (self.at, self.spacing) = (deadline.at, deadline.spacing);
        current::with(|core| match (&mut self.state, core) {
            (State::Armed(key), Some(core)) if self.home == Some(core.id()) => {
                *key = core.timers.arm(deadline, core.timers.remove(*key));
            }
            // Whoever waits polls again, and so arms it anew.
            _ => self.disarm(Waiter::Wake),
        });
    }

    #[inline]
    fn disarm(&mut self, waiter: Waiter) {
        match (mem::replace(&mut self.state, State::Unarmed), self.home) {
            (State::Armed(key), Some(home)) => {
                // A loop that is gone has dropped its timers.
                let _ = current::on_loop(home, move |core| {
                    let target = core.timers.remove(key);
                    if waiter == Waiter::Wake {
                        target.wake(core);
                    }
                });
            }
            (State::Delegated(delegate), _) => {
                delegate.0.abort();
                if waiter == Waiter::Wake {
                    delegate.1.wake();
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn poll_on(&mut self, core: &Core, waker: &Waker) -> Poll<()> {
        match self.state {
            State::Armed(key) if self.home == Some(core.id()) => {
                ready!(core.poll_timer(key, waker));
                core.timers.remove(key);
                return Poll::Ready(());
            }
            State::Unarmed => {}
            _ => self.disarm(Waiter::Forget),
        }
        let deadline = Deadline { at: self.at, spacing: self.spacing };
        self.state = State::Armed(core.timers.arm(deadline, core.target_for(waker)));
        self.home = Some(core.id());
        Poll::Pending
    }

    #[cold]
    fn poll_from_afar(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        const NO_LOOP: &str = "a uvrt timer was polled on a thread with no running loop, and the loop that it \
                               last used is gone: await it inside `#[uvrt::main]` or `uvrt::block_on`";
        loop {
            if let State::Delegated(delegate) = &mut self.state {
                delegate.1.clone_from(cx.waker());
                return Pin::new(&mut delegate.0).poll(cx).map(|slept| slept.expect(NO_LOOP));
            }
            self.disarm(Waiter::Forget);
            let shared = self.home.and_then(Shared::find).or_else(current::ambient).expect(NO_LOOP);
            self.home = Some(shared.id);
            let task =
                Remote { shared }.spawn(Self::new(Deadline { at: self.at, spacing: self.spacing }));
            task.set_ref(false);
            self.state = State::Delegated(Box::new((task, cx.waker().clone())));
        }
    }
}

impl Future for Sleep {
    type Output = ();

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if !matches!(self.state, State::Elapsed) {
            ready!(current::with(|core| match core {
                Some(core) => self.poll_on(core, cx.waker()),
                None => self.poll_from_afar(cx),
            }));
            self.state = State::Elapsed;
        }
        Poll::Ready(())
    }
}

impl Drop for Sleep {
    #[inline]
    fn drop(&mut self) {
        self.disarm(Waiter::Forget);
    }
}
