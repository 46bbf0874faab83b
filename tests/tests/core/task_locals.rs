//! Values that belong to a future.

use uvrt::prelude::*;
use uvrt::task;

use crate::{hold, on_drop, run};

uvrt::task_local! {
    static NUMBER: u32;
}

#[test]
fn each_task_keeps_its_own_value_and_children_inherit_none() {
    run(async |_| {
        let read = async || {
            task::yield_now().await;
            assert!(uvrt::spawn(async { NUMBER.try_get() }).await.unwrap().is_err());
            NUMBER.get()
        };
        let tasks = [1, 2].map(|number| uvrt::spawn(NUMBER.scope(number, read())));
        for (task, number) in tasks.into_iter().zip(1..) {
            assert_eq!(task.await.unwrap(), number);
            assert!(NUMBER.try_get().is_err());
        }
    });
}

#[test]
fn an_inner_scope_gives_the_outer_value_back_even_after_a_panic() {
    run(async |_| {
        let nested = async {
            assert_eq!(NUMBER.sync_scope(2, || NUMBER.get()), 2);
            let inner = std::panic::AssertUnwindSafe(NUMBER.scope(3, async { panic!("boom") }));
            assert!(inner.catch_unwind().await.is_err());
            NUMBER.get()
        };
        assert_eq!(NUMBER.scope(1, nested).await, 1);
    });
}

#[test]
fn the_value_is_set_while_the_future_is_dropped() {
    run(async |order| {
        let log = order.clone();
        drop(NUMBER.scope(5, hold(on_drop(move || log.push(NUMBER.get())))));
        assert_eq!(order.take(), ["5"]);
    });
}
