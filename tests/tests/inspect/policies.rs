use std::future::pending;
use std::time::Duration;

use uvrt::{Builder, RunMode, task, time};
use uvrt_tests::support::{Child, Order};

use crate::millis;

#[uvrt::test]
#[should_panic(expected = "panicked with message \"lost\", and nobody joined it")]
async fn a_detached_panic_fails_the_test_without_waiting_for_it() {
    uvrt::spawn(async { panic!("lost") });
    pending::<()>().await;
}

#[uvrt::test]
#[should_panic(expected = "nobody joined it")]
async fn a_panic_whose_handle_is_kept_but_never_awaited_fails_the_test() {
    let _kept = uvrt::spawn(async { panic!("lost") });
    task::yield_now().await;
}

#[uvrt::test]
#[should_panic(expected = "nobody joined it")]
async fn a_pool_job_that_panics_during_teardown_fails_the_test() {
    task::spawn_blocking(|| {
        std::thread::sleep(millis(20));
        panic!("lost")
    });
}

#[uvrt::test]
async fn a_joined_panic_does_not() {
    assert!(uvrt::spawn(async { panic!("expected") }).await.unwrap_err().is_panic());
}

#[uvrt::test(fail_on_unjoined_panic = false)]
async fn a_test_can_allow_unjoined_panics() {
    let task = uvrt::spawn(async { panic!("allowed") }).abort_handle();
    task::yield_now().await;
    assert!(task.is_finished());
}

#[test]
#[should_panic(expected = "nobody joined it")]
fn a_program_can_ask_for_the_same_policy() {
    let event_loop = Builder::new().fail_on_unjoined_panic(true).build().unwrap();
    event_loop.spawn(async { panic!("lost") });
    event_loop.spawn(pending::<()>());
    event_loop.run(RunMode::Default);
}

#[uvrt::test(progress_timeout = "200ms")]
#[should_panic(expected = "\"the culprit\" from tests/tests/inspect/policies.rs")]
async fn a_hang_fails_with_the_dump() {
    task::Builder::new().name("the culprit").spawn(pending::<()>()).unwrap().await.unwrap();
}

#[uvrt::test(progress_timeout = "200ms")]
#[should_panic(expected = "* pool job")]
async fn a_job_that_holds_up_teardown_fails_with_the_dump() {
    task::spawn_blocking(|| std::thread::sleep(Duration::from_secs(20)));
}

#[test]
fn a_test_that_keeps_going_may_outlast_the_limit() {
    let passes_with_steps_of = |step| {
        let steps = async move {
            let start = std::time::Instant::now();
            while start.elapsed() < millis(1200) {
                time::sleep(step).await;
            }
        };
        let builder = Builder::new().progress_timeout(Some(millis(1000)));
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| builder.block_on(steps))).is_ok()
    };
    assert_eq!([millis(10), millis(30_000)].map(passes_with_steps_of), [true, false]);
}

#[test]
fn a_thread_that_is_stuck_in_a_poll_is_named_and_ends_the_process() {
    let outcome = Child::new().output(|| {
        let stuck = async { std::thread::sleep(Duration::from_secs(50)) };
        Builder::new().progress_timeout(Some(millis(100))).block_on(stuck);
    });
    assert_eq!(outcome.status.code(), Some(101));
    assert!(
        outcome.stderr.contains("no progress: task") && outcome.stderr.contains("\"main\""),
        "{outcome:?}"
    );
}

#[test]
fn an_hour_of_timers_runs_in_the_same_order_every_time() {
    let run = || {
        let order = Order::new();
        Builder::new().start_paused(true).wait_for_tasks(true).block_on(async {
            for period in [1, 2, 3, 5, 60] {
                let order = order.clone();
                uvrt::spawn(async move {
                    for _ in 0..3600 / period {
                        time::sleep(Duration::from_secs(period)).await;
                        order.push(period);
                    }
                });
            }
        });
        order.take()
    };
    let first = run();
    assert_eq!(first[..7], ["1", "2", "1", "3", "1", "2", "1"]);
    assert_eq!((first.len(), &first), (7380, &run()));
}
