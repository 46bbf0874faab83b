//! Sleeps, timeouts, intervals and the paused clock.

use std::cell::RefCell;
use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::thread;

use futures_lite::future::poll_once;
use uvrt::task::{self, JoinSet};
use uvrt::time::MissedTickBehavior::{Burst, Delay, Skip};
use uvrt::time::{self, Duration, Instant, interval, sleep, sleep_until, timeout};
use uvrt::{Loop, node};

use crate::{HOUR, Iterations, ms, run, run_paused};

#[test]
fn a_sleep_never_ends_early() {
    run(async |_| {
        let sleeper = async |offset: u64| {
            for _ in 0..20 {
                let (start, delay) =
                    (std::time::Instant::now(), Duration::from_micros(500 + offset * 7));
                sleep(delay).await;
                assert!(start.elapsed() >= delay);
            }
        };
        (0..100).map(sleeper).collect::<JoinSet<_>>().join_all().await;
    });
}

#[test]
fn a_sleep_is_pending_in_its_first_poll_even_if_it_is_overdue() {
    run(async |_| {
        for mut nap in [sleep(Duration::ZERO), sleep_until(Instant::now() - ms(1000))] {
            assert!(nap.is_elapsed());
            assert!(poll_once(&mut nap).await.is_none());
            (&mut nap).await;
            assert!(poll_once(&mut nap).await.is_some());
        }
    });
}

#[test]
fn huge_durations_neither_overflow_nor_wake_the_loop() {
    run(async |_| {
        let mut never = JoinSet::new();
        never.spawn(sleep(Duration::MAX));
        never.spawn(async { timeout(Duration::MAX, pending()).await.unwrap() });
        never.spawn(async {
            let mut nap = pin!(sleep(ms(0)));
            nap.as_mut().reset(Instant::now() + Duration::MAX);
            nap.await
        });
        for behavior in [Burst, Delay, Skip] {
            let mut ticks = time::interval_at(Instant::now() - ms(50), Duration::MAX);
            ticks.set_missed_tick_behavior(behavior);
            ticks.tick().await;
            never.spawn(async move { _ = ticks.tick().await });
        }
        let iterations = Iterations::of(&Loop::current());
        assert!(timeout(ms(10), never.join_next()).await.is_err());
        assert_eq!(iterations.get(), 1);
    });
}

#[test]
fn a_ready_future_beats_its_timeout() {
    run_paused(async |_| {
        let start = Instant::now();
        assert_eq!(timeout(Duration::ZERO, async { 1 }).await, Ok(1));
        assert_eq!(timeout(ms(5), sleep(ms(5))).await, Ok(()));
        let error = time::timeout_at(start + ms(9), pending::<()>()).await.unwrap_err();
        assert_eq!(std::io::Error::from(error).kind(), std::io::ErrorKind::TimedOut);
        assert_eq!(start.elapsed(), ms(9));
    });
}

#[test]
fn a_reset_reaches_the_task_that_is_waiting() {
    run_paused(async |_| {
        let nap = Rc::new(RefCell::new(sleep(ms(10))));
        for (first, second) in [(ms(10), ms(50)), (HOUR, ms(5))] {
            let (start, shared) = (Instant::now(), nap.clone());
            let reset = |delay| Pin::new(&mut *nap.borrow_mut()).reset(start + delay);
            reset(first);
            let waiter =
                node::spawn(poll_fn(move |cx| Pin::new(&mut *shared.borrow_mut()).poll(cx)));
            reset(second);
            waiter.await.unwrap();
            assert_eq!((start.elapsed(), nap.borrow().deadline()), (second, start + second));
        }
    });
}

#[test]
fn a_sleep_wakes_the_task_that_polled_it_last() {
    run_paused(async |_| {
        let (start, mut nap) = (Instant::now(), sleep(ms(10)));
        poll_once(&mut nap).await;
        uvrt::spawn(nap).await.unwrap();
        assert_eq!(start.elapsed(), ms(10));
    });
}

