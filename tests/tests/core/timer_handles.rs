//! libuv's timers, and the timer queue under everything else.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;
use std::thread;
use std::time::Duration;

use uvrt::handle::{Async, Check, Prepare, Stream, Timer};
use uvrt::time::Instant;
use uvrt::{RunMode, node, task};

use crate::{HOUR, Iterations, ms, noting, socket_pair, with_loop, with_paused_loop};

#[test]
fn only_a_repeater_is_active_in_its_callback_and_a_stopped_timer_never_fires() {
    with_paused_loop(|event_loop, order| {
        let timers = Rc::new([(); 3].map(|()| Timer::new(event_loop)));
        for (timer, repeat) in timers.iter().zip([None, Some(ms(1)), None]) {
            let (log, all) = (order.clone(), timers.clone());
            timer.start(ms(1), repeat, move |timer| {
                log.push(timer.is_active());
                timer.stop();
                all[2].stop();
            });
        }
        event_loop.run(RunMode::Default);
        assert_eq!(order.take(), ["false", "true"]);
    });
}

#[test]
fn a_second_start_replaces_the_first_and_takes_a_new_place() {
    with_paused_loop(|event_loop, order| {
        let [a, b] = [(); 2].map(|()| Timer::new(event_loop));
        a.start(ms(1), Some(ms(1)), noting(order, "replaced"));
        b.start(ms(5), None, noting(order, "b"));
        a.start(ms(5), None, noting(order, "a"));
        event_loop.run(RunMode::Default);
        assert_eq!(order.take(), ["b", "a"]);
    });
}

#[test]
fn again_postpones_and_a_new_repeat_applies_one_firing_later() {
    with_paused_loop(|event_loop, _| {
        let timer = Timer::new(event_loop);
        timer.again();
        assert_eq!(timer.due_in(), None);
        timer.start(ms(1), Some(ms(50)), |_| {});
        timer.again();
        timer.set_repeat(Some(ms(7)));
        assert_eq!(timer.due_in(), Some(ms(50)));
        event_loop.run(RunMode::Once);
        assert_eq!(timer.due_in(), Some(ms(7)));
    });
}

#[test]
fn an_overdue_or_restarted_timer_fires_once_in_each_iteration() {
    with_loop(|event_loop, order| {
        let [repeater, restarter] = [(); 2].map(|()| Timer::new(event_loop));
        let note = order.note("restarter");
        repeater.start(Duration::ZERO, Some(Duration::from_nanos(1)), noting(order, "repeater"));
        restarter.start(Duration::ZERO, None, move |timer| {
            note();
            timer.restart(Duration::ZERO);
        });
        for mode in [RunMode::Once, RunMode::NoWait, RunMode::Once] {
            thread::sleep(ms(1));
            event_loop.run(mode);
            assert_eq!(order.take().len(), 2);
        }
    });
}

#[test]
fn a_zero_delay_timer_does_not_starve_a_socket() {
    with_loop(|event_loop, _| {
        let (socket, mut peer) = socket_pair();
        let (stream, timer) = (Stream::new(event_loop, socket), Timer::new(event_loop));
        timer.start(Duration::ZERO, None, |timer| timer.restart(Duration::ZERO));
        stream.read_start(|stream, _| stream.event_loop().stop());
        peer.write_all(b"x").unwrap();
        assert!(event_loop.run(RunMode::Default));
    });
}

#[test]
fn one_once_run_waits_for_a_timer_and_fires_it() {
    with_loop(|event_loop, order| {
        let [cancelled, timer] = [(); 2].map(|()| Timer::new(event_loop));
        for delay in [ms(0), ms(1), ms(12)] {
            let start = std::time::Instant::now();
            cancelled.start(delay - delay / 100, None, |_| unreachable!());
            timer.start(delay, None, noting(order, "fired"));
            cancelled.stop();
            assert!(!event_loop.run(RunMode::Once));
            assert!(start.elapsed() >= delay);
            assert_eq!(order.take(), ["fired"]);
        }
    });
}

