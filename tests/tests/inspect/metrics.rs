use std::thread;
use std::time::{Duration, Instant};

use uvrt::handle::{self, Prepare, Timer};
use uvrt::inspect::{Inspector, Metrics};
use uvrt::{Loop, Phase, RunMode, node, task, time};
use uvrt_tests::support::{Child, Order};

use crate::millis;

fn measured() -> (Loop, Metrics) {
    let event_loop = Loop::new().unwrap();
    let metrics = Inspector::new(event_loop.remote()).metrics();
    (event_loop, metrics)
}

#[test]
fn chained_requests_complete_in_consecutive_iterations() {
    fn chain(event_loop: Loop, metrics: Metrics, order: Order, left: u32) {
        handle::queue_work(
            &event_loop.clone(),
            || (),
            move |_| {
                order.push(metrics.snapshot().iterations);
                if left > 1 {
                    chain(event_loop, metrics, order, left - 1);
                }
            },
        );
    }
    let ((event_loop, metrics), order) = (measured(), Order::new());
    let (prepare, seen, counted) = (Prepare::new(&event_loop), order.clone(), metrics.clone());
    prepare.start(move |prepare| {
        seen.push(counted.snapshot().iterations);
        prepare.stop();
    });
    chain(event_loop.clone(), metrics.clone(), order.clone(), 3);
    event_loop.run(RunMode::Default);
    assert_eq!(order.take(), ["0", "1", "2", "3"]);
    assert_eq!((metrics.snapshot().events, metrics.snapshot().callbacks), (3, 4));
}

#[test]
fn idle_time_covers_sleep_and_active_time_goes_to_its_phase() {
    let start = Instant::now();
    let (event_loop, metrics) = measured();
    event_loop.block_on(async {
        time::sleep(millis(60)).await;
        thread::sleep(millis(30));
        node::immediate().await;
        thread::sleep(millis(20));
        node::immediate().await;
    });
    let totals = metrics.snapshot();
    assert!(totals.idle >= millis(30) && totals.active >= millis(50), "{totals:?}");
    assert!(totals.idle + totals.active <= start.elapsed());
    assert!(
        totals.time_in(Phase::Timers) >= millis(30) && totals.time_in(Phase::Check) >= millis(20)
    );
    assert_eq!([totals.time_in(Phase::Idle), totals.time_in(Phase::Close)], [Duration::ZERO; 2]);
    assert_eq!(totals.utilization(), totals.active.div_duration_f64(totals.active + totals.idle));
    assert_eq!((totals.iterations, totals.delay.count(), totals.polls), (3, 3, 4));
    assert!(totals.delay.max() >= millis(30) && totals.delay.quantile(0.5) >= millis(20));
    assert_eq!(totals.delay.quantile(1.0), totals.delay.max());
}

#[test]
fn a_lone_zero_timer_takes_one_iteration_and_never_waits() {
    let (event_loop, metrics) = measured();
    let (timer, inside, order) = (Timer::new(&event_loop), metrics.clone(), Order::new());
    let idle = order.clone();
    timer.start(Duration::ZERO, None, move |_| idle.push(inside.snapshot().idle.as_nanos()));
    let (check, inside, idle) = (handle::Check::new(&event_loop), metrics.clone(), order.clone());
    check.start(move |_| idle.push(inside.snapshot().idle.as_nanos()));
    check.set_ref(false);
    event_loop.run(RunMode::Default);
    let idle = order.take();
    assert_eq!((metrics.snapshot().iterations, &idle[0]), (1, &idle[1]));
}

#[test]
fn another_thread_sees_a_blocked_loop_as_fully_used() {
    let (event_loop, metrics) = measured();
    let watch = move || {
        let before = metrics.snapshot();
        thread::sleep(millis(10));
        metrics.snapshot().utilization_since(&before)
    };
    assert_eq!(event_loop.block_on(async { thread::spawn(watch).join().unwrap() }), 1.0);
}

#[test]
fn tasks_and_the_pool_are_counted() {
    Child::new().env("UV_THREADPOOL_SIZE", "1").run(|| {
        let (event_loop, metrics) = measured();
        let (started, has_started) = std::sync::mpsc::channel();
        let (release, released) = std::sync::mpsc::channel::<()>();
        event_loop.block_on(async {
            uvrt::spawn(async {}).await.unwrap();
            task::spawn_blocking(move || (started.send(()), released.recv()));
            task::spawn_blocking(|| ());
            has_started.recv().unwrap();
        });
        let totals = metrics.snapshot();
        drop(release);
        assert_eq!((totals.tasks_spawned, totals.tasks_alive), (4, 2));
        assert_eq!((totals.pool_threads, totals.pool_busy, totals.pool_queued), (1, 1, 1));
    });
}
