//! Signals, child processes and file watching, on the real things.
#![cfg(unix)]

mod descriptors;
mod examples;
mod os;
mod processes;
mod reaping;
mod signal_actions;
mod signals;
mod watching;
#[cfg(target_os = "linux")]
mod watching_inotify;

use std::process::Stdio;
use std::time::{Duration, Instant};

use futures_lite::future::poll_once;
use uvrt::process::Command;
use uvrt_tests::support::{TIME_LIMIT, eventually};

/// Runs `future` on a loop of its own, and fails if it hangs.
fn run<T>(future: impl Future<Output = T>) -> T {
    let bounded = async { uvrt::time::timeout(TIME_LIMIT / 2, future).await };
    let started = Instant::now();
    let output = uvrt::Loop::new().unwrap().block_on(bounded).expect("the future hung");
    assert!(started.elapsed() < TIME_LIMIT / 2, "nothing but the time limit woke the future");
    output
}

/// Polls `future` once, expects it to wait, and drops it.
async fn abandon(future: impl Future) {
    assert!(poll_once(future).await.is_none(), "the future was ready");
}

fn sh(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

/// A child that runs until its input is closed, and so never outlives the test.
fn cat() -> Command {
    let mut command = Command::new("cat");
    command.stdin(Stdio::piped());
    command
}

#[test]
fn everything_can_cross_threads() {
    use uvrt::{fs, process, signal};
    fn shared<T: Send + Sync>() {}
    fn sent<F: Send>(_make: impl FnOnce(&'static mut Everything) -> F) {}
    type Everything =
        (Command, process::Child, signal::unix::Signal, fs::Watcher, fs::WatchOptions);
    shared::<Everything>();
    sent(|all| (all.0.status(), all.0.output(), all.1.kill(), all.2.recv(), all.3.next_event()));
    sent(|all| (all.4.watch("."), fs::watch("."), fs::watch_by_polling(".", Duration::MAX)));
    sent(|all| (signal::ctrl_c(), all.0.spawn().unwrap().wait_with_output()));
}
