//! Conversions from and to the sockets of std.

use std::io;

use socket2::Socket;

use crate::event_loop::readiness::Watched;
use crate::sys;
pub(super) use crate::sys::socket::internet_address;

/// Takes in a socket that came from the user, in whatever mode.
pub(super) fn adopt(socket: impl Into<Socket>) -> io::Result<Watched<Socket>> {
    let socket = socket.into();
    sys::socket::prepare(&socket)?;
    Ok(Watched::new(socket))
}

/// `from_std`, `into_std` and the descriptor traits, for a type that has a field `io` and is made
/// from it by `$new`. That field may be inside another.
macro_rules! std_conversions {
    ($type:ty, $std:ty, $new:expr $(, $field:tt)?) => {
        impl $type {
            /// Adopts a socket of std, and makes it non-blocking.
            #[inline]
            pub fn from_std(socket: $std) -> std::io::Result<Self> {
                $crate::net::convert::adopt(socket).map($new)
            }

            /// The socket in std's form, still non-blocking.
            #[inline]
            pub fn into_std(self) -> std::io::Result<$std> {
                Ok(self$(.$field)?.io.into_inner().into())
            }
        }

        impl TryFrom<$std> for $type {
            type Error = std::io::Error;

            #[inline]
            fn try_from(socket: $std) -> std::io::Result<Self> {
                Self::from_std(socket)
            }
        }

        $crate::sys::os::expose_descriptor!($type, |this| this$(.$field)?.io.get_ref());
    };
}

pub(super) use std_conversions;
