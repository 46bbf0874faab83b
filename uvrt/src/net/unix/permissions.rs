//! Who may connect to a Unix socket.

use std::io;

use super::mode_t;
use crate::net::UnixSocket;
use crate::sys;

/// The mode of a socket's file. Connecting takes permission to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Permissions(mode_t);

impl Permissions {
    /// From bits such as `0o600`.
    pub fn from_mode(mode: mode_t) -> Self {
        Self(mode)
    }

    /// The bits.
    pub fn mode(&self) -> mode_t {
        self.0
    }
}

impl UnixSocket {
    /// Sets the mode with which [`Self::bind`] makes the file, less the umask, so that it is never
    /// more open than that. To open it wider, set the file's permissions after binding.
    ///
    /// # Errors
    ///
    /// `InvalidInput` if the file exists already.
    pub fn set_permissions(&self, perm: Permissions) -> io::Result<()> {
        if self.0.local_addr()?.as_pathname().is_some() {
            let complaint = "permissions must be set before the socket is bound";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, complaint));
        }
        sys::socket::set_mode(&self.0, perm.0)
    }
}
