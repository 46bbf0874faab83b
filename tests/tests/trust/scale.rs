//! A million of each thing fit in memory, and all of them finish.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use uvrt::time::{Instant, sleep_until};
use uvrt::{Builder, Loop, RunMode, node};
use uvrt_tests::support::{Child, TIME_LIMIT};

use crate::HEAP;

const MILLION: u64 = 1_000_000;

/// `start` makes one thing, which must add its number to the sum when it finishes.
fn a_million(most_bytes_each: usize, start: fn(u64, Rc<Cell<u64>>)) {
    Child::new().limit(3 * TIME_LIMIT).run(|| {
        let (sum, before) = (Rc::new(Cell::new(0)), HEAP.used());
        let peak = HEAP.peak_during(|| {
            let event_loop = Builder::new().start_paused(true).build().unwrap();
            event_loop.block_on(async { (1..=MILLION).for_each(|each| start(each, sum.clone())) });
            event_loop.run(RunMode::Default);
        });
        assert_eq!(sum.get(), MILLION * (MILLION + 1) / 2);
        assert!(peak / MILLION as usize <= most_bytes_each, "{peak} bytes at the peak");
        assert!(HEAP.used() < before + (64 << 10), "{} bytes are left", HEAP.used() - before);
    });
}

/// Spread over a quarter of an hour, and in no order.
fn delay(number: u64) -> Duration {
    Duration::from_millis(number * 7919 % MILLION)
}

#[test]
fn a_million_sleeping_tasks_fit_and_finish() {
    a_million(512, |number, sum| {
        let deadline = Instant::now() + delay(number);
        Loop::current().spawn(async move {
            sleep_until(deadline).await;
            assert_eq!(Instant::now(), deadline);
            sum.set(sum.get() + number);
        });
    });
}

#[test]
fn a_million_timers_fit_and_fire() {
    a_million(512, |number, sum| {
        node::set_timeout(delay(number), move || sum.set(sum.get() + number));
    });
}
