//! No thread can be started: each user of one fails clearly or makes do, and recovers.

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, test_kill_process};
use uvrt::cluster::Cluster;
use uvrt::inspect::Inspector;
use uvrt::prelude::*;
use uvrt::process::Command;
use uvrt::task::spawn_blocking;
use uvrt::{Builder, Loop, fs, handle};
use uvrt_tests::support::{Child, eventually, refuse_calls};

/// Runs `body` on a loop whose thread is refused new ones, as at a container's limit.
fn without_threads(body: impl AsyncFnOnce() + Send) {
    thread::scope(|scope| {
        scope.spawn(|| {
            refuse_calls(&[libc::SYS_clone, libc::SYS_clone3], libc::EAGAIN);
            uvrt::block_on(body());
        });
    });
}

/// `WouldBlock`, the system's own word for it, would tell a caller to wait for readiness.
#[track_caller]
fn assert_blames_threads<T>(result: Result<T, impl Into<io::Error>>) {
    let error = result.map(drop).map_err(Into::into).unwrap_err();
    assert!(error.to_string().contains("thread"), "{error}");
    assert_ne!(error.kind(), io::ErrorKind::WouldBlock, "{error}");
}

#[test]
fn every_user_of_an_empty_pool_gets_an_error() {
    Child::new().run(|| {
        let file = tempfile::tempfile().unwrap();
        let mut file = fs::File::from_std(file);
        without_threads(async || {
            assert_blames_threads(spawn_blocking(|| ()).await);
            assert_blames_threads(uvrt::Remote::current().spawn_blocking(|| ()).await);
            assert_blames_threads(fs::metadata("/").await);
            assert_blames_threads(file.write(b"refused").await);
            assert_blames_threads(uvrt::net::lookup_host("localhost:1").await);
            let (report, outcome) = tokio::sync::oneshot::channel();
            handle::queue_work(&Loop::current(), || (), |result| report.send(result).unwrap());
            assert_blames_threads(outcome.await.unwrap());
        });
        uvrt::block_on(async {
            file.write_all(b"ok").await.unwrap();
            assert_eq!(file.metadata().await.unwrap().len(), 2);
        });
    });
}

#[test]
fn a_pool_that_was_refused_threads_tries_again_at_the_next_job() {
    // The first is refused a worker. The second is full, and is refused its monitor.
    let base = thread::available_parallelism().unwrap().get().max(4);
    for busy in [1, base] {
        Child::new().case(busy).run(|| {
            let event_loop = Loop::new().unwrap();
            let _gates = Vec::from_iter((0..busy).map(|_| {
                let [(begin, begun), (gate, opened)] = [(); 2].map(|()| mpsc::channel());
                drop(event_loop.remote().spawn_blocking(move || (begin.send(()), opened.recv())));
                begun.recv().unwrap();
                gate
            }));
            let remote = event_loop.remote();
            without_threads(async || (0..3).for_each(|_| drop(remote.spawn_blocking(|| ()))));
            assert_eq!(event_loop.block_on(event_loop.spawn_blocking(|| 7)).unwrap(), 7);
        });
    }
}

#[test]
fn a_read_of_stdin_fails_and_loses_nothing() {
    let (reader, mut writer) = io::pipe().unwrap();
    writer.write_all(b"input").unwrap();
    Child::new().stdin(reader).run(|| {
        let mut input = [0; 5];
        without_threads(async || assert_blames_threads(uvrt::io::stdin().read(&mut input).await));
        uvrt::block_on(uvrt::io::stdin().read_exact(&mut input)).unwrap();
        assert_eq!(&input, b"input");
    });
}

#[test]
fn a_watchdog_or_a_cluster_is_refused() {
    Child::new().run(|| {
        let watch = || Inspector::current().on_stall(Duration::from_secs(1), |_| {});
        without_threads(async || {
            assert_blames_threads(watch());
            assert_blames_threads(Builder::new().progress_timeout(Some(Duration::MAX)).build());
            assert_blames_threads(Cluster::with_loops(2, Builder::new()));
        });
        uvrt::block_on(async { watch() }).unwrap();
    });
}

#[test]
fn a_stranded_child_is_reaped_even_if_the_next_has_ended_already() {
    Child::new().run(|| {
        let stranded = Command::new("sleep").arg("60").kill_on_drop(true).spawn().unwrap();
        let mut ended = Command::new("true").spawn().unwrap();
        let pid = Pid::from_raw(stranded.id().unwrap() as i32).unwrap();
        eventually(|| ended.try_wait().unwrap().is_some());
        without_threads(async || drop(stranded));
        drop(ended);
        eventually(|| test_kill_process(pid).is_err());
    });
}

#[test]
fn a_child_dropped_when_no_reaper_can_start_is_reaped_with_the_next() {
    Child::new().run(|| {
        let [first, second] =
            [(); 2].map(|()| Command::new("sleep").arg("60").kill_on_drop(true).spawn().unwrap());
        let pids =
            [&first, &second].map(|child| Pid::from_raw(child.id().unwrap() as i32).unwrap());
        without_threads(async || drop(first));
        drop(second);
        eventually(|| pids.iter().all(|&pid| test_kill_process(pid).is_err()));
    });
}
