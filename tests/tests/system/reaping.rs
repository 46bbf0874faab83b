//! Every child is reaped, by its owner and nobody else, with a pidfd and without.

use std::process::Stdio;
use std::sync::Barrier;
use std::time::Duration;
use std::{io, thread};

use uvrt::Loop;
use uvrt_tests::support::Child;

use crate::{abandon, cat, eventually, os, run, sh};

/// Runs `body` in a process of its own for each way to wait.
fn each_way(body: impl Fn()) {
    Child::new().case("default").run(&body);
    #[cfg(target_os = "linux")]
    for errno in [libc::ENOSYS, libc::EPERM] {
        Child::new().case(format!("pidfd_open fails with {errno}")).run(|| {
            os::refuse_pidfd_open(errno);
            body();
        });
    }
}

#[test]
fn a_dropped_child_is_reaped_though_its_loop_has_gone() {
    each_way(|| {
        // Twice over, since the reaper leaves when it has nothing to do.
        for kill_on_drop in [false, true, false, true] {
            let (id, stdin) = run(async {
                let mut child = cat().kill_on_drop(kill_on_drop).spawn().unwrap();
                let stdin = child.stdin.take();
                abandon(child.wait()).await;
                (child.id().unwrap(), stdin)
            });
            if !kill_on_drop {
                thread::sleep(Duration::from_millis(30));
                assert!(os::exists(id));
                drop(stdin);
            }
            eventually(|| !os::exists(id));
            thread::sleep(Duration::from_millis(30));
        }
    });
}

#[test]
fn children_that_exit_together_each_report_to_their_own_loop() {
    each_way(|| {
        let (gate, opener) = io::pipe().unwrap();
        let gated = |code: i32| {
            let mut command = sh(&format!("read _; exit {code}"));
            command.stdin(gate.try_clone().unwrap());
            command
        };
        let mut foreign = gated(200).into_std().spawn().unwrap();
        drop(gated(201).spawn().unwrap());
        let waiting = Barrier::new(3);
        let own = async |codes: std::ops::Range<i32>| {
            let waits: Vec<_> =
                codes.map(|code| (code, uvrt::spawn(gated(code).status()))).collect();
            uvrt::task::yield_now().await;
            waiting.wait();
            for (code, wait) in waits {
                assert_eq!(wait.await.unwrap().unwrap().code(), Some(code));
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| run(own(0..50)));
            scope.spawn(|| run(own(50..100)));
            waiting.wait();
            drop(opener);
        });
        assert_eq!(foreign.wait().unwrap().code(), Some(200));
    });
}

#[test]
fn a_wait_moves_from_a_parked_loop_to_a_running_one() {
    each_way(|| {
        let mut child = cat().spawn().unwrap();
        let stdin = child.stdin.take();
        let parked = Loop::new().unwrap();
        parked.block_on(abandon(child.wait()));
        let both = futures_lite::future::zip(child.wait(), async { drop(stdin) });
        assert!(
            thread::scope(|scope| scope.spawn(|| run(both)).join()).unwrap().0.unwrap().success()
        );
    });
}

#[test]
fn an_exit_just_as_the_wait_starts_is_not_missed() {
    each_way(|| {
        run(async {
            for delay in 0..100 {
                let mut child = uvrt::process::Command::new("true").spawn().unwrap();
                thread::sleep(Duration::from_micros(delay * 10));
                assert!(child.wait().await.unwrap().success());
            }
        });
    });
}

#[test]
fn a_child_that_other_code_reaps_gives_an_error_and_is_never_signalled() {
    each_way(|| {
        let mut child = cat().stdin(Stdio::null()).spawn().unwrap();
        os::reap(child.id().unwrap() as i32).unwrap();
        child.start_kill().unwrap();
        assert_eq!(child.id(), None);
        let error = run(child.wait()).unwrap_err();
        assert!(error.to_string().contains("other code reaped it"), "{error}");
    });
}

#[test]
fn a_fork_does_not_kill_its_parents_child_on_drop() {
    Child::new().run(|| {
        let mut child = Some(cat().kill_on_drop(true).spawn().unwrap());
        assert!(os::in_fork(|| child = None).success());
        assert!(run(child.unwrap().wait()).unwrap().success());
    });
}

#[cfg(target_os = "linux")]
#[test]
fn sigchld_is_caught_only_without_a_pidfd_and_is_then_kept_from_reset() {
    let reset_while_waiting = || {
        let mut child = cat().spawn().unwrap();
        let stdin = child.stdin.take();
        run(abandon(child.wait()));
        let caught = os::action_of(libc::SIGCHLD) != libc::SIG_DFL;
        let reset = uvrt::signal::reset(libc::SIGCHLD.into()).map_err(|error| error.kind());
        drop(stdin);
        run(child.wait()).unwrap();
        uvrt::signal::reset(libc::SIGCHLD.into()).unwrap();
        (caught, reset)
    };
    Child::new().run(|| {
        assert_eq!(reset_while_waiting(), (false, Ok(())));
        os::refuse_pidfd_open(libc::EPERM);
        assert_eq!(reset_while_waiting(), (true, Err(io::ErrorKind::ResourceBusy)));
    });
}

/// Runs `body` on a thread that is refused new threads and processes, as at a container's limit.
#[cfg(target_os = "linux")]
fn at_the_process_limit(body: impl FnOnce() + Send) {
    thread::scope(|scope| {
        scope.spawn(|| {
            uvrt_tests::support::refuse_calls(&[libc::SYS_clone, libc::SYS_clone3], libc::EAGAIN);
            body();
        });
    });
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_thread_to_be_had_the_loop_reaps_a_dropped_child() {
    Child::new().run(|| {
        let child = cat().spawn().unwrap();
        let id = child.id().unwrap();
        at_the_process_limit(|| {
            run(async {
                drop_while_running(child);
                while os::exists(id) {
                    uvrt::time::sleep(Duration::from_millis(5)).await;
                }
            });
        });
    });
}

#[cfg(target_os = "linux")]
#[test]
fn with_neither_thread_nor_loop_a_spawn_reaps_a_dropped_child() {
    Child::new().run(|| {
        let child = cat().spawn().unwrap();
        let id = child.id().unwrap();
        at_the_process_limit(|| {
            drop_while_running(child);
            eventually(|| cat().spawn().is_err() && !os::exists(id));
        });
    });
}

#[cfg(target_os = "linux")]
fn drop_while_running(mut cat: uvrt::process::Child) {
    let _stdin = cat.stdin.take();
    drop(cat);
}
