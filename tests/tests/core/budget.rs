//! Width is free and repetition is budgeted.

use std::cell::Cell;
use std::io::Write;
use std::rc::Rc;
use std::task::{Poll, Waker};
use std::thread;

use futures_lite::future::{self, poll_fn};
use uvrt::prelude::*;
use uvrt::task::coop;
use uvrt::{Builder, Loop, Phase, RunMode, node, time};
use uvrt_tests::support::watchdog;

use crate::{Iterations, ms, run, socket_pair, with_loop};

/// The phases in which a task that keeps waking itself is polled.
fn phases_of_polls(settings: Builder, polls: usize) -> Vec<Option<Phase>> {
    watchdog(move || {
        let event_loop = settings.build().unwrap();
        let task = event_loop.spawn(async move {
            let mut phases = Vec::new();
            for _ in 0..polls {
                phases.push(Phase::current());
                future::yield_now().await;
            }
            phases
        });
        event_loop.block_on(task).unwrap()
    })
}

#[test]
fn repeat_polls_past_the_budget_go_on_in_the_pending_phase() {
    for (settings, budget) in [(Builder::new(), 32), (Builder::new().task_budget(Some(3)), 3)] {
        let phases = phases_of_polls(settings, 100);
        assert!(phases[..=budget].iter().all(Option::is_none));
        assert!(phases[budget + 1..].iter().all(|&phase| phase == Some(Phase::Pending)));
    }
    assert_eq!(phases_of_polls(Builder::new().task_budget(None), 1000), [None; 1000]);
}

#[test]
fn endless_tasks_do_not_starve_a_timer() {
    fn respawn() {
        uvrt::spawn(async { respawn() });
    }
    fn wake_itself() {
        uvrt::spawn(async {
            loop {
                future::yield_now().await
            }
        });
    }
    fn wake_each_other() {
        let other = Rc::new(Cell::new(Waker::noop().clone()));
        for other in [other.clone(), other] {
            uvrt::spawn(poll_fn(move |cx| {
                other.replace(cx.waker().clone()).wake();
                Poll::<()>::Pending
            }));
        }
    }
    fn respawn_through_ticks() {
        uvrt::spawn(async { node::next_tick(respawn_through_ticks) });
    }
    for start in [respawn, wake_itself, wake_each_other, respawn_through_ticks] {
        with_loop(move |event_loop, _| {
            event_loop.block_on(async {
                start();
                time::sleep(ms(5)).await;
            });
            assert!(event_loop.run(RunMode::Once), "the tasks go on, and forbid sleep");
        });
    }
}

#[test]
fn any_number_of_distinct_tasks_and_of_ticks_run_in_one_drain() {
    fn chain(queue: fn(Box<dyn FnOnce()>), ran: Rc<Cell<u32>>, left: u32) {
        if left > 0 {
            ran.set(ran.get() + 1);
            queue(Box::new(move || chain(queue, ran, left - 1)));
        }
    }
    with_loop(|event_loop, _| {
        let ran = Rc::new(Cell::new(0));
        event_loop.block_on(async {
            for ran in std::iter::repeat_n(ran.clone(), 1000) {
                uvrt::spawn(async move { ran.set(ran.get() + 1) });
            }
            chain(node::next_tick, ran.clone(), 1000);
            chain(node::queue_microtask, ran.clone(), 1000);
        });
        assert_eq!(ran.get(), 3000);
    });
}

#[test]
fn ready_reads_yield_after_32_and_resume_in_the_check_phase() {
    let (mut socket, mut peer) = socket_pair();
    peer.write_all(&[0; 100]).unwrap();
    run(async move |_| {
        socket.peek(&mut [0]).await.unwrap();
        time::sleep(ms(0)).await;
        for read in 0..40 {
            socket.read_exact(&mut [0]).await.unwrap();
            assert_eq!(
                Phase::current(),
                Some(if read < 32 { Phase::Timers } else { Phase::Check })
            );
        }
    });
}

#[test]
fn consume_budget_yields_unless_unconstrained() {
    run(async |_| {
        let iterations = Iterations::of(&Loop::current());
        let consume = async || {
            for _ in 0..32 * 4 {
                coop::consume_budget().await
            }
        };
        coop::unconstrained(consume()).await;
        assert_eq!(iterations.get(), 0);
        consume().await;
        assert_eq!((iterations.get(), coop::has_budget_remaining()), (3, false));
    });
}

#[test]
fn a_timeout_expires_round_a_socket_that_is_always_ready() {
    let (mut socket, mut peer) = socket_pair();
    let flood = thread::spawn(move || while peer.write_all(&[0; 4096]).is_ok() {});
    run(async move |_| {
        let other = uvrt::spawn(node::immediate());
        let read_for_ever = async {
            loop {
                socket.read_exact(&mut [0]).await.unwrap()
            }
        };
        assert!(time::timeout(ms(20), read_for_ever).await.is_err());
        node::immediate().await;
        assert!(other.is_finished());
    });
    flood.join().unwrap();
}
