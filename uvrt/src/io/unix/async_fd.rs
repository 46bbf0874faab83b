//! Readiness of a descriptor that somebody else's type owns.
#![allow(unsafe_code)]

use std::future::poll_fn;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::task::{Context, Poll, Waker};
use std::{fmt, io};

use super::{AsyncFdReadyGuard, AsyncFdReadyMutGuard};
use crate::event_loop::current;
use crate::event_loop::readiness::{Side, Watched};
use crate::io::{Interest, Ready};

/// Lets tasks wait until the descriptor of a `T` is ready.
///
/// The descriptor's mode is left alone: make it non-blocking, or a call on it can block the loop.
/// What is watched is a duplicate of it, so nothing that is done to the `T` can confuse the loop.
/// If the `T` changes to another descriptor, make a new `AsyncFd`.
///
/// ```
/// use std::net::UdpSocket;
/// use uvrt::io::{Interest, unix::AsyncFd};
///
/// # uvrt::block_on(async {
/// let socket = UdpSocket::bind("127.0.0.1:0")?;
/// socket.set_nonblocking(true)?;
/// socket.send_to(b"ping", socket.local_addr()?)?;
///
/// let socket = AsyncFd::new(socket)?;
/// let length = socket.async_io(Interest::READABLE, |socket| socket.recv(&mut [0; 9])).await?;
/// assert_eq!(length, 4);
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
pub struct AsyncFd<T> {
    pub(super) io: Watched<OwnedFd>,
    inner: T,
}

impl<T: AsFd> AsyncFd<T> {
    /// Wraps `inner`.
    ///
    /// # Errors
    ///
    /// If its descriptor cannot be polled, as a regular file's cannot on Linux. With no loop
    /// running here, it is the first wait that fails.
    pub fn new(inner: T) -> io::Result<Self> {
        Ok(Self::try_new(inner)?)
    }

    /// The same as [`Self::new`]: a descriptor is watched for whatever a task waits for.
    pub fn with_interest(inner: T, _interest: Interest) -> io::Result<Self> {
        Self::new(inner)
    }

    /// [`Self::new`] that gives `inner` back if it fails.
    pub fn try_new(inner: T) -> Result<Self, AsyncFdRegisterError<T>> {
        let duplicate = inner.as_fd().try_clone_to_owned();
        Self::watch(inner, duplicate)
    }

    /// The same as [`Self::try_new`].
    pub fn try_with_interest(inner: T, _: Interest) -> Result<Self, AsyncFdRegisterError<T>> {
        Self::try_new(inner)
    }
}

impl<T: AsRawFd> AsyncFd<T> {
    /// [`Self::try_new`] for a type that gives only a raw descriptor.
    ///
    /// # Safety
    ///
    /// That descriptor must be open, and the caller's to use.
    pub unsafe fn register(inner: T) -> Result<Self, AsyncFdRegisterError<T>> {
        // SAFETY: the caller's promise.
        let duplicate = unsafe { BorrowedFd::borrow_raw(inner.as_raw_fd()) }.try_clone_to_owned();
        Self::watch(inner, duplicate)
    }

    /// The same as [`Self::register`].
    ///
    /// # Safety
    ///
    /// The descriptor must be open, and the caller's to use.
    pub unsafe fn register_with_interest(
        inner: T,
        _interest: Interest,
    ) -> Result<Self, AsyncFdRegisterError<T>> {
        // SAFETY: the caller's promise.
        unsafe { Self::register(inner) }
    }
}

/// The waits for one side, in all four forms.
macro_rules! waits {
    ($interest:ident: $wait:ident, $wait_mut:ident, $poll:ident, $poll_mut:ident) => {
        #[doc = concat!("[`Self::ready`] for [`Interest::", stringify!($interest), "`].")]
        ///
        /// # Cancel safety
        ///
        /// Dropping the future loses no readiness.
        pub async fn $wait(&self) -> io::Result<AsyncFdReadyGuard<'_, T>> {
            self.ready(Interest::$interest).await
        }

        #[doc = concat!("[`Self::ready_mut`] for [`Interest::", stringify!($interest), "`].")]
        ///
        /// # Cancel safety
        ///
        /// Dropping the future loses no readiness.
        pub async fn $wait_mut(&mut self) -> io::Result<AsyncFdReadyMutGuard<'_, T>> {
            self.ready_mut(Interest::$interest).await
        }

        #[doc = concat!("[`Self::", stringify!($wait), "`], for code that polls.")]
        pub fn $poll(&self, cx: &mut Context<'_>) -> Poll<io::Result<AsyncFdReadyGuard<'_, T>>> {
            let ready = Ready::poll(&self.io, Interest::$interest, cx);
            ready.map_ok(|ready| AsyncFdReadyGuard { fd: self, ready })
        }

        #[doc = concat!("[`Self::", stringify!($wait_mut), "`], for code that polls.")]
        pub fn $poll_mut(
            &mut self,
            cx: &mut Context<'_>,
        ) -> Poll<io::Result<AsyncFdReadyMutGuard<'_, T>>> {
            let ready = Ready::poll(&self.io, Interest::$interest, cx);
            ready.map_ok(|ready| AsyncFdReadyMutGuard { fd: self, ready })
        }
    };
}

