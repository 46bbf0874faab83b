//! Who hears a signal, and when.

use std::io::ErrorKind;
use std::pin::pin;
use std::sync::Barrier;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use futures_lite::{FutureExt, StreamExt, future};
use libc::{SIGINT, SIGUSR1, SIGUSR2};
use uvrt::signal::ctrl_c;
use uvrt::signal::unix::{Signal, SignalKind, signal};
use uvrt::time::sleep;
use uvrt::{Loop, Phase};
use uvrt_tests::support::{Child, thread_cpu_time};

use crate::os::{raise, signal_this_process};
use crate::{abandon, eventually, run};

fn listen(number: i32) -> Signal {
    signal(number.into()).unwrap()
}

#[test]
fn each_signal_is_heard_and_none_from_before_the_listener() {
    Child::new().run(|| {
        run(async {
            for _ in 0..2 {
                let mut listener = listen(SIGUSR1);
                for _ in 0..10 {
                    abandon(listener.next()).await;
                    raise(SIGUSR1);
                    assert_eq!(listener.next().await, Some(()));
                }
                raise(SIGUSR1);
                drop(listener);
                raise(SIGUSR1);
            }
        });
    });
}

#[test]
fn every_listener_is_woken_by_its_own_signal() {
    Child::new().run(|| {
        // Far more listeners than descriptors.
        rlimit::Resource::NOFILE.set(64, 64).unwrap();
        run(async {
            let mut bystander = listen(SIGUSR2);
            let wait = |mut listener: Signal| async move { listener.recv().await };
            let tasks: Vec<_> = (0..1000).map(|_| uvrt::spawn(wait(listen(SIGUSR1)))).collect();
            sleep(Duration::from_millis(1)).await;
            raise(SIGUSR1);
            for task in tasks {
                assert_eq!(task.await.unwrap(), Some(()));
            }
            abandon(bystander.recv()).await;
        });
    });
}

#[test]
fn a_signal_arrives_in_the_poll_phase() {
    Child::new().run(|| {
        run(async {
            future::zip(listen(SIGUSR1).recv(), async { raise(SIGUSR1) }).await;
            assert_eq!(Phase::current(), Some(Phase::Poll));
        });
    });
}

#[test]
fn ctrl_c_fires_once_and_leaves_other_listeners_alone() {
    Child::new().run(|| {
        run(async {
            let (mut steady, mut once) = (listen(SIGINT), pin!(ctrl_c()));
            abandon(&mut once).await;
            raise(SIGINT);
            once.await.unwrap();
            steady.recv().await.unwrap();
            abandon(ctrl_c()).await;
            raise(SIGINT);
            steady.recv().await.unwrap();
        });
    });
}

#[test]
fn a_dropped_recv_loses_nothing_and_deliveries_merge() {
    Child::new().run(|| {
        run(async {
            let mut listener = listen(SIGUSR1);
            let mut cancelled = Box::pin(listener.recv());
            abandon(&mut cancelled).await;
            (0..3).for_each(|_| raise(SIGUSR1));
            sleep(Duration::from_millis(5)).await;
            drop(cancelled);
            assert_eq!(listener.recv().await, Some(()));
            abandon(listener.recv()).await;
        });
    });
}

#[test]
fn loops_on_many_threads_hear_every_signal_while_others_come_and_go() {
    const LOOPS: usize = 4;
    const ROUNDS: usize = 200;
    Child::new().run(|| {
        let (heard, done) = (AtomicUsize::new(0), AtomicBool::new(false));
        let hear = |mut listener: Signal| async {
            for _ in 0..ROUNDS {
                listener.recv().await.unwrap();
                heard.fetch_add(1, SeqCst);
            }
            drop(listener);
        };
        thread::scope(|scope| {
            for listener in [SIGUSR1; LOOPS].map(listen) {
                scope.spawn(|| run(hear(listener)));
            }
            scope.spawn(|| {
                for _ in (0..100_000).take_while(|_| !done.load(SeqCst)) {
                    run(future::poll_once(listen(SIGUSR1).recv()));
                }
            });
            for round in 1..=ROUNDS {
                signal_this_process(SIGUSR1);
                eventually(|| heard.load(SeqCst) == round * LOOPS);
            }
            done.store(true, SeqCst);
        });
    });
}

#[test]
fn a_listener_needs_neither_its_first_loop_nor_any_other() {
    Child::new().run(|| {
        let (mut moved, mut stranded) = (listen(SIGUSR1), listen(SIGUSR1));
        let parked = Loop::new().unwrap();
        parked.block_on(abandon(stranded.recv()));
        run(abandon(moved.recv()));
        let (heard, ()) = run(future::zip(moved.recv(), async { raise(SIGUSR1) }));
        assert_eq!(heard, Some(()));
        assert_eq!(run(stranded.recv()), Some(()));
    });
}

#[test]
fn a_plain_thread_waits_through_the_last_loop_and_gives_up_when_that_goes() {
    Child::new().run(|| {
        let home = Loop::new().unwrap();
        let mut listener = home.block_on(async { listen(SIGUSR1) });
        run(abandon(listen(SIGUSR1).recv()));
        let (heard, leaving) = (AtomicBool::new(false), Barrier::new(2));
        thread::scope(|scope| {
            scope.spawn(|| {
                let both = future::zip(listener.recv(), async { raise(SIGUSR1) });
                heard.store(future::block_on(both).0.is_some(), SeqCst);
                let both = future::zip(listener.recv(), async { leaving.wait() });
                assert_eq!(future::block_on(both).0, None);
            });
            while !heard.load(SeqCst) {
                home.block_on(sleep(Duration::from_millis(1)));
            }
            leaving.wait();
            drop(home);
        });
    });
}

#[test]
fn a_storm_starves_no_timer_and_hides_no_other_signal() {
    Child::new().run(|| {
        let (mut storm, mut last) = (listen(SIGUSR1), listen(SIGUSR2));
        // With nobody looking, and more than a pipe holds.
        (0..100_000).for_each(|_| raise(SIGUSR1));
        let calm = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                (0..200_000).take_while(|_| !calm.load(SeqCst)).for_each(|_| raise(SIGUSR1));
                raise(SIGUSR2);
            });
            let endless = async {
                loop {
                    raise(SIGUSR1);
                    storm.recv().await.unwrap();
                }
            };
            run(endless.or(async {
                sleep(Duration::from_millis(50)).await;
                calm.store(true, SeqCst);
                last.recv().await.unwrap();
            }));
        });
    });
}

#[test]
fn a_signal_that_nobody_takes_does_not_spin_the_loop() {
    Child::new().run(|| {
        run(async {
            let mut listener = listen(SIGUSR1);
            abandon(listener.recv()).await;
            raise(SIGUSR1);
            let before = thread_cpu_time();
            sleep(Duration::from_millis(500)).await;
            assert!(thread_cpu_time() - before < Duration::from_millis(50));
        });
    });
}

#[test]
fn numbers_that_cannot_be_caught_are_refused_by_name() {
    for number in [0, -1, 128, 129, i32::MAX, libc::SIGKILL, libc::SIGSTOP, libc::SIGSEGV] {
        let kind = SignalKind::from_raw(number);
        for error in [signal(kind).unwrap_err(), uvrt::signal::reset(kind).unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::InvalidInput);
            assert!(error.to_string().starts_with(&format!("signal {number} ")), "{error}");
        }
    }
}
