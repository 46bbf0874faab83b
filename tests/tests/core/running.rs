//! The run modes, stopping, closing and embedding a loop.

use std::io::ErrorKind;
use std::time::Duration;
use std::{future, thread};

use uvrt::handle::{Async, Check, Idle, Timer, queue_work};
use uvrt::{Loop, RunMode, default_loop, node, task, time};
use uvrt_tests::support::watchdog;

use crate::{HOUR, Iterations, ms, noting, with_loop, with_paused_loop};

#[test]
fn once_runs_one_iteration_and_does_not_block_after_an_idle_handle_stops() {
    with_loop(|event_loop, _| {
        let (idle, timer, mut left) = (Idle::new(event_loop), Timer::new(event_loop), 3);
        timer.start(HOUR, None, |_| unreachable!());
        idle.start(move |idle| {
            left -= 1;
            if left == 0 {
                idle.stop();
            }
        });
        let active = [(); 3].map(|()| event_loop.run(RunMode::Once) && idle.is_active());
        assert_eq!(active, [true, true, false]);
        assert!(event_loop.run(RunMode::NoWait));
        timer.stop();
        assert!(!event_loop.run(RunMode::Once));
    });
}

#[test]
fn timers_jobs_tasks_and_close_callbacks_keep_a_loop_alive_until_they_end() {
    with_loop(|event_loop, order| {
        let timer = Timer::new(event_loop);
        let starts: [&dyn Fn(); 5] = [
            &|| timer.start(ms(1), None, noting(order, "ended")),
            &|| timer.close(order.note("ended")),
            &|| drop(queue_work(event_loop, order.note("ended"), Result::unwrap)),
            &|| drop(event_loop.spawn_blocking(order.note("ended"))),
            &|| {
                let note = order.note("ended");
                event_loop.spawn(async move {
                    time::sleep(ms(1)).await;
                    note()
                });
            },
        ];
        for start in starts {
            assert!(!event_loop.is_alive());
            start();
            assert!(event_loop.is_alive());
            assert!(!event_loop.run(RunMode::Default));
            assert_eq!(order.take(), ["ended"]);
        }
    });
}

#[test]
fn close_refuses_while_anything_is_open_and_leaves_the_loop_usable() {
    with_loop(|event_loop, order| {
        let timer = Timer::new(event_loop);
        let error = event_loop.close().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ResourceBusy);
        assert!(error.to_string().contains(file!()), "{error}");
        for _ in 0..2 {
            timer.close(order.note("closed"));
            assert!(event_loop.close().is_err());
            event_loop.run(RunMode::Default);
        }
        queue_work(event_loop, || (), Result::unwrap);
        assert!(event_loop.close().is_err());
        event_loop.run(RunMode::Default);
        assert!(event_loop.block_on(async { event_loop.close() }).is_err());
        event_loop.close().unwrap();
        assert!(event_loop.remote().is_closed());
        assert_eq!(order.take(), ["closed", "closed"]);
    });
}

#[test]
fn stop_finishes_the_iteration_and_later_runs_carry_on() {
    with_paused_loop(|event_loop, order| {
        let (idle, check, timer) =
            (Idle::new(event_loop), Check::new(event_loop), Timer::new(event_loop));
        timer.start(HOUR, None, noting(order, "timer"));
        check.start(noting(order, "check"));
        idle.start(|idle| {
            idle.stop();
            idle.event_loop().stop();
        });
        assert!(event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["check"]);
        check.stop();
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["timer"]);
    });
}

#[test]
fn a_stop_before_the_run_suppresses_even_a_due_timer() {
    with_loop(|event_loop, order| {
        let timer = Timer::new(event_loop);
        timer.start(Duration::ZERO, None, noting(order, "timer"));
        event_loop.stop();
        assert!(event_loop.run(RunMode::Default));
        assert!(order.take().is_empty());
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["timer"]);
    });
}

#[test]
fn block_on_ignores_stop_and_leaves_other_tasks_parked() {
    with_paused_loop(|event_loop, _| {
        let other = event_loop.spawn(time::sleep(HOUR));
        event_loop.block_on(async {
            node::set_immediate(|| Loop::current().stop());
            time::sleep(ms(5)).await;
        });
        assert!(!other.is_finished());
        assert!(!event_loop.run(RunMode::Default));
        assert!(other.is_finished());
    });
}

#[test]
fn backend_timeout_is_zero_when_dead_and_else_the_time_to_the_next_timer() {
    with_paused_loop(|event_loop, _| {
        assert_eq!(event_loop.backend_timeout(), Some(Duration::ZERO));
        let (_wakeup, timer) = (Async::new(event_loop, |_| {}), Timer::new(event_loop));
        assert_eq!(event_loop.backend_timeout(), None);
        timer.start(ms(1000), None, |_| {});
        assert_eq!(event_loop.backend_timeout(), Some(ms(1000)));
        event_loop.spawn(async {});
        assert_eq!(event_loop.backend_timeout(), Some(Duration::ZERO));
    });
}

#[cfg(unix)]
#[test]
fn a_host_is_woken_for_work_that_arrives_between_runs() {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    with_loop(|event_loop, order| {
        let wakeup = Async::new(event_loop, noting(order, "ran"));
        let fd = event_loop.backend_fd().unwrap();
        let ready = |limit: Option<&Timespec>| poll(&mut [PollFd::new(&fd, PollFlags::IN)], limit);
        let (sender, remote, note) = (wakeup.sender(), event_loop.remote(), order.note("ran"));
        let task = || {
            let note = note.clone();
            async move { note() }
        };
        let starts: [&(dyn Fn() + Sync); 2] = [&|| sender.send(), &|| drop(remote.spawn(task()))];
        let serve = || {
            assert_eq!(ready(None), Ok(1));
            event_loop.run(RunMode::NoWait);
            assert_eq!(order.take(), ["ran"]);
            assert_eq!(ready(Some(&Timespec::default())), Ok(0));
        };
        for start in starts {
            thread::scope(|scope| drop(scope.spawn(start)));
            serve();
        }
        event_loop.spawn(task());
        serve();
    });
}

#[test]
fn now_stands_still_until_it_is_refreshed() {
    with_loop(|event_loop, _| {
        let first = event_loop.now();
        thread::sleep(ms(1));
        assert_eq!(event_loop.now(), first);
        event_loop.update_time();
        let second = event_loop.now();
        assert!(second >= first + ms(1));
        event_loop.block_on(time::sleep(ms(1)));
        assert!(event_loop.now() >= second + ms(1));
    });
}

#[test]
fn the_default_loop_is_one_for_each_thread_and_is_made_anew_after_closing() {
    watchdog(|| {
        let task = default_loop().spawn(future::pending::<()>());
        assert!(default_loop().is_alive());
        assert!(!thread::spawn(|| default_loop().is_alive()).join().unwrap());
        default_loop().close().unwrap();
        assert!(default_loop().block_on(task).unwrap_err().is_cancelled());
    });
}

#[test]
fn a_waiting_loop_sleeps_instead_of_iterating() {
    with_loop(|event_loop, _| {
        let iterations = Iterations::of(event_loop);
        event_loop.block_on(async {
            time::sleep(ms(20)).await;
            task::spawn_blocking(|| thread::sleep(ms(20))).await.unwrap();
        });
        assert!(iterations.get() <= 3, "{} iterations", iterations.get());
    });
}
