//! hyper's executor and timer.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::rt;

use crate::time::{self, Instant};

/// Runs hyper's tasks on the loop that starts them, and panics where none is running.
///
/// They are background tasks, so a client's idle connections keep no loop alive.
#[derive(Clone, Copy, Debug, Default)]
pub struct Executor;

impl<F: Future + 'static> rt::Executor<F> for Executor {
    fn execute(&self, future: F) {
        crate::spawn(future).set_ref(false);
    }
}

/// Gives hyper uvrt's timers and clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timer;

impl rt::Timer for Timer {
    fn sleep(&self, duration: Duration) -> Pin<Box<dyn rt::Sleep>> {
        Sleep::boxed(time::sleep(duration))
    }

    fn sleep_until(&self, deadline: std::time::Instant) -> Pin<Box<dyn rt::Sleep>> {
        Sleep::boxed(time::sleep_until(deadline.into()))
    }

    fn now(&self) -> std::time::Instant {
        Instant::now().into()
    }

    fn reset(&self, sleep: &mut Pin<Box<dyn rt::Sleep>>, deadline: std::time::Instant) {
        match sleep.as_mut().downcast_mut_pin::<Sleep>() {
            Some(sleep) => sleep.get_mut().reset(deadline.into()),
            None => *sleep = self.sleep_until(deadline),
        }
    }
}

/// hyper puts its header limit off at every request. So a later deadline is only noted, and the
/// timer is moved when it rings too soon.
struct Sleep {
    timer: time::Sleep,
    deadline: Instant,
}

impl Sleep {
    fn boxed(timer: time::Sleep) -> Pin<Box<dyn rt::Sleep>> {
        Box::pin(Self { deadline: timer.deadline(), timer })
    }

    fn reset(&mut self, deadline: Instant) {
        if deadline < self.deadline {
            Pin::new(&mut self.timer).reset(deadline);
        }
        self.deadline = deadline;
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { timer, deadline } = self.get_mut();
        ready!(Pin::new(&mut *timer).poll(cx));
        if timer.deadline() >= *deadline {
            return Poll::Ready(());
        }
        Pin::new(&mut *timer).reset(*deadline);
        Pin::new(timer).poll(cx)
    }
}

impl rt::Sleep for Sleep {}
