//! The thread pool. Each test has a process, and so a pool, of its own.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod fake_libc;
mod jobs;
mod lookups;
mod threads;
mod write_deadline;

use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use uvrt::task::{self, JoinSet};
use uvrt_tests::support::Child;

fn pool_of(size: impl ToString) -> Child {
    Child::new().case(size.to_string()).env("UV_THREADPOOL_SIZE", size.to_string())
}

/// Waits until `condition` holds. The child's time limit ends a wait that is in vain.
async fn until(condition: impl Fn() -> bool) {
    while !condition() {
        uvrt::time::sleep(Duration::from_millis(1)).await;
    }
}

/// Ends only if `count` jobs run at once.
async fn run_together(count: usize) {
    let barrier = Arc::new(Barrier::new(count));
    let mut jobs = JoinSet::new();
    for barrier in std::iter::repeat_n(barrier, count) {
        jobs.spawn_blocking(move || barrier.wait());
    }
    jobs.join_all().await;
}

/// Keeps one worker busy until the result is dropped.
fn occupy_worker() -> mpsc::Sender<()> {
    let ((release, gate), (start, started)) = (mpsc::channel(), mpsc::channel());
    task::spawn_blocking(move || (start.send(()), gate.recv()));
    started.recv().unwrap();
    release
}
