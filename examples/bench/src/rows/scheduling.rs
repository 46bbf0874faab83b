//! Tasks, turns of the loop, timers and the pool.

use super::*;

pub fn rows() -> Vec<Row> {
    [tasks(), turns(), timers(), pool()].into_iter().flatten().collect()
}

const WIDTHS: &[usize] = &[1, 1000, 10_000];

#[rustfmt::skip]
fn tasks() -> Vec<Row> {
    vec![
        row("spawn", &[100, 1000, 10_000], "spawn and join a task, in batches of SIZE")
            .on(both!(tasks::spawn)).on(others!(tasks::spawn)).halves()
            .target(Tokio, 2.3).judged_at(&[1000]).scales(),
        row("join-set", WIDTHS, "the same through a JoinSet")
            .on(both!(sets::join_set)).halves(),
        row("abort", WIDTHS, "spawn a task that waits, and abort it, in batches of SIZE")
            .on(both!(sets::abort)).halves(),
        row("spawn-remote", WIDTHS, "spawn and join from another thread, in batches of SIZE")
            .on(both!(sets::spawn_from_afar)),
        row("self-wake", WIDTHS, "one of SIZE tasks wakes itself")
            .on(both!(tasks::self_wake)).on(others!(tasks::self_wake)).halves()
            .target(Tokio, 1.2).judged_at(&[1]).scales(),
        row("task-local", WIDTHS, "the same inside a task-local's scope")
            .on(both!(sets::task_local)).halves(),
        row("channel", &[1, 100, 1000], "a round trip between two tasks over tokio's mpsc, SIZE at a time")
            .on(both!(tasks::channel)).on(others!(tasks::channel)).halves()
            .target(Tokio, 1.0).judged_at(&[1]),
        row("cross-thread", &[1, 100, 1000], "the same between runtimes on two threads")
            .on(both!(turns::cross_thread))
            .target(Tokio, 1.0).judged_at(&[1]),
    ]
}

#[rustfmt::skip]
fn turns() -> Vec<Row> {
    vec![
        row("yield", WIDTHS, "yield_now in one of SIZE tasks, with no sockets")
            .on(both!(turns::yield_now)).halves()
            .target(Tokio, 5.0).judged_at(&[1]),
        row("yield-sockets", &[10, 1000, 5000], "yield_now beside SIZE idle sockets")
            .on(both!(turns::yield_beside_sockets))
            .target(Tokio, 1.7).judged_at(&[1000]),
        row("idle-handle", WIDTHS, "a call of one of SIZE idle handles")
            .on(beside_libuv!(idle))
            .target(Libuv, 8.0).judged_at(&[1]),
        row("prepare-check", WIDTHS, "a call of one of SIZE prepare and SIZE check handles")
            .on(beside_libuv!(prepare_and_check)),
        row("async-handle", WIDTHS, "one of SIZE async handles signals itself")
            .on(beside_libuv!(asyncs)),
        row("immediate", WIDTHS, "await an immediate in one of SIZE tasks")
            .with(Uvrt, job!(uvrt, immediates)).with(Node, |trial| foreign::node(trial, "promises")),
        row("immediate-callback", WIDTHS, "a link in one of SIZE chains of set_immediate")
            .with(Uvrt, callbacks::immediates).with(Node, |trial| foreign::node(trial, "callbacks"))
            .target(Node, 15.0).judged_at(&[1]),
        row("tick-callback", WIDTHS, "a link in one of SIZE chains of next_tick and queue_microtask")
            .with(Uvrt, callbacks::ticks).with(Node, |trial| foreign::node(trial, "ticks")),
    ]
}

#[rustfmt::skip]
fn timers() -> Vec<Row> {
    const PENDING: &[usize] = &[10, 10_000, 100_000];
    const FIRING: &[usize] = &[1000, 100_000, 1_000_000];
    const REPEATING: &[usize] = &[10, 1000, 10_000];
    vec![
        row("timer-cancel", PENDING, "arm and cancel a sleep, with SIZE others pending")
            .on(both!(timers::cancel)).on(others!(timers::cancel)).halves()
            .target(Tokio, 2.2).judged_at(&[10_000]).scales(),
        row("timer-cancel-callback", PENDING, "the same with a Timer handle")
            .on(beside_libuv!(cancel_timers)),
        row("clear-timeout", PENDING, "the same with set_timeout and clear_timeout")
            .with(Uvrt, job!(uvrt, callbacks::clear_timeouts)).with(Node, |trial| foreign::node(trial, "clearTimeouts")),
        row("timeout", WIDTHS, "one of SIZE tasks wakes itself inside a timeout")
            .on(both!(sets::timeouts)).halves(),
        row("timer-fire", FIRING, "one of SIZE tasks sleeps for 1-101 ms")
            .on(both!(timers::fire)).on(others!(timers::fire)).halves()
            .by(Metric::Cpu).target(Tokio, 2.0).judged_at(&[1_000_000]).scales(),
        row("timer-fire-callback", FIRING, "the same with Timer handles")
            .on(beside_libuv!(fire_timers)).by(Metric::Cpu),
        row("interval", REPEATING, "a tick of one of SIZE intervals of 10-30 ms")
            .on(both!(sets::intervals::<1>)).halves().by(Metric::Cpu),
        row("interval-short", &[1, 100, 1000], "the same with periods of 1-3 ms")
            .on(both!(sets::intervals::<10>)).halves().by(Metric::Cpu),
        row("interval-callback", REPEATING, "a tick of one of SIZE Timer handles that repeat every 10-30 ms")
            .on(beside_libuv!(repeat_timers)).by(Metric::Cpu),
        row("timer-lateness", &[1], "how late a sleep of 0.3-3 ms ends")
            .on(both!(timers::lateness)).on(others!(timers::lateness))
            .by(Metric::P50).target(Tokio, 40.0).stretch(2),
    ]
}

#[rustfmt::skip]
fn pool() -> Vec<Row> {
    vec![
        row("blocking", &[1], "an empty spawn_blocking, one at a time")
            .on(both!(pool::bursts)).with(Bare, bare::hand_off)
            .target(Tokio, 25.0).stretch(5),
        row("blocking-burst", &[100, 1000, 10_000], "an empty spawn_blocking, in bursts of SIZE")
            .on(both!(pool::bursts)).halves()
            .target(Tokio, 20.0).judged_at(&[1000]),
        row("blocking-callback", WIDTHS, "an empty queue_work, in bursts of SIZE")
            .on(beside_libuv!(queue_work)),
        row("blocking-sparse", &[1], "an empty spawn_blocking, after a pause of 1 ms")
            .on(both!(pool::sparse)).by(Metric::P50).stretch(2),
        row("blocking-sleepers", &[200], "one of SIZE jobs that sleep 10 ms, on a cold pool")
            .on(both!(pool::sleepers)).halves()
            .target(Tokio, 0.9),
    ]
}
