//! The edge: the poller and every raw system call.

pub(crate) mod about;
pub(crate) mod batch;
pub(crate) mod file;
pub(crate) mod fork;
pub(crate) mod padded;
pub(crate) mod poller;
pub(crate) mod prefetch;
#[cfg(unix)]
pub(crate) mod process;
pub(crate) mod signal;
pub(crate) mod socket;
#[cfg_attr(all(test, loom), path = "../models/sync.rs")]
pub(crate) mod sync;
#[cfg(unix)]
pub(crate) mod terminal;
pub(crate) mod threads;
pub(crate) mod watch;

#[cfg(unix)]
#[path = "unix.rs"]
pub(crate) mod os;
#[cfg(windows)]
#[path = "windows.rs"]
pub(crate) mod os;
