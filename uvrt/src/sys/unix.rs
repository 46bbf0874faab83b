//! What the portable layers need of Unix.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

pub(crate) use std::os::fd::{AsFd as AsDescriptor, RawFd as RawDescriptor};

pub(crate) fn raw(io: &impl AsDescriptor) -> RawDescriptor {
    io.as_fd().as_raw_fd()
}

/// # Safety
///
/// `raw` must stay open for as long as the result is used.
pub(super) unsafe fn borrow<'a>(raw: RawDescriptor) -> BorrowedFd<'a> {
    // SAFETY: the caller's promise.
    unsafe { BorrowedFd::borrow_raw(raw) }
}

pub(crate) fn set_nonblocking(io: &impl AsDescriptor) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(io, true)?)
}

/// Has `hook` called in the child of every later `fork`.
///
/// # Safety
///
/// `hook` must be async-signal-safe.
pub(super) unsafe fn after_fork(hook: extern "C" fn()) {
    // SAFETY: the caller's promise. The call fails only when memory has run out.
    unsafe { libc::pthread_atfork(None, None, Some(hook)) };
}

pub(super) const EXHAUSTION: [i32; 4] = [libc::EMFILE, libc::ENFILE, libc::ENOBUFS, libc::ENOMEM];

/// What a non-blocking connect fails with when it has only begun.
pub(super) const CONNECTING: rustix::io::Errno = rustix::io::Errno::INPROGRESS;

/// Lets a restarted server bind while its old connections linger.
pub(crate) const REUSE_ADDRESS: bool = true;

/// Implements `AsFd` and `AsRawFd` for a type, given the path to its descriptor.
macro_rules! expose_descriptor {
    ($type:ty, |$this:ident| $descriptor:expr) => {
        impl std::os::fd::AsFd for $type {
            fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
                let $this = self;
                std::os::fd::AsFd::as_fd($descriptor)
            }
        }

        impl std::os::fd::AsRawFd for $type {
            fn as_raw_fd(&self) -> std::os::fd::RawFd {
                $crate::sys::os::raw(self)
            }
        }
    };
}
pub(crate) use expose_descriptor;

/// Implements the raw conversions for a type that is a `socket2::Socket` and nothing else.
macro_rules! own_descriptor {
    ($type:ty) => {
        #[allow(unsafe_code)]
        impl std::os::fd::FromRawFd for $type {
            unsafe fn from_raw_fd(raw: std::os::fd::RawFd) -> Self {
                // SAFETY: the caller gives up an open socket.
                Self($crate::sys::socket::prepared(unsafe { socket2::Socket::from_raw_fd(raw) }))
            }
        }

        impl std::os::fd::IntoRawFd for $type {
            fn into_raw_fd(self) -> std::os::fd::RawFd {
                self.0.into_raw_fd()
            }
        }
    };
}
pub(crate) use own_descriptor;

pub(crate) fn reuse_port(socket: &socket2::Socket) -> io::Result<()> {
    socket.set_reuse_port(true)
}