#[test]
fn a_due_timer_that_is_restarted_in_check_fires_after_the_next_prepare() {
    with_paused_loop(|event_loop, order| {
        let (prepare, check) = (Prepare::new(event_loop), Check::new(event_loop));
        let timer = Timer::new(event_loop);
        prepare.start(noting(order, "prepare"));
        timer.start(ms(50), None, noting(order, "timer"));
        let mut first = true;
        check.start(move |_| {
            if std::mem::take(&mut first) {
                timer.restart(ms(50));
            }
        });
        event_loop.run(RunMode::Once);
        event_loop.run(RunMode::Once);
        assert_eq!(order.take(), ["prepare", "prepare", "timer"]);
    });
}

#[test]
fn cancelling_the_only_timer_once_it_is_due_lets_the_loop_sleep() {
    with_loop(|event_loop, _| {
        let (check, timer) = (Check::new(event_loop), Timer::new(event_loop));
        timer.start(Duration::ZERO, None, |_| unreachable!());
        check.start(move |_| timer.stop());
        event_loop.run(RunMode::Once);
        let iterations = Iterations::of(event_loop);
        event_loop
            .block_on(async { task::spawn_blocking(|| thread::sleep(ms(30))).await.unwrap() });
        assert_eq!(iterations.get(), 1);
    });
}

#[test]
fn the_time_that_callbacks_take_is_taken_off_the_sleep() {
    with_loop(|event_loop, _| {
        let (_sleeper, timer) = (Async::new(event_loop, |_| {}), Timer::new(event_loop));
        timer.start(HOUR, None, |_| {});
        event_loop.block_on(async {
            let _cached = event_loop.now();
            thread::sleep(ms(5));
            assert!((HOUR / 2..=HOUR - ms(5)).contains(&event_loop.backend_timeout().unwrap()));
        });
    });
}

#[test]
fn huge_delays_do_not_wrap_round() {
    with_paused_loop(|event_loop, order| {
        let [never, once] = [(); 2].map(|()| Timer::new(event_loop));
        never.start(Duration::MAX, None, noting(order, "never"));
        once.start(ms(1), Some(Duration::MAX), noting(order, "once"));
        event_loop.block_on(async { uvrt::time::sleep(HOUR * 24 * 365 * 100).await });
        assert_eq!(order.take(), ["once"]);
    });
}

/// Timers that start and cancel others, beside a plain list of those that should be pending.
#[derive(Default)]
struct Churn {
    seed: Cell<u64>,
    started: Cell<u32>,
    pending: RefCell<Vec<(Instant, node::Timeout)>>,
}

impl Churn {
    fn random(&self, bound: u64) -> u64 {
        self.seed.set(self.seed.get().wrapping_mul(6364136223846793005).wrapping_add(1));
        (self.seed.get() >> 32) % bound
    }

    fn refill(self: &Rc<Self>) {
        while self.started.get() < 5000 && self.pending.borrow().len() < 50 {
            self.started.set(self.started.get() + 1);
            let (delay, this) =
                (Duration::from_nanos(self.random(64) << self.random(52)), self.clone());
            let timeout = node::set_timeout(delay, move || this.fire());
            self.pending.borrow_mut().push((Instant::now() + delay, timeout));
        }
    }

    fn fire(self: &Rc<Self>) {
        let mut pending = self.pending.borrow_mut();
        let first = (0..pending.len()).min_by_key(|&index| pending[index].0).unwrap();
        let (due, expected) = pending.remove(first);
        assert_eq!(Instant::now(), due);
        assert!(!expected.refresh(), "another timer fired in its place");
        let victim = self.random(200) as usize;
        if victim < pending.len() {
            node::clear_timeout(&pending.remove(victim).1);
        }
        drop(pending);
        self.refill();
    }
}

#[test]
fn timers_of_every_size_fire_exactly_in_order_of_deadline_and_start() {
    with_paused_loop(|event_loop, _| {
        let churn = Rc::new(Churn::default());
        event_loop.block_on(async { churn.refill() });
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!((churn.started.get(), churn.pending.borrow().len()), (5000, 0));
    });
}
