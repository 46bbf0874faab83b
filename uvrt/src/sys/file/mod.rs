//! The calls on files that the standard library lacks, or spells differently on each platform.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod extras;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub(crate) use extras::*;
pub(crate) use platform::*;

/// What a call does with a path that names a symbolic link.
#[derive(Clone, Copy)]
pub(crate) enum Links {
    Follow,
    /// It acts on the link itself.
    Keep,
}
