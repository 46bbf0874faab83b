//! Helpers that tests of every area use.

mod child;
mod heap;
mod record;

use std::net::{TcpListener, TcpStream};
use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

pub use child::{Child, Outcome};
pub use heap::Heap;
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

/// Blocks until `holds` does, and fails if that takes half of [`TIME_LIMIT`].
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < TIME_LIMIT / 2, "it never came true");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Random bytes, the same for every call, so that a piece out of place shows.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

/// Has these system calls fail with `errno` on this thread and on those that it starts.
#[cfg(target_os = "linux")]
pub fn refuse_calls(calls: &[libc::c_long], errno: i32) {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let rules = calls.iter().map(|&call| (call, Vec::new())).collect();
    let machine = std::env::consts::ARCH.try_into().expect("a machine that seccompiler knows");
    let answer = SeccompAction::Errno(errno as u32);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, answer, machine);
    let program = filter.and_then(BpfProgram::try_from).expect("compile the filter");
    seccompiler::apply_filter(&program).expect("apply the filter");
}
