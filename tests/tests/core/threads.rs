//! Waking, spawning and stopping from other threads.

use std::future::poll_fn;
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, mpsc};
use std::task::{Poll, Waker};
use std::thread;

use futures_lite::future;
use uvrt::handle::Async;
use uvrt::{Builder, Loop, Phase, Remote, RunMode, task};
use uvrt_tests::support::{Drops, watchdog};

use crate::{hold, run, with_loop};

const ROUNDS: usize = 25_000;

/// Has a thread publish each number and call `wake`, once the one before has been seen. Returns
/// the loop's side: it looks at the latest number, and says whether that was the last.
fn publisher(wake: impl Fn() + Send + 'static) -> impl Fn() -> bool {
    let (latest, (seen, acknowledged)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel());
    let published = latest.clone();
    thread::spawn(move || {
        for round in 1..=ROUNDS {
            published.store(round, Release);
            wake();
            acknowledged.iter().find(|&number| number == round);
        }
    });
    move || {
        let number = latest.load(Acquire);
        number == ROUNDS || seen.send(number).is_err()
    }
}

#[test]
fn no_wake_from_another_thread_is_lost() {
    for spin in [false, true] {
        watchdog(move || {
            let event_loop = Builder::new().spin(spin).build().unwrap();
            event_loop.block_on(async {
                let waker = poll_fn(|cx| Poll::Ready(cx.waker().clone())).await;
                let is_last = publisher(move || waker.wake_by_ref());
                poll_fn(|_| if is_last() { Poll::Ready(()) } else { Poll::Pending }).await;
            });

            let view = event_loop.clone();
            let wakeup = Async::new(&event_loop, move |_| view.stop());
            let sender = wakeup.sender();
            let is_last = publisher(move || sender.send());
            while event_loop.run(RunMode::Default) && !is_last() {}
        });
    }
}

/// Spawns a detached task that is not `Send`, and returns its only waker.
fn parked_waker(event_loop: &Loop, drops: &Drops) -> Waker {
    let (guard, (give, waker)) = (Rc::new(drops.guard()), mpsc::channel());
    event_loop.spawn(async move {
        give.send(poll_fn(|cx| Poll::Ready(cx.waker().clone())).await).unwrap();
        hold(guard).await
    });
    event_loop.run(RunMode::NoWait);
    waker.recv().unwrap()
}

#[test]
fn a_local_task_is_dropped_once_on_its_own_thread_wherever_its_waker_goes() {
    watchdog(|| {
        let drops = Drops::new();
        for end in [Waker::wake, drop] {
            let event_loop = Loop::new().unwrap();
            let [before, after] = [(); 2].map(|()| parked_waker(&event_loop, &drops));
            thread::spawn(move || end(before)).join().unwrap();
            drop(event_loop);
            thread::spawn(move || end(after)).join().unwrap();
        }
        assert_eq!(drops.threads(), [thread::current().id(); 4]);
    });
}

#[test]
fn wakes_sends_and_spawns_may_race_with_teardown() {
    watchdog(|| {
        let (local, mailed) = (Drops::new(), Drops::new());
        for _ in 0..100 {
            let event_loop = Loop::new().unwrap();
            let (waker, wakeup) =
                (parked_waker(&event_loop, &local), Async::new(&event_loop, |_| {}));
            let (sender, remote, mailed) = (wakeup.sender(), event_loop.remote(), mailed.clone());
            let racer = thread::spawn(move || {
                [(); 20].map(|()| {
                    waker.wake_by_ref();
                    sender.send();
                    remote.spawn(hold(mailed.guard()))
                })
            });
            event_loop.run(RunMode::Once);
            drop(event_loop);
            for task in racer.join().unwrap() {
                assert!(future::block_on(task).unwrap_err().is_cancelled());
            }
        }
        assert_eq!(local.threads(), [thread::current().id(); 100]);
        assert_eq!(mailed.count(), 2000);
    });
}

#[test]
fn a_remote_spawns_waits_aborts_and_stops() {
    with_loop(|event_loop, _| {
        let (remote, home) = (event_loop.remote(), thread::current().id());
        let victim = event_loop.spawn(hold(()));
        let _sleeper = Async::new(event_loop, |_| {});
        let client = thread::spawn(move || {
            let place = remote.block_on(async { (thread::current().id(), Phase::current()) });
            let local = future::block_on(remote.spawn_with(|| {
                let one = Rc::new(1);
                async move { *one }
            }));
            let panicked =
                remote.block_on(async { panic!("boom") }).is_err_and(|error| error.is_panic());
            victim.abort();
            let aborted = future::block_on(victim).unwrap_err().is_cancelled();
            remote.stop();
            (place.unwrap(), local.unwrap(), panicked, aborted)
        });
        assert!(event_loop.run(RunMode::Default));
        assert_eq!(client.join().unwrap(), ((home, Some(Phase::Poll)), 1, true, true));
    });
}

#[test]
fn a_task_spawned_from_afar_before_the_run_keeps_the_loop_alive() {
    with_loop(|event_loop, _| {
        let remote = event_loop.remote();
        let task = thread::spawn(move || remote.spawn(task::yield_now())).join().unwrap();
        assert!(!event_loop.run(RunMode::Default));
        assert!(task.is_finished());
    });
}

#[test]
fn a_job_and_the_jobs_that_it_queues_inherit_the_submitters_remote() {
    assert!(Remote::try_current().is_none());
    run(async |_| {
        let home = || Remote::current().block_on(async { thread::current().id() }).unwrap();
        let job = task::spawn_blocking(move || (home(), task::spawn_blocking(home)));
        let (outer, inner) = job.await.unwrap();
        assert_eq!([outer, inner.await.unwrap()], [thread::current().id(); 2]);
    });
}
