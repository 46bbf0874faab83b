//! Ticks, microtasks, tasks and immediates, and the phase in which a woken task runs.

use std::io::Write;

use uvrt::prelude::*;
use uvrt::{Phase, node, task, time};
use uvrt_tests::support::Order;

use crate::{ms, run, run_paused, socket_pair};

#[test]
fn the_script_is_followed_by_ticks_and_then_tasks_and_microtasks_in_one_queue() {
    run(async |order| {
        let (log, eager) = (order.clone(), order.note("eager"));
        node::queue_microtask(order.note("microtask 1"));
        uvrt::spawn(async move {
            log.push("task");
            node::next_tick(log.note("the task's tick"));
            node::queue_microtask(log.note("the task's microtask"));
        });
        node::queue_microtask(order.note("microtask 2"));
        node::next_tick(order.note("tick"));
        node::spawn(async move { eager() });
        order.push("script");
        node::immediate().await;
        let expected = "eager, script, tick, microtask 1, task, microtask 2, the task's microtask, the task's tick";
        assert_eq!(order.take().join(", "), expected);
    });
}

#[test]
fn ticks_drain_between_immediates_and_between_timers() {
    fn ticking(order: &Order, name: &'static str) -> impl FnOnce() + use<> {
        let order = order.clone();
        move || {
            order.push(name);
            node::next_tick(order.note("tick"));
        }
    }
    run_paused(async |order| {
        node::set_immediate(ticking(order, "a"));
        node::set_immediate(ticking(order, "b"));
        node::set_timeout(ms(1), ticking(order, "c"));
        node::set_timeout(ms(1), ticking(order, "d"));
        time::sleep(ms(2)).await;
        assert_eq!(order.take(), ["a", "tick", "b", "tick", "c", "tick", "d", "tick"]);
    });
}

#[test]
fn an_immediate_set_in_the_check_phase_waits_for_the_next_iteration() {
    run(async |order| {
        node::set_immediate(order.note("before"));
        node::clear_immediate(&node::set_immediate(order.note("cleared")));
        task::yield_now().await;
        order.push("resumed");
        node::set_immediate(order.note("next"));
        node::set_timeout(ms(0), order.note("timer"));
        node::immediate().await;
        assert_eq!(order.take(), ["before", "resumed", "timer", "next"]);
    });
}

#[test]
fn a_task_runs_in_the_phase_of_whatever_woke_it() {
    run(async |_| {
        time::sleep(ms(0)).await;
        assert_eq!(Phase::current(), Some(Phase::Timers));
        task::spawn_blocking(|| ()).await.unwrap();
        assert_eq!(Phase::current(), Some(Phase::Poll));
        task::yield_now().await;
        assert_eq!(Phase::current(), Some(Phase::Check));
        let (mut socket, mut peer) = socket_pair();
        node::set_immediate(move || peer.write_all(b"x").unwrap());
        socket.read_exact(&mut [0]).await.unwrap();
        assert_eq!(Phase::current(), Some(Phase::Poll));
    });
}

#[test]
fn timeouts_can_be_refreshed_and_intervals_cleared() {
    run_paused(async |order| {
        let (start, log) = (time::Instant::now(), order.clone());
        let stamp = move |name: &str| log.push(format!("{name} {:?}", start.elapsed()));
        let stamp_timeout = stamp.clone();
        let timeout = node::set_timeout(ms(10), move || stamp_timeout("timeout"));
        let interval = node::set_interval(ms(6), move |_| stamp("interval"));
        time::sleep(ms(5)).await;
        assert!(timeout.refresh());
        time::sleep(ms(11)).await;
        node::clear_interval(&interval);
        assert!(!timeout.refresh());
        time::sleep(ms(100)).await;
        assert_eq!(order.take(), ["interval 6ms", "interval 12ms", "timeout 15ms"]);
    });
}
