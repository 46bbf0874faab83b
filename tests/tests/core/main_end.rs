//! What still happens after the main future has returned.

use std::panic::catch_unwind;

use uvrt::time::sleep;
use uvrt::{Builder, node};
use uvrt_tests::support::{Drops, Order, watchdog};

use crate::{HOUR, hold, ms};

/// What is noted by `main`, run as a program with the clock paused.
fn program(settings: Builder, main: impl FnOnce(Order) + Send + 'static) -> Vec<String> {
    watchdog(|| {
        let order = Order::new();
        settings.start_paused(true).block_on(async { main(order.clone()) });
        order.take()
    })
}

async fn note_after(delay: u64, note: impl Fn()) {
    sleep(ms(delay)).await;
    note();
}

#[test]
fn callbacks_are_waited_for_and_leftover_tasks_run_only_meanwhile() {
    let noted = program(Builder::new(), |order| {
        node::set_timeout(ms(10), order.note("timeout"));
        uvrt::spawn(note_after(20, order.note("too late")));
        uvrt::spawn(async move {
            note_after(5, order.note("meanwhile")).await;
            uvrt::spawn(note_after(20, order.note("a leftover's child")));
        });
    });
    assert_eq!(noted, ["meanwhile", "timeout"]);
}

#[test]
fn a_task_that_a_later_callback_spawns_counts_and_so_do_its_children() {
    let noted = program(Builder::new(), |order| {
        let parent = async move {
            sleep(ms(1)).await;
            uvrt::spawn(note_after(5, order.note("child")));
        };
        node::set_immediate(|| drop(uvrt::spawn(parent)));
    });
    assert_eq!(noted, ["child"]);
}

#[test]
fn wait_for_tasks_keeps_all_but_background_tasks_counting() {
    let noted = program(Builder::new().wait_for_tasks(true), |order| {
        uvrt::spawn(note_after(10, order.note("task")));
        uvrt::spawn(note_after(20, order.note("background"))).set_ref(false);
    });
    assert_eq!(noted, ["task"]);
}

#[test]
fn after_an_error_or_a_panic_no_callback_is_waited_for_but_all_is_dropped() {
    #[uvrt::main]
    async fn entry(drops: Drops, end: fn() -> Result<(), ()>) -> Result<(), ()> {
        uvrt::spawn(hold(drops.guard()));
        let guard = drops.guard();
        node::set_timeout(HOUR, || drop(guard));
        sleep(ms(1)).await;
        end()
    }
    watchdog(|| {
        let drops = Drops::new();
        assert_eq!(entry(drops.clone(), || Err(())), Err(()));
        assert_eq!(drops.count(), 2);
        assert!(catch_unwind(|| entry(drops.clone(), || panic!("boom"))).is_err());
        assert_eq!(drops.count(), 4);
    });
}

#[test]
fn a_second_program_on_the_thread_starts_afresh() {
    watchdog(|| {
        let leftover =
            Builder::new().start_paused(true).block_on(async { [uvrt::spawn(hold(()))] });
        uvrt::block_on(async {
            let [leftover] = leftover;
            assert!(leftover.await.unwrap_err().is_cancelled());
            let start = std::time::Instant::now();
            sleep(ms(2)).await;
            assert!(start.elapsed() >= ms(2));
        });
    });
}

#[test]
fn a_task_from_a_remote_holds_up_the_exit_only_if_a_local_one_would() {
    let seen = watchdog(|| {
        let (order, forever) = (Order::new(), || hold(()));
        let done = order.note("a callback's task");
        uvrt::block_on(async {
            let remote = uvrt::Remote::current();
            remote.spawn(forever());
            std::thread::scope(|scope| drop(scope.spawn(|| remote.spawn(forever()))));
            uvrt::spawn(async move { drop(uvrt::Remote::current().spawn(forever())) });
            node::set_immediate(move || {
                remote.spawn(async move {
                    sleep(ms(5)).await;
                    done();
                });
            });
        });
        order.take()
    });
    assert_eq!(seen, ["a callback's task"]);
}
