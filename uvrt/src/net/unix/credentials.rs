//! Who is at the other end of a connection.

use std::io;

use super::{gid_t, pid_t, uid_t};
use crate::net::UnixStream;
use crate::sys;

/// A process's identity, as the kernel vouches for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UCred {
    uid: uid_t,
    gid: gid_t,
    pid: Option<pid_t>,
}

impl UCred {
    /// The effective user.
    pub fn uid(&self) -> uid_t {
        self.uid
    }

    /// The effective group.
    pub fn gid(&self) -> gid_t {
        self.gid
    }

    /// The process, unless it cannot be named from here, as in another container.
    pub fn pid(&self) -> Option<pid_t> {
        self.pid
    }
}

impl UnixStream {
    /// Who the peer was when it connected, listened, or made the pair.
    pub fn peer_cred(&self) -> io::Result<UCred> {
        let (uid, gid, pid) = sys::socket::peer_credentials(self.io.get_ref())?;
        Ok(UCred { uid, gid, pid: (pid != 0).then_some(pid) })
    }
}