#[test]
fn missed_ticks_are_made_up_delayed_or_skipped() {
    let cases = [(Burst, [35, 35, 35, 40]), (Delay, [35, 45, 55, 65]), (Skip, [35, 40, 50, 60])];
    for (behavior, expected) in cases {
        run_paused(async move |_| {
            let (start, mut ticks) = (Instant::now(), interval(ms(10)));
            ticks.set_missed_tick_behavior(behavior);
            assert_eq!(ticks.tick().await, start);
            sleep(ms(35)).await;
            for time in expected {
                ticks.tick().await;
                assert_eq!(start.elapsed(), ms(time), "{behavior:?}");
            }
        });
    }
}

#[test]
fn overdue_ticks_and_sleeps_complete_without_sleeping_between_them() {
    run(async |_| {
        // A shared wake-up for each would take minutes.
        let (period, overdue) = (ms(10), 50_000);
        let mut ticks = interval(period);
        let sleeps = Vec::from_iter((0..overdue).map(|_| sleep(period * overdue)));
        time::pause();
        sleep(period * overdue).await;
        time::resume();
        let catch_up = async {
            for nap in sleeps {
                nap.await;
                ticks.tick().await;
            }
        };
        timeout(Duration::from_secs(30), catch_up).await.unwrap();
    });
}

#[test]
fn an_interval_can_be_reset_and_loses_no_tick_to_cancellation() {
    run_paused(async |_| {
        let start = Instant::now();
        let mut ticks = time::interval_at(start + ms(10), ms(10));
        assert!(timeout(ms(3), ticks.tick()).await.is_err());
        assert_eq!(ticks.tick().await, start + ms(10));
        sleep(ms(4)).await;
        ticks.reset();
        assert_eq!(ticks.tick().await, start + ms(24));
        ticks.reset_immediately();
        assert_eq!(ticks.tick().await, start + ms(24));
        ticks.reset_after(ms(1));
        assert_eq!([ticks.tick().await, ticks.tick().await], [start + ms(25), start + ms(35)]);
    });
}

#[test]
fn the_paused_clock_stands_still_for_pool_jobs_and_busy_tasks() {
    run_paused(async |_| {
        let start = Instant::now();
        let job = task::spawn_blocking(|| {
            thread::sleep(ms(5));
            Instant::now()
        });
        assert_eq!(timeout(ms(1), job).await.unwrap().unwrap(), start);
        for _ in 0..500 {
            timeout(ms(1), task::spawn_blocking(|| ())).await.unwrap().unwrap();
            timeout(ms(1), task::yield_now()).await.unwrap();
        }
        assert_eq!(Instant::now(), start);
    });
}

#[test]
fn advance_fires_what_is_due_and_resume_goes_on_from_there() {
    run(async |order| {
        time::pause();
        let start = Instant::now();
        node::set_timeout(HOUR, order.note("due"));
        node::set_timeout(HOUR + ms(1), order.note("later"));
        time::advance(HOUR).await;
        assert_eq!((order.take(), start.elapsed()), (vec!["due".to_owned()], HOUR));
        let real = std::time::Instant::now();
        time::resume();
        sleep(ms(2)).await;
        assert_eq!(order.take(), ["later"]);
        assert!(real.elapsed() >= ms(2) && start.elapsed() >= HOUR + ms(2));
    });
}

/// A slow machine only makes fewer iterations, so the bound holds on any.
#[test]
fn dense_timers_share_wake_ups() {
    for (period, gap) in [(ms(4), Duration::from_micros(250)), (ms(20), ms(2))] {
        for by_interval in [false, true] {
            run(async move |_| {
                let ticker = |index| async move {
                    let first = Instant::now() + ms(150) + period * index / 100;
                    let mut ticks = time::interval_at(first, period);
                    ticks.tick().await;
                    for _ in 0..4 {
                        match by_interval {
                            true => _ = ticks.tick().await,
                            false => sleep(period + period * index / 400).await,
                        }
                    }
                };
                let tickers: JoinSet<_> = (0..100).map(ticker).collect();
                sleep(ms(150)).await;
                let (start, iterations) = (Instant::now(), Iterations::of(&Loop::current()));
                tickers.join_all().await;
                let most = start.elapsed().div_duration_f64(gap) as usize + 2;
                assert!(iterations.get() <= most, "{} of {most} at {period:?}", iterations.get());
            });
        }
    }
}
