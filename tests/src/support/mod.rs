//! Helpers that tests of every area use.

mod child;
mod record;

use std::net::{TcpListener, TcpStream};
use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

pub use child::{Child, Outcome};
pub use record::{DropGuard, Drops, Order};

/// How long a test may take before it counts as hung. Generous, for a busy machine.
pub const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Runs `body` on a new thread, and fails if that has not ended within [`TIME_LIMIT`].
#[track_caller]
pub fn watchdog<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> T {
    let (running, ended) = mpsc::channel::<()>();
    let name = thread::current().name().unwrap_or("test").to_owned();
    let thread = thread::Builder::new().name(name).spawn(move || {
        let _running = running;
        body()
    });
    let thread = thread.expect("start the test's thread");
    let hung = ended.recv_timeout(TIME_LIMIT) == Err(RecvTimeoutError::Timeout);
    assert!(!hung, "the test did not end within {TIME_LIMIT:?}");
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

/// The processor time that this thread has used, in user and kernel mode together.
#[cfg(unix)]
pub fn thread_cpu_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.try_into().expect("processor time is not negative")
}

/// Both ends of a loopback connection, in blocking mode: the client's, then the server's.
pub fn tcp_pair() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("bind to loopback");
    let address = listener.local_addr().expect("read the address");
    let client = TcpStream::connect(address).expect("connect");
    let (server, _) = listener.accept().expect("accept");
    (client, server)
}
