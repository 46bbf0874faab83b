//! The methods that expose readiness, for any type with a field `io` that is a `Watched`.

/// `readiness_methods!(Type: group, ...)`. The groups are `ready`, `custom_io`, `readable(name)`
/// and `writable(name)`, where `name` is that of the polling form.
macro_rules! readiness_methods {
    ($type:ty: $($group:ident $(($poll:ident))?),+) => {
        const _: () = {
            use std::future::poll_fn;
            use std::io::Result;
            use std::task::{Context, Poll};

            use $crate::event_loop::readiness::Side;
            use $crate::io::{Interest, Ready};

            impl $type {
                $($crate::net::readiness::readiness_methods!(@$group $($poll)?);)+
            }
        };
    };
    (@ready) => {
        /// Waits until it is ready for any of `interest`. It stays so until a `try_` method fails
        /// with `WouldBlock`, which even the first one may.
        ///
        /// # Cancel safety
        ///
        /// Dropping the future loses no readiness.
        pub async fn ready(&self, interest: Interest) -> Result<Ready> {
            poll_fn(|cx| Ready::poll(&self.io, interest, cx)).await
        }
    };
    (@readable $poll:ident) => {
        $crate::net::readiness::readiness_methods!(@side Read, readable, $poll, "reading");
    };
    (@writable $poll:ident) => {
        $crate::net::readiness::readiness_methods!(@side Write, writable, $poll, "writing");
    };
    (@side $side:ident, $wait:ident, $poll:ident, $what:literal) => {
        #[doc = concat!("[`Self::ready`] for ", $what, " alone.")]
        ///
        /// # Cancel safety
        ///
        /// Dropping the future loses no readiness.
        pub async fn $wait(&self) -> Result<()> {
            poll_fn(|cx| self.$poll(cx)).await
        }

        #[doc = concat!("[`Self::", stringify!($wait), "`], for code that polls.")]
        #[inline]
        pub fn $poll(&self, cx: &mut Context<'_>) -> Poll<Result<()>> {
            self.io.poll_ready(Side::$side, cx)
        }
    };
    (@custom_io) => {
        /// Runs `f`, a non-blocking call of your own on this socket. If it fails with `WouldBlock`,
        /// the socket is no longer ready for `interest`.
        pub fn try_io<R>(&self, interest: Interest, f: impl FnOnce() -> Result<R>) -> Result<R> {
            interest.attempt(&self.io, f)
        }

        /// Runs `f` whenever the socket is ready for `interest`, until it gives anything but
        /// `WouldBlock`.
        ///
        /// # Cancel safety
        ///
        /// If the future is dropped, every call of `f` so far has failed with `WouldBlock`.
        pub async fn async_io<R>(
            &self,
            interest: Interest,
            f: impl FnMut() -> Result<R>,
        ) -> Result<R> {
            interest.retry(&self.io, f).await
        }
    };
}

/// `try_read` and its kin, given the function that reads. The type also has a `try_read_into`.
macro_rules! try_read_methods {
    ($type:ty, $read:expr) => {
        const _: () = {
            use std::io::{IoSliceMut, Result};

            use $crate::event_loop::readiness::Side;

            impl $type {
                /// Reads what has arrived, or fails with `WouldBlock`. Zero bytes mean the end.
                #[inline]
                pub fn try_read(&self, buf: &mut [u8]) -> Result<usize> {
                    self.io.try_io(Side::Read, |io| $read(io, buf))
                }

                /// [`Self::try_read`] into several slices, in order.
                #[inline]
                pub fn try_read_vectored(&self, bufs: &mut [IoSliceMut<'_>]) -> Result<usize> {
                    self.io.try_io(Side::Read, |io| $crate::sys::socket::read_vectored(io, bufs))
                }

                /// [`Self::try_read`] onto the end of `buf`.
                #[cfg(feature = "tokio")]
                pub fn try_read_buf<B: bytes::BufMut>(&self, buf: &mut B) -> Result<usize> {
                    let read = |buf: &mut tokio::io::ReadBuf<'_>| self.try_read_into(buf);
                    $crate::sys::socket::append_to(buf, read).map(|(count, _)| count)
                }
            }
        };
    };
}

/// `try_write` and its vectored form, given the functions that write.
macro_rules! try_write_methods {
    ($type:ty, $write:expr, $write_vectored:expr) => {
        impl $type {
            /// Writes as much as there is room for, or fails with `WouldBlock`.
            #[inline]
            pub fn try_write(&self, buf: &[u8]) -> std::io::Result<usize> {
                self.io.try_io($crate::event_loop::readiness::Side::Write, |io| $write(io, buf))
            }

            /// [`Self::try_write`] from several slices, in order.
            #[inline]
            pub fn try_write_vectored(
                &self,
                bufs: &[std::io::IoSlice<'_>],
            ) -> std::io::Result<usize> {
                let side = $crate::event_loop::readiness::Side::Write;
                self.io.try_io(side, |io| $write_vectored(io, bufs))
            }
        }
    };
}

pub(super) use {readiness_methods, try_read_methods, try_write_methods};
