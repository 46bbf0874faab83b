//! The one helper under all descriptor I/O: try the call, and wait if it would block.
#![allow(unsafe_code)]

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::{fmt, io};

use super::source::{Hint, Source};
use super::{Core, coop};
use crate::sys::os::{self, AsDescriptor};
pub(crate) use crate::sys::poller::{Conditions, Side};

/// A non-blocking descriptor that any loop can wait on.
pub(crate) struct Watched<T> {
    // Declared first, so it is dropped first: deregister, then close.
    registration: Registration,
    io: T,
}

struct Registration(Arc<Source>);

/// What follows a call that failed for a passing reason.
enum Next {
    Retry,
    Wait,
}

impl Registration {
    /// Out of line, so that what is left of a read or a write fits into its caller.
    #[inline(never)]
    fn after(&self, error: io::Error, side: Side) -> io::Result<Next> {
        match error.kind() {
            io::ErrorKind::WouldBlock => {
                self.0.set(side, Hint::Blocked);
                Ok(Next::Wait)
            }
            io::ErrorKind::Interrupted => Ok(Next::Retry),
            _ => Err(error),
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.withdraw();
    }
}

impl<T: AsDescriptor> Watched<T> {
    /// `io` must be non-blocking already, and must own one descriptor for all its life.
    pub(crate) fn new(io: T) -> Self {
        // SAFETY: `io` keeps the descriptor open, and outlives the registration.
        let source = unsafe { Source::new(os::raw(&io)) };
        Self { registration: Registration(source), io }
    }

    /// For a descriptor that came from the user, in whatever mode.
    pub(crate) fn adopt(io: T) -> io::Result<Self> {
        os::set_nonblocking(&io)?;
        Ok(Self::new(io))
    }
}

impl<T> Watched<T> {
    #[inline]
    fn source(&self) -> &Arc<Source> {
        &self.registration.0
    }

    pub(crate) fn get_ref(&self) -> &T {
        &self.io
    }

    pub(crate) fn into_inner(self) -> T {
        self.io
    }

    /// Runs `operation` once it would not block.
    pub(crate) fn when<R>(
        &self,
        side: Side,
        mut operation: impl FnMut(&T) -> io::Result<R>,
    ) -> impl Future<Output = io::Result<R>> {
        poll_fn(move |cx| self.poll_io(side, cx, &mut operation))
    }

    // Always inlined: each return after a system call is mispredicted.
    #[inline(always)]
    pub(crate) fn poll_io<R>(
        &self,
        side: Side,
        cx: &mut Context<'_>,
        mut operation: impl FnMut(&T) -> io::Result<R>,
    ) -> Poll<io::Result<R>> {
        coop::poll(
            cx,
            #[inline(always)]
            |cx| {
                // A write is always tried: the kernel takes more long before it reports room.
                while side == Side::Write || !self.source().is(side, Hint::Blocked) {
                    match operation(&self.io) {
                        Ok(value) => return Poll::Ready(Ok(value)),
                        Err(error) => match self.registration.after(error, side)? {
                            Next::Retry => {}
                            Next::Wait => break,
                        },
                    }
                }
                self.source().wait(side, cx.waker())?;
                Poll::Pending
            },
        )
    }

    /// [`Self::poll_io`] for a read of up to `wanted` bytes of a stream. After a short one the next
    /// waits for an event first, which saves a call that would only say "would block". Events are
    /// level-triggered, so a wrong guess loses nothing.
    #[inline(always)]
    pub(crate) fn poll_read(
        &self,
        cx: &mut Context<'_>,
        wanted: usize,
        mut read: impl FnMut(&T) -> io::Result<usize>,
    ) -> Poll<io::Result<usize>> {
        if wanted == 0 {
            return Poll::Ready(Ok(0));
        }
        self.poll_io(
            Side::Read,
            cx,
            #[inline(always)]
            |io| {
                let count = read(io)?;
                if (1..wanted).contains(&count) {
                    self.mark_blocked(Side::Read);
                }
                Ok(count)
            },
        )
    }

    /// Runs `operation` now, whatever is known, and remembers if it would block.
    #[inline(always)]
    pub(crate) fn try_io<R>(
        &self,
        side: Side,
        operation: impl FnOnce(&T) -> io::Result<R>,
    ) -> io::Result<R> {
        operation(&self.io).inspect_err(|error| {
            if error.kind() == io::ErrorKind::WouldBlock {
                self.mark_blocked(side);
            }
        })
    }

    /// Ready once the kernel has said so, and until [`Self::mark_blocked`].
    pub(crate) fn poll_ready(&self, side: Side, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        coop::poll(cx, |cx| {
            if self.is_ready(side) {
                return Poll::Ready(Ok(()));
            }
            self.source().wait(side, cx.waker())?;
            Poll::Pending
        })
    }

    pub(crate) fn is_ready(&self, side: Side) -> bool {
        self.source().is(side, Hint::Ready)
    }

    #[inline]
    pub(crate) fn mark_blocked(&self, side: Side) {
        self.source().set(side, Hint::Blocked);
    }

    /// What came with the latest event.
    pub(crate) fn conditions(&self) -> Conditions {
        self.source().conditions()
    }

    /// Has `core`, which need not be running, wake `waker` at the next event on `side`.
    pub(crate) fn wait_on(&self, core: &Core, side: Side, waker: &Waker) -> io::Result<()> {
        self.mark_blocked(side);
        core.watch(self.source(), side, waker.clone())
    }

    /// Ends every wait without waking anybody.
    pub(crate) fn unwatch(&self) {
        self.source().unwatch();
    }
}

impl<T: fmt::Debug> fmt::Debug for Watched<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.io.fmt(f)
    }
}
