//! What the system says about changes to files.

#[cfg(target_os = "linux")]
pub(crate) mod inotify;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub(crate) mod stamp;
