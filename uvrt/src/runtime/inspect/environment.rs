//! The variables that switch inspection on without a change to the program.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, Write as _};
use std::num::NonZeroU64;
use std::time::Duration;

use super::{Inspector, dump_signal};
use crate::runtime::Remote;

/// For a new loop.
pub(in crate::runtime) fn apply(remote: Remote) -> io::Result<()> {
    let millis = |value: &str| value.parse::<NonZeroU64>().ok();
    if let Some(millis) =
        read("UVRT_STALL_MS", || "a whole number of milliseconds, 1 or more", millis)?
    {
        Inspector::new(remote).on_stall(Duration::from_millis(millis.get()), print)?;
    }
    dump_signal::apply()
}

/// An empty variable counts as unset.
pub(super) fn read<T, D: Display>(
    name: &str,
    takes: impl FnOnce() -> D,
    parse: impl FnOnce(&str) -> Option<T>,
) -> io::Result<Option<T>> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let invalid = || {
        io::Error::new(
            io::ErrorKind::InvalidInput,
            format!("{name} is {value:?}, but takes {}", takes()),
        )
    };
    OsStr::to_str(&value).map(str::trim).and_then(parse).map(Some).ok_or_else(invalid)
}

/// In one write, so that reports from several threads do not mix.
pub(super) fn print(report: &impl Display) {
    // With stderr gone there is nobody to tell.
    let _ = io::stderr().write_all(format!("uvrt: {report}\n").as_bytes());
}
