//! What the portable layers need of Windows.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawSocket, BorrowedSocket};

pub(crate) use std::os::windows::io::{AsSocket as AsDescriptor, RawSocket as RawDescriptor};

pub(crate) fn raw(io: &impl AsDescriptor) -> RawDescriptor {
    io.as_socket().as_raw_socket()
}

/// # Safety
///
/// `raw` must stay open for as long as the result is used.
pub(super) unsafe fn borrow<'a>(raw: RawDescriptor) -> BorrowedSocket<'a> {
    // SAFETY: the caller's promise.
    unsafe { BorrowedSocket::borrow_raw(raw) }
}

pub(crate) fn set_nonblocking(io: &impl AsDescriptor) -> io::Result<()> {
    socket2::SockRef::from(io).set_nonblocking(true)
}

/// # Safety
///
/// Asks nothing, since Windows has no `fork`.
pub(super) unsafe fn after_fork(_hook: extern "C" fn()) {}

pub(super) const EXHAUSTION: [i32; 2] =
    [rustix::io::Errno::MFILE.raw_os_error(), rustix::io::Errno::NOBUFS.raw_os_error()];

/// What a non-blocking connect fails with when it has only begun.
pub(super) const CONNECTING: rustix::io::Errno = rustix::io::Errno::WOULDBLOCK;

/// On Windows the option would let another program take over a port that is in use.
pub(crate) const REUSE_ADDRESS: bool = false;

/// Implements `AsSocket` and `AsRawSocket` for a type, given the path to its socket.
macro_rules! expose_descriptor {
    ($type:ty, |$this:ident| $descriptor:expr) => {
        impl std::os::windows::io::AsSocket for $type {
            fn as_socket(&self) -> std::os::windows::io::BorrowedSocket<'_> {
                let $this = self;
                std::os::windows::io::AsSocket::as_socket($descriptor)
            }
        }

        impl std::os::windows::io::AsRawSocket for $type {
            fn as_raw_socket(&self) -> std::os::windows::io::RawSocket {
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
        impl std::os::windows::io::FromRawSocket for $type {
            unsafe fn from_raw_socket(raw: std::os::windows::io::RawSocket) -> Self {
                // SAFETY: the caller gives up an open socket.
                Self($crate::sys::socket::prepared(unsafe {
                    socket2::Socket::from_raw_socket(raw)
                }))
            }
        }

        impl std::os::windows::io::IntoRawSocket for $type {
            fn into_raw_socket(self) -> std::os::windows::io::RawSocket {
                self.0.into_raw_socket()
            }
        }
    };
}
pub(crate) use own_descriptor;

pub(crate) fn reuse_port(_socket: &socket2::Socket) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "Windows cannot share a port among sockets"))
}
