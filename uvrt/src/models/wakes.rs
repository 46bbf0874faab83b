//! Other threads reach a loop that is falling asleep.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use super::{check, sleepy_loop};
use crate::handle::Async;
use crate::sys::sync::atomic::AtomicUsize;
use crate::sys::sync::thread;
use crate::{Loop, RunMode, task, time};

/// Two threads each count one and wake a task, which waits until it has seen both.
fn wake_from_two_threads(event_loop: &Loop) {
    let count = Arc::new(AtomicUsize::new(0));
    let mut threads = Vec::new();
    event_loop.block_on(poll_fn(|cx| {
        while threads.len() < 2 {
            let waker = cx.waker().clone();
            let count = count.clone();
            threads.push(thread::spawn(move || {
                count.fetch_add(1, Relaxed);
                waker.wake();
            }));
        }
        // loom cannot see that `async-task` orders a merged wake, so this reads the newest value.
        if count.fetch_add(0, Relaxed) == 2 { Poll::Ready(()) } else { Poll::Pending }
    }));
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
fn the_last_wake_always_leads_to_a_poll() {
    check(2, || wake_from_two_threads(&sleepy_loop()));
}

#[test]
fn a_spinning_loop_misses_no_wake() {
    check(2, || wake_from_two_threads(&Loop::new().unwrap()));
}

#[test]
fn mail_that_joins_a_batch_is_delivered_in_order() {
    check(3, || {
        let event_loop = sleepy_loop();
        let (remote, count) = (event_loop.remote(), Arc::new(AtomicUsize::new(0)));
        let keep_alive = Async::new(&event_loop, |_| {});
        let sender = thread::spawn(move || {
            let tasks = [count.clone(), count]
                .map(|count| remote.spawn(async move { count.fetch_add(1, Relaxed) }));
            remote.stop();
            tasks
        });
        event_loop.run(RunMode::Default);
        let tasks = sender.join().unwrap();
        assert!(tasks.iter().all(task::JoinHandle::is_finished));
        assert_eq!(tasks.map(|task| event_loop.block_on(task).unwrap()), [0, 1]);
        drop(keep_alive);
    });
}

#[test]
fn an_async_handle_sees_what_was_written_before_the_last_signal() {
    check(4, || {
        let (event_loop, value) = (sleepy_loop(), Arc::new(AtomicUsize::new(0)));
        let seen = value.clone();
        let wakeup = Async::new(&event_loop, move |wakeup| {
            if seen.load(Relaxed) == 2 {
                wakeup.close(|| {});
            }
        });
        let sender = wakeup.sender();
        let thread = thread::spawn(move || {
            for next in 1..=2 {
                value.store(next, Relaxed);
                sender.send();
            }
        });
        assert!(!event_loop.run(RunMode::Default));
        thread.join().unwrap();
    });
}

#[test]
fn a_paused_clock_waits_for_a_job_and_then_moves_on() {
    check(3, || {
        sleepy_loop().block_on(async {
            time::pause();
            let job = task::spawn_blocking(|| ());
            time::sleep(Duration::from_secs(3600)).await;
            assert!(job.is_finished(), "the clock jumped ahead of the job's result");
        });
    });
}
