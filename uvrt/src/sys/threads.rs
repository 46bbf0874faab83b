//! Starting the threads that help a loop, and telling them when to end.

use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

/// Boxed, so that the standard library's large `spawn` is compiled once.
pub(crate) type Body = Box<dyn FnOnce() + Send>;

/// Starts the thread `uvrt-{role}`.
pub(crate) fn start(role: &str, body: Body) -> io::Result<JoinHandle<()>> {
    Builder::new().name(format!("uvrt-{role}")).spawn(body).map_err(refused(role))
}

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

/// Returns a token, and a way for another thread to wait until that is dropped. A channel would do,
/// but takes a twentieth of the crate's time to compile.
pub(crate) fn token() -> (Token, Release) {
    let shared = Arc::<(Mutex<bool>, Condvar)>::default();
    (Token(Release(shared.clone())), Release(shared))
}

pub(crate) struct Token(Release);

pub(crate) struct Release(Arc<(Mutex<bool>, Condvar)>);

impl Drop for Token {
    fn drop(&mut self) {
        let (is_dropped, change) = &*self.0.0;
        *is_dropped.lock().unwrap_or_else(PoisonError::into_inner) = true;
        change.notify_one();
    }
}

impl Release {
    /// Waits for up to `limit`, and says whether the token has been dropped.
    pub(crate) fn comes_within(&self, limit: Duration) -> bool {
        let (is_dropped, change) = &*self.0;
        let guard = is_dropped.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = change.wait_timeout_while(guard, limit, |is_dropped| !*is_dropped);
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
