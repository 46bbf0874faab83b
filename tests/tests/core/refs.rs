//! What keeps a loop running, and what does not.

use std::future::pending;
use std::thread;

use uvrt::handle::{Async, Idle, Prepare, Stream, Timer};
use uvrt::prelude::*;
use uvrt::{RunMode, node, time};

use crate::{HOUR, ms, noting, run_paused, socket_pair, with_loop, with_paused_loop};

#[test]
fn unreferenced_handles_let_the_run_return_without_firing() {
    with_loop(|event_loop, order| {
        let (idle, timer) = (Idle::new(event_loop), Timer::new(event_loop));
        let wakeup = Async::new(event_loop, noting(order, "async"));
        let (socket, _peer) = socket_pair();
        let stream = Stream::new(event_loop, socket);
        idle.start(noting(order, "idle"));
        timer.start(ms(1), None, noting(order, "timer"));
        wakeup.send();
        stream.read_start(|_, _| unreachable!());
        idle.set_ref(false);
        timer.set_ref(false);
        wakeup.set_ref(false);
        stream.set_ref(false);
        thread::sleep(ms(3));
        assert!(!event_loop.run(RunMode::Default));
        assert!(order.take().is_empty());

        idle.close(order.note("closed"));
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["timer", "async", "closed"]);
    });
}

#[test]
fn unreferencing_the_last_handle_in_prepare_ends_the_run() {
    with_loop(|event_loop, _| {
        let prepare = Prepare::new(event_loop);
        prepare.start(|prepare| prepare.set_ref(false));
        assert!(!event_loop.run(RunMode::Default));
    });
}

#[test]
fn one_unref_undoes_any_number_of_refs() {
    with_loop(|event_loop, _| {
        let wakeup = Async::new(event_loop, |_| {});
        let task = event_loop.spawn(pending::<()>());
        for referenced in [true, true, false, false, true] {
            wakeup.set_ref(referenced);
            task.set_ref(referenced);
            assert_eq!([wakeup.has_ref(), task.has_ref(), event_loop.is_alive()], [referenced; 3]);
        }
    });
}

#[test]
fn a_write_on_an_unreferenced_stream_runs_to_completion() {
    with_loop(|event_loop, order| {
        let (socket, _peer) = socket_pair();
        let (stream, log) = (Stream::new(event_loop, socket), order.clone());
        assert!(!event_loop.is_alive());
        stream.set_ref(false);
        stream.write("x", move |_, sent| log.push(sent.is_ok())).unwrap();
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["true"]);
    });
}

#[test]
fn timers_and_sockets_count_only_through_their_task() {
    with_loop(|event_loop, _| {
        let (mut socket, _peer) = socket_pair();
        let task =
            event_loop.spawn(async move { time::timeout(HOUR, socket.read(&mut [0])).await });
        assert!(event_loop.run(RunMode::NoWait));
        task.set_ref(false);
        assert!(!event_loop.run(RunMode::Default));
        assert!(!task.is_finished());
    });
}

#[test]
fn background_work_runs_while_something_else_counts() {
    with_paused_loop(|event_loop, order| {
        let log = order.clone();
        let background = event_loop.spawn(async move {
            node::set_interval(ms(20), noting(&log, "interval")).set_ref(false);
            loop {
                time::sleep(ms(15)).await;
                log.push("task");
            }
        });
        background.set_ref(false);
        event_loop.spawn(async { time::sleep(ms(35)).await });
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["task", "interval", "task"]);
    });
}

#[test]
fn an_unreferenced_immediate_lets_the_loop_sleep() {
    run_paused(async |order| {
        let (start, log) = (time::Instant::now(), order.clone());
        let immediate = node::set_immediate(move || log.push(start.elapsed().as_millis()));
        immediate.set_ref(false);
        assert!(!immediate.has_ref());
        time::sleep(ms(7)).await;
        assert_eq!(order.take(), ["7"]);
    });
}

#[test]
fn another_thread_can_make_a_task_a_background_one() {
    with_loop(|event_loop, _| {
        let task = event_loop.spawn(pending::<()>());
        thread::spawn(move || task.set_ref(false));
        assert!(!event_loop.run(RunMode::Default));
    });
}