impl<T> AsyncFd<T> {
    fn watch(inner: T, duplicate: io::Result<OwnedFd>) -> Result<Self, AsyncFdRegisterError<T>> {
        let watched = duplicate.map(Watched::new).and_then(|io| {
            // Only to hear now whether the poller will have it.
            current::with(|core| core.map(|core| io.wait_on(core, Side::Read, Waker::noop())))
                .transpose()?;
            io.unwatch();
            Ok(io)
        });
        match watched {
            Ok(io) => Ok(Self { io, inner }),
            Err(cause) => Err(AsyncFdRegisterError { inner, cause }),
        }
    }

    /// What it wraps.
    pub fn get_ref(&self) -> &T {
        &self.inner
    }

    /// What it wraps, to change.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.inner
    }

    /// Stops watching, and returns what it wraps.
    pub fn into_inner(self) -> T {
        self.inner
    }

    /// Waits until the descriptor is ready for any of `interest`. It counts as ready from then on,
    /// until a guard clears that.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no readiness.
    pub async fn ready(&self, interest: Interest) -> io::Result<AsyncFdReadyGuard<'_, T>> {
        let ready = poll_fn(|cx| Ready::poll(&self.io, interest, cx)).await?;
        Ok(AsyncFdReadyGuard { fd: self, ready })
    }

    /// [`Self::ready`], with a guard that lends the `T` mutably.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no readiness.
    pub async fn ready_mut(
        &mut self,
        interest: Interest,
    ) -> io::Result<AsyncFdReadyMutGuard<'_, T>> {
        let ready = poll_fn(|cx| Ready::poll(&self.io, interest, cx)).await?;
        Ok(AsyncFdReadyMutGuard { fd: self, ready })
    }

    waits!(READABLE: readable, readable_mut, poll_read_ready, poll_read_ready_mut);
    waits!(WRITABLE: writable, writable_mut, poll_write_ready, poll_write_ready_mut);

    /// Runs `f` whenever the descriptor is ready for `interest`, until it gives anything but
    /// `WouldBlock`.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, every call of `f` so far has failed with `WouldBlock`.
    pub async fn async_io<R>(
        &self,
        interest: Interest,
        mut f: impl FnMut(&T) -> io::Result<R>,
    ) -> io::Result<R> {
        interest.retry(&self.io, || f(&self.inner)).await
    }

    /// [`Self::async_io`] that lends the `T` mutably.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, every call of `f` so far has failed with `WouldBlock`.
    pub async fn async_io_mut<R>(
        &mut self,
        interest: Interest,
        mut f: impl FnMut(&mut T) -> io::Result<R>,
    ) -> io::Result<R> {
        interest.retry(&self.io, || f(&mut self.inner)).await
    }

    /// Runs `f` now. If it fails with `WouldBlock`, the descriptor is no longer ready for
    /// `interest`.
    pub fn try_io<R>(
        &self,
        interest: Interest,
        f: impl FnOnce(&T) -> io::Result<R>,
    ) -> io::Result<R> {
        interest.attempt(&self.io, || f(&self.inner))
    }

    /// [`Self::try_io`] that lends the `T` mutably.
    pub fn try_io_mut<R>(
        &mut self,
        interest: Interest,
        f: impl FnOnce(&mut T) -> io::Result<R>,
    ) -> io::Result<R> {
        interest.attempt(&self.io, || f(&mut self.inner))
    }
}

impl<T: AsRawFd> AsRawFd for AsyncFd<T> {
    fn as_raw_fd(&self) -> RawFd {
        self.inner.as_raw_fd()
    }
}

impl<T> AsFd for AsyncFd<T> {
    /// The duplicate that is watched.
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.io.get_ref().as_fd()
    }
}

impl<T: fmt::Debug> fmt::Debug for AsyncFd<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AsyncFd").field(&self.inner).finish()
    }
}

/// Why a `T` cannot be watched, with that `T`.
pub struct AsyncFdRegisterError<T> {
    inner: T,
    cause: io::Error,
}

/// The error of [`AsyncFd::try_new`].
pub type AsyncFdTryNewError<T> = AsyncFdRegisterError<T>;

impl<T> AsyncFdRegisterError<T> {
    /// The `T` and the cause.
    pub fn into_parts(self) -> (T, io::Error) {
        (self.inner, self.cause)
    }
}

impl<T> fmt::Display for AsyncFdRegisterError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot watch the descriptor: {}", self.cause)
    }
}

impl<T> fmt::Debug for AsyncFdRegisterError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncFdRegisterError").field("cause", &self.cause).finish_non_exhaustive()
    }
}

impl<T> std::error::Error for AsyncFdRegisterError<T> {}

impl<T> From<AsyncFdRegisterError<T>> for io::Error {
    fn from(error: AsyncFdRegisterError<T>) -> Self {
        error.cause
    }
}
