//! What a forked child can do, and that it leaves its parent alone.
#![allow(unsafe_code)]

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_lite::future::poll_once;
use uvrt::handle::Stream;
use uvrt::prelude::*;
use uvrt::{Loop, RunMode, default_loop, task, time};
use uvrt_tests::support::Child;

use crate::{ms, socket_pair};

/// Gives `body` a forked copy of `state`, waits for it to succeed, and returns the original.
fn in_fork<T>(state: T, body: impl FnOnce(T)) -> T {
    // SAFETY: this process runs one test, and its other threads hold no lock that `body` takes.
    let pid = unsafe { libc::fork() };
    assert!(pid >= 0);
    if pid == 0 {
        // SAFETY: it only sets a timer, whose signal ends a child that hangs.
        unsafe { libc::alarm(20) };
        let failed = catch_unwind(AssertUnwindSafe(|| body(state))).is_err();
        // SAFETY: it ends the process.
        unsafe { libc::_exit(failed.into()) };
    }
    let mut status = 0;
    // SAFETY: the pointer is to a live integer.
    assert_eq!((unsafe { libc::waitpid(pid, &mut status, 0) }, status), (pid, 0));
    state
}

async fn use_pool_and_timers() {
    assert_eq!(task::spawn_blocking(|| 7).await.unwrap(), 7);
    time::sleep(ms(1)).await;
}

#[test]
fn the_pool_and_the_default_loop_start_afresh() {
    Child::new().run(|| {
        default_loop().block_on(use_pool_and_timers());
        in_fork((), |()| uvrt::block_on(use_pool_and_timers()));
        default_loop().block_on(use_pool_and_timers());
    });
}

#[test]
fn an_inherited_loop_fails_clearly_and_leaves_the_parents_poller_alone() {
    Child::new().run(|| {
        let (event_loop, (mut socket, mut peer)) = (Loop::new().unwrap(), socket_pair());
        event_loop.block_on(poll_once(socket.read(&mut [0])));
        let (event_loop, mut socket) = in_fork((event_loop, socket), |(event_loop, socket)| {
            let run = AssertUnwindSafe(|| event_loop.run(RunMode::NoWait));
            assert!(catch_unwind(run).unwrap_err().downcast::<&str>().unwrap().contains("fork"));
            drop((socket, event_loop));
        });
        peer.write_all(b"x").unwrap();
        event_loop.block_on(async {
            socket.read_exact(&mut [0]).await.unwrap();
            use_pool_and_timers().await;
        });
    });
}

#[test]
fn an_inherited_remote_cancels_its_tasks() {
    Child::new().run(|| {
        let event_loop = Loop::new().unwrap();
        in_fork(event_loop.remote(), |remote| {
            assert!(remote.is_closed());
            assert!(uvrt::block_on(remote.spawn(async {})).unwrap_err().is_cancelled());
        });
    });
}

#[test]
fn a_child_does_not_send_what_its_parent_has_queued() {
    Child::new().run(|| {
        let (socket, peer) = socket_pair();
        let stream = Stream::new(&default_loop(), socket);
        stream.write("once", |stream, _| stream.close(|| {})).unwrap();
        in_fork((), |()| uvrt::block_on(async {}));
        default_loop().run(RunMode::Default);
        assert_eq!(std::io::read_to_string(peer).unwrap(), "once");
    });
}

#[test]
fn an_inherited_cluster_is_reported_dead_and_is_not_waited_for() {
    Child::new().run(|| {
        let cluster = uvrt::cluster::Cluster::with_loops(1, uvrt::Builder::new()).unwrap();
        let cluster = in_fork(cluster, |cluster| {
            uvrt::block_on(async {
                assert!(cluster.failure().await.to_string().contains("fork"));
                let error = cluster.shutdown(crate::HOUR).await.unwrap_err();
                assert!(error.to_string().contains("fork"));
            })
        });
        assert_eq!(uvrt::block_on(cluster.spawn(async { 7 })).unwrap(), 7);
    });
}
