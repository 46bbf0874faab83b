//! The system calls for child processes that `std` does not make.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io;

#[cfg_attr(not(target_os = "linux"), path = "no_pidfd.rs")]
pub(crate) mod pidfd;
pub(crate) mod setup;

/// Who gets a signal, given a process id.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Recipient {
    Process,
    /// The group that the process leads.
    Group,
}

pub(crate) fn kill(pid: u32, recipient: Recipient, signal: c_int) -> io::Result<()> {
    let target = match recipient {
        Recipient::Process => pid as libc::pid_t,
        Recipient::Group => -(pid as libc::pid_t),
    };
    // SAFETY: the call touches no memory.
    let result = unsafe { libc::kill(target, signal) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
