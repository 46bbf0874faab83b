//! The order of the phases, and of the handles within each.

use std::cell::RefCell;
use std::io::Write;
use std::rc::Rc;
use std::time::Duration;

use uvrt::handle::{Async, Check, Idle, Poll, Prepare, Stream, Timer, queue_work};
use uvrt::io::{self, Interest};
use uvrt::{Loop, Phase, RunMode, node};
use uvrt_tests::support::{Order, tcp_pair};

use crate::{HOUR, ms, noting, noting_phase, with_loop};

/// Has `callback` run once, in `phase`. The result keeps the handle open.
pub fn once_in(
    event_loop: &Loop,
    phase: Phase,
    callback: impl Fn() + 'static,
) -> Box<dyn std::any::Any> {
    macro_rules! hook {
        ($kind:ident) => {{
            let handle = $kind::new(event_loop);
            handle.start(move |handle| {
                handle.stop();
                callback();
            });
            Box::new(handle)
        }};
    }
    match phase {
        Phase::Pending => {
            let stream = Stream::from_halves(event_loop, io::empty(), io::sink());
            stream.write("x", move |_, _| callback()).unwrap();
            Box::new(stream)
        }
        Phase::Idle => hook!(Idle),
        Phase::Prepare => hook!(Prepare),
        Phase::Poll => {
            let wakeup = Async::new(event_loop, move |wakeup| {
                wakeup.set_ref(false);
                callback();
            });
            wakeup.send();
            Box::new(wakeup)
        }
        Phase::Check => hook!(Check),
        Phase::Close => {
            Timer::new(event_loop).close(callback);
            Box::new(())
        }
        Phase::Timers => {
            let timer = Timer::new(event_loop);
            timer.start(Duration::ZERO, None, move |_| callback());
            Box::new(timer)
        }
    }
}

#[test]
fn an_iteration_runs_the_seven_phases_in_order_and_never_inside_the_call() {
    with_loop(|event_loop, order| {
        let start = || Phase::ALL.map(|phase| once_in(event_loop, phase, noting_phase(order)));
        let mut names = Phase::ALL.map(Phase::name);
        let _handles = start();
        assert!(order.take().is_empty());
        assert!(!event_loop.run(RunMode::Once));
        assert_eq!(order.take(), names);

        let _handles = start();
        event_loop.run(RunMode::Default);
        names.rotate_right(1);
        assert_eq!(order.take(), names, "the default mode begins with the timers");
        assert_eq!(Phase::current(), None);
    });
}

#[test]
fn work_that_is_queued_in_any_phase_is_not_slept_on() {
    fn stop() {
        Loop::current().stop();
    }
    let starts: [fn(); 7] = [
        || drop(node::set_timeout(ms(1), stop)),
        || drop(node::set_immediate(stop)),
        || drop(uvrt::spawn(async { stop() })),
        || drop(queue_work(&Loop::current(), || (), |_| stop())),
        || drop(uvrt::spawn(crate::hold(once_in(&Loop::current(), Phase::Idle, stop)))),
        || drop(uvrt::spawn(crate::hold(once_in(&Loop::current(), Phase::Pending, stop)))),
        || Timer::new(&Loop::current()).close(stop),
    ];
    for (phase, start) in
        Phase::ALL.into_iter().flat_map(|phase| starts.map(|start| (phase, start)))
    {
        with_loop(move |event_loop, _| {
            let _sleeper = Async::new(event_loop, |_| {});
            let _handle = once_in(event_loop, phase, start);
            // Only a check handle lets the poll before it block.
            let _poke = (phase == Phase::Check).then(|| once_in(event_loop, Phase::Poll, || {}));
            assert!(event_loop.run(RunMode::Default));
        });
    }
}

#[test]
fn the_last_started_runs_first_and_a_sibling_that_it_closes_is_skipped() {
    with_loop(|event_loop, order| {
        let [first, second, third, late] = [(); 4].map(|()| Rc::new(Prepare::new(event_loop)));
        first.start(noting(order, "first"));
        second.start(noting(order, "second"));
        let log = order.clone();
        third.start(move |_| {
            log.push("third");
            second.close(|| {});
            late.start(noting(&log, "late"));
        });
        first.start(noting(order, "a second start keeps the old callback"));
        event_loop.run(RunMode::NoWait);
        assert_eq!(order.take(), ["third", "first"]);
        event_loop.run(RunMode::NoWait);
        assert_eq!(order.take(), ["late", "third", "first"]);
    });
}

