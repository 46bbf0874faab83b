//! The companions of the Unix sockets, and pipes.
//!
//! On Linux a path that starts with a NUL byte is an abstract name, which has no file and goes away
//! with its socket, and binding to the empty path picks such a name. A socket's file stays when the
//! socket closes, and must be removed before that path can be bound again.

mod address;
mod credentials;
pub(super) mod datagram;
pub(super) mod listener;
#[cfg(target_os = "linux")]
mod permissions;
pub mod pipe;
pub(super) mod socket;
pub(super) mod stream;

pub use address::SocketAddr;
pub use credentials::UCred;
pub use libc::{gid_t, mode_t, pid_t, uid_t};
pub use listener::Incoming;
#[cfg(target_os = "linux")]
pub use permissions::Permissions;
pub use stream::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, ReuniteError, WriteHalf};
