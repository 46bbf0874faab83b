//! Reporting that the system will start no more threads.

use std::io;

/// The system's own error is `EAGAIN`. It names no cause, and its kind, `WouldBlock`, tells the
/// caller of a read or a write to wait for a readiness that would never come.
pub(crate) fn refused(role: &str) -> impl FnOnce(io::Error) -> io::Error {
    move |error| {
        io::Error::new(
            io::ErrorKind::QuotaExceeded,
            format!("could not start a {role} thread: {error}"),
        )
    }
}
