//! Accepting connections, for every kind of listener.

use std::io;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use socket2::{SockAddr, Socket};

use crate::Remote;
use crate::event_loop::readiness::{Side, Watched};
use crate::sys;
use crate::sys::sync::Mutex;
use crate::time::{Instant, sleep_until};

/// How long a listener rests after the descriptors ran out. Its backlog keeps it readable, so a
/// caller that just tries again would spin.
const REST: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub(crate) struct Acceptor {
    pub(super) io: Watched<Socket>,
    rests_until: Mutex<Option<Instant>>,
}

impl Acceptor {
    pub(super) fn new(io: Watched<Socket>) -> Self {
        Self { io, rests_until: Mutex::new(None) }
    }

    pub(super) fn poll_accept(
        &self,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<(Watched<Socket>, SockAddr)>> {
        ready!(self.poll_rest(cx));
        let accepted = ready!(self.io.poll_io(Side::Read, cx, |listener| {
            // A connection that was reset while it waited is no fault of the listener.
            sys::socket::accept(listener).map_err(|error| match error.kind() {
                io::ErrorKind::ConnectionAborted => io::ErrorKind::Interrupted.into(),
                _ => error,
            })
        }));
        if accepted.as_ref().is_err_and(sys::socket::is_exhaustion) {
            *self.rests_until.lock() = Some(Instant::now() + REST);
        }
        Poll::Ready(accepted.map(|(socket, address)| (Watched::new(socket), address)))
    }

    fn poll_rest(&self, cx: &Context<'_>) -> Poll<()> {
        let mut rests_until = self.rests_until.lock();
        rests_until.take_if(|until| *until <= Instant::now());
        let Some((until, remote)) =
            rests_until.and_then(|until| Some((until, Remote::try_current()?)))
        else {
            return Poll::Ready(());
        };
        drop(rests_until);
        // A task for each waiter, since several may share the listener.
        let waker = cx.waker().clone();
        let alarm = remote.spawn(async move {
            sleep_until(until).await;
            waker.wake();
        });
        alarm.set_ref(false);
        Poll::Pending
    }
}
