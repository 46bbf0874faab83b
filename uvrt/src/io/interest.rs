//! What to wait for on a descriptor, and what it turned out to be ready for.

use std::io;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};
use std::task::{Context, Poll};

use crate::event_loop::readiness::{Side, Watched};

/// Reading, writing or both. Combine them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interest(u8);

impl Interest {
    /// Something to read or accept, the end of the input, or an error.
    pub const READABLE: Self = Self(Ready::READABLE.0);
    /// Room to write, a finished connect, or an error.
    pub const WRITABLE: Self = Self(Ready::WRITABLE.0);

    /// Whether it includes [`Self::READABLE`].
    pub const fn is_readable(self) -> bool {
        Ready(self.0).is_readable()
    }

    /// Whether it includes [`Self::WRITABLE`].
    pub const fn is_writable(self) -> bool {
        Ready(self.0).is_writable()
    }

    /// `|`, for constants.
    #[must_use]
    pub const fn add(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// This without `other`, unless nothing would be left.
    pub fn remove(self, other: Self) -> Option<Self> {
        Some(Self(self.0 & !other.0)).filter(|left| left.0 != 0)
    }

    /// Runs `operation` now. If it would block, `io` is no longer ready for any of this.
    pub(crate) fn attempt<T, R>(
        self,
        io: &Watched<T>,
        operation: impl FnOnce() -> io::Result<R>,
    ) -> io::Result<R> {
        operation().inspect_err(|error| {
            if error.kind() == io::ErrorKind::WouldBlock {
                self.sides().for_each(|side| io.mark_blocked(side));
            }
        })
    }

    /// Runs `operation` whenever `io` is ready for any of this, until it would not block.
    pub(crate) async fn retry<T, R>(
        self,
        io: &Watched<T>,
        mut operation: impl FnMut() -> io::Result<R>,
    ) -> io::Result<R> {
        loop {
            std::future::poll_fn(|cx| Ready::poll(io, self, cx)).await?;
            match self.attempt(io, &mut operation) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
        }
    }

    pub(crate) fn sides(self) -> impl Iterator<Item = Side> {
        Ready(self.0).sides()
    }
}

impl BitOr for Interest {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.add(other)
    }
}

impl BitOrAssign for Interest {
    fn bitor_assign(&mut self, other: Self) {
        *self = self.add(other);
    }
}

/// What a descriptor is ready for.
///
/// A hang-up or an error makes it readable and writable, and the next call tells which. A peer that
/// has only stopped writing shows as readable, with a read of zero bytes. The flags beyond the first
/// two are never set on macOS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ready(u8);

macro_rules! flags {
    ($($(#[$doc:meta])* $flag:ident = $bit:literal, $test:ident;)*) => {
        impl Ready {$(
            $(#[$doc])*
            pub const $flag: Self = Self(1 << $bit);

            #[doc = concat!("Whether it includes [`Self::", stringify!($flag), "`].")]
            pub const fn $test(self) -> bool {
                self.0 & Self::$flag.0 != 0
            }
        )*}
    };
}

flags! {
    /// A read would not block.
    READABLE = 0, is_readable;
    /// A write would not block.
    WRITABLE = 1, is_writable;
    /// The descriptor has hung up, and nothing more will arrive.
    READ_CLOSED = 2, is_read_closed;
    /// The descriptor has hung up, and nothing more can be sent.
    WRITE_CLOSED = 3, is_write_closed;
    /// Urgent data has arrived. It comes with [`Self::READABLE`].
    PRIORITY = 4, is_priority;
    /// The descriptor has an error to report.
    ERROR = 5, is_error;
}

impl Ready {
    /// Nothing.
    pub const EMPTY: Self = Self(0);
    /// Everything.
    pub const ALL: Self = Self(0b11_1111);

    /// Whether it is [`Self::EMPTY`].
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn sides(self) -> impl Iterator<Item = Side> {
        Side::BOTH.into_iter().filter(move |&side| self.0 & Self::on(side).0 != 0)
    }

    fn on(side: Side) -> Self {
        [Self::READABLE, Self::WRITABLE][side as usize]
    }

    /// What the latest events have said of `interest`.
    pub(crate) fn of<T>(io: &Watched<T>, interest: Interest) -> Self {
        let sides = interest.sides().filter(|&side| io.is_ready(side));
        let ready = sides.map(Self::on).fold(Self::EMPTY, Self::bitor);
        if ready.is_empty() {
            return ready;
        }
        let conditions = io.conditions();
        let flags = [
            (conditions.hang_up && ready.is_readable(), Self::READ_CLOSED),
            (conditions.hang_up && ready.is_writable(), Self::WRITE_CLOSED),
            (conditions.priority && ready.is_readable(), Self::PRIORITY),
            (conditions.error, Self::ERROR),
        ];
        flags.into_iter().filter(|(holds, _)| *holds).fold(ready, |ready, (_, flag)| ready | flag)
    }

    /// Waits until `io` is ready for any of `interest`.
    pub(crate) fn poll<T>(
        io: &Watched<T>,
        interest: Interest,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<Self>> {
        for side in interest.sides() {
            if io.poll_ready(side, cx)?.is_ready() {
                return Poll::Ready(Ok(Self::of(io, interest) | Self::on(side)));
            }
        }
        Poll::Pending
    }
}

impl BitOr for Ready {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Ready {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Ready {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Ready {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
