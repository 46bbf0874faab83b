//! What a wait on an [`AsyncFd`] returns.

use std::io;

use super::AsyncFd;
use crate::io::Ready;

/// Says that an [`AsyncFd`] is ready. Unless that is cleared, the next wait returns at once.
#[derive(Debug)]
#[must_use = "the descriptor counts as ready until the guard clears that"]
pub struct AsyncFdReadyGuard<'a, T> {
    pub(super) fd: &'a AsyncFd<T>,
    pub(super) ready: Ready,
}

/// An [`AsyncFdReadyGuard`] that lends the `T` mutably.
#[derive(Debug)]
#[must_use = "the descriptor counts as ready until the guard clears that"]
pub struct AsyncFdReadyMutGuard<'a, T> {
    pub(super) fd: &'a mut AsyncFd<T>,
    pub(super) ready: Ready,
}

/// The call would have blocked, and readiness has been cleared: wait again.
#[derive(Debug)]
pub struct TryIoError(());

macro_rules! readiness_of_guard {
    () => {
        /// What the descriptor is ready for, less what has been cleared.
        pub fn ready(&self) -> Ready {
            self.ready
        }

        /// Makes the next wait ask the kernel again. It is always safe: bytes that are still unread
        /// make the descriptor ready anew.
        pub fn clear_ready(&mut self) {
            self.clear_ready_matching(Ready::ALL);
        }

        /// [`Self::clear_ready`] for only the directions in `ready`.
        pub fn clear_ready_matching(&mut self, ready: Ready) {
            (self.ready & ready).sides().for_each(|side| self.fd.io.mark_blocked(side));
            self.ready = self.ready - ready;
        }

        /// Does nothing but show that readiness is kept on purpose.
        pub fn retain_ready(&mut self) {}

        fn judge<R>(&mut self, result: io::Result<R>) -> Result<io::Result<R>, TryIoError> {
            if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                self.clear_ready();
                return Err(TryIoError(()));
            }
            Ok(result)
        }
    };
}

impl<'a, T> AsyncFdReadyGuard<'a, T> {
    readiness_of_guard!();

    /// Runs `f`. If that fails with `WouldBlock`, clears readiness and fails.
    pub fn try_io<R>(
        &mut self,
        f: impl FnOnce(&'a AsyncFd<T>) -> io::Result<R>,
    ) -> Result<io::Result<R>, TryIoError> {
        self.judge(f(self.fd))
    }

    /// The [`AsyncFd`].
    pub fn get_ref(&self) -> &'a AsyncFd<T> {
        self.fd
    }

    /// What the [`AsyncFd`] wraps.
    pub fn get_inner(&self) -> &'a T {
        self.fd.get_ref()
    }
}

impl<T> AsyncFdReadyMutGuard<'_, T> {
    readiness_of_guard!();

    /// Runs `f`. If that fails with `WouldBlock`, clears readiness and fails.
    pub fn try_io<R>(
        &mut self,
        f: impl FnOnce(&mut AsyncFd<T>) -> io::Result<R>,
    ) -> Result<io::Result<R>, TryIoError> {
        let result = f(self.fd);
        self.judge(result)
    }

    /// The [`AsyncFd`].
    pub fn get_ref(&self) -> &AsyncFd<T> {
        self.fd
    }

    /// The [`AsyncFd`], to change.
    pub fn get_mut(&mut self) -> &mut AsyncFd<T> {
        self.fd
    }

    /// What the [`AsyncFd`] wraps.
    pub fn get_inner(&self) -> &T {
        self.fd.get_ref()
    }

    /// What the [`AsyncFd`] wraps, to change.
    pub fn get_inner_mut(&mut self) -> &mut T {
        self.fd.get_mut()
    }
}
