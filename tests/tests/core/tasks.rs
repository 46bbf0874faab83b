//! Spawning, joining and aborting.

use std::cell::Cell;
use std::future::{pending, poll_fn};
use std::rc::Rc;
use std::task::Poll;

use uvrt::task::{self, AbortHandle};
use uvrt::time;
use uvrt_tests::support::Drops;

use crate::{hold, ms, run, run_paused};

#[test]
fn dropping_the_handle_detaches_and_the_output_is_dropped_once() {
    run_paused(async |_| {
        let drops = Drops::new();
        let output = Rc::new(drops.guard());
        drop(uvrt::spawn(async {
            time::sleep(ms(1)).await;
            output
        }));
        task::yield_now().await;
        assert_eq!(drops.count(), 0);
        time::sleep(ms(2)).await;
        assert_eq!(drops.count(), 1);
    });
}

#[test]
fn abort_drops_the_future_whether_or_not_it_was_polled() {
    run(async |order| {
        let drops = Drops::new();
        let parked = uvrt::spawn(hold(drops.guard()));
        task::yield_now().await;
        let (guard, note) = (drops.guard(), order.note("polled"));
        let fresh = uvrt::spawn(async move {
            note();
            hold(guard).await
        });
        parked.abort();
        fresh.abort_handle().abort();
        assert_eq!(drops.count(), 0, "not inside the call");
        for task in [parked, fresh] {
            let (id, error) = (task.id(), task.await.unwrap_err());
            assert_eq!((error.is_cancelled(), error.is_panic(), error.id()), (true, false, id));
        }
        assert_eq!((drops.count(), order.take().len()), (2, 0));
    });
}

#[test]
fn abort_after_the_end_keeps_the_output() {
    run(async |_| {
        let task = uvrt::spawn(async { 7 });
        task::yield_now().await;
        assert!(task.is_finished());
        task.abort();
        assert_eq!(task.await.unwrap(), 7);
    });
}

#[test]
fn a_task_can_abort_itself() {
    run(async |_| {
        let slot = Rc::new(Cell::new(None::<AbortHandle>));
        let own = slot.clone();
        let task = uvrt::spawn(async move {
            own.take().unwrap().abort();
            pending::<()>().await
        });
        slot.set(Some(task.abort_handle()));
        assert!(task.await.unwrap_err().is_cancelled());
    });
}

#[test]
fn many_wakes_cause_one_poll_and_none_after_the_end() {
    run(async |order| {
        let (note, mut first) = (order.note("poll"), true);
        let task = uvrt::spawn(poll_fn(move |cx| {
            note();
            (0..5).for_each(|_| cx.waker().wake_by_ref());
            if std::mem::take(&mut first) { Poll::Pending } else { Poll::Ready(cx.waker().clone()) }
        }));
        task.await.unwrap().wake();
        task::yield_now().await;
        assert_eq!(order.take().len(), 2);
    });
}

#[test]
fn tasks_and_jobs_know_their_ids_and_callbacks_have_none() {
    run(async |order| {
        let log = order.clone();
        uvrt::node::next_tick(move || log.push(task::try_id().is_none()));
        let named = task::Builder::new().name("named").spawn(async { task::id() }).unwrap();
        for task in [uvrt::spawn(async { task::id() }), task::spawn_blocking(task::id), named] {
            assert_ne!(task.id(), task::id());
            assert_eq!(task.id(), task.await.unwrap());
        }
        assert_eq!(order.take(), ["true"]);
    });
}