#[test]
fn a_handle_that_restarts_itself_runs_once_in_each_iteration() {
    fn restart(check: &Check, order: Order) {
        check.stop();
        check.start(move |check| {
            order.push("check");
            restart(check, order.clone());
        });
    }
    with_loop(|event_loop, order| {
        let check = Check::new(event_loop);
        restart(&check, order.clone());
        for _ in 0..3 {
            event_loop.run(RunMode::NoWait);
            assert_eq!(order.take(), ["check"]);
        }
    });
}

#[test]
fn a_busy_idle_handle_does_not_hold_back_timers() {
    with_loop(|event_loop, order| {
        let (idle, timer) = (Idle::new(event_loop), Timer::new(event_loop));
        idle.start(noting(order, "idle"));
        timer.start(ms(2), None, move |_| idle.stop());
        assert!(!event_loop.run(RunMode::Default));
    });
}

#[test]
fn closes_are_reported_in_reverse_and_one_made_meanwhile_waits() {
    with_loop(|event_loop, order| {
        let [first, second, third] = [(); 3].map(|()| Timer::new(event_loop));
        first.close(order.note("first"));
        let log = order.clone();
        second.close(move || {
            log.push("second");
            third.close(log.note("third"));
        });
        assert!(event_loop.run(RunMode::Once));
        assert_eq!(order.take(), ["second", "first"]);
        assert!(!event_loop.run(RunMode::Once));
        assert_eq!(order.take(), ["third"]);
    });
}

#[test]
fn the_flags_follow_start_stop_and_close_at_once() {
    with_loop(|event_loop, _| {
        let timer = Timer::new(event_loop);
        let flags = || (timer.is_active(), timer.is_closing());
        assert_eq!(flags(), (false, false));
        timer.start(HOUR, None, |_| {});
        assert_eq!(flags(), (true, false));
        timer.stop();
        assert_eq!(flags(), (false, false));
        timer.restart(HOUR);
        timer.close(|| {});
        assert_eq!(flags(), (false, true));
    });
}

#[test]
fn a_callback_may_drop_its_own_handle() {
    with_loop(|event_loop, order| {
        let slot = Rc::new(RefCell::new(None));
        let (idle, own, note) = (Idle::new(event_loop), slot.clone(), order.note("survived"));
        idle.start(move |idle| {
            own.take();
            assert!(idle.is_closing());
            note();
        });
        slot.replace(Some(idle));
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["survived"]);
    });
}

#[test]
fn sends_merge_and_one_made_in_the_callback_gives_another_call() {
    with_loop(|event_loop, order| {
        let (note, mut again) = (order.note("async"), true);
        let wakeup = Async::new(event_loop, move |wakeup| {
            note();
            if std::mem::take(&mut again) {
                wakeup.send();
            }
        });
        (0..3).for_each(|_| wakeup.send());
        let calls = [(); 3].map(|()| (event_loop.run(RunMode::NoWait), order.take().len()).1);
        assert_eq!(calls, [1, 1, 0]);
        wakeup.send();
        wakeup.close(|| {});
        event_loop.run(RunMode::Default);
        assert!(order.take().is_empty());
    });
}

#[test]
fn a_poll_handle_is_level_triggered_and_a_stopped_sibling_gets_no_event() {
    with_loop(|event_loop, order| {
        let pairs = [tcp_pair(), tcp_pair()];
        let polls = Rc::new(pairs.each_ref().map(|(near, far)| {
            (&*far).write_all(b"x").unwrap();
            near.peek(&mut [0]).unwrap();
            Poll::new(event_loop, near.try_clone().unwrap()).unwrap()
        }));
        for own in 0..2 {
            let (both, note) = (polls.clone(), noting_phase(order));
            let started = polls[own].start(Interest::READABLE, move |_, ready| {
                assert!(ready.unwrap().is_readable());
                both[1 - own].stop();
                note();
            });
            started.unwrap();
        }
        for _ in 0..3 {
            event_loop.run(RunMode::Once);
            assert_eq!(order.take(), ["poll"]);
        }
    });
}
