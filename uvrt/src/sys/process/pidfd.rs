//! A descriptor that becomes readable when a process exits.

use std::os::fd::OwnedFd;

use rustix::process::{Pid, PidfdFlags, pidfd_open};

/// Close-on-exec. `None` on an old kernel, in a sandbox that refuses it, or out of descriptors.
pub(crate) fn open(pid: u32) -> Option<OwnedFd> {
    pidfd_open(Pid::from_raw(pid as i32)?, PidfdFlags::empty()).ok()
}
