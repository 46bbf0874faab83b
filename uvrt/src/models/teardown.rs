//! A loop is dropped while another thread wakes, cancels or feeds it.

use std::future::{pending, poll_fn};
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Poll, Waker};

use loom::thread::{ThreadId, current};

use super::{check, sleepy_loop};
use crate::RunMode;
use crate::handle::Async;
use crate::sys::sync::atomic::AtomicU8;
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::sync::thread;
use crate::task::AbortHandle;

/// Notes the thread of each clone's drop. Its lock is std's, so loom learns no order from it.
#[derive(Clone, Default)]
struct Witness(Arc<Mutex<Vec<ThreadId>>>);

impl Witness {
    fn drops(&self) -> Vec<ThreadId> {
        self.0.lock().unwrap().clone()
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.0.lock().unwrap().push(current().id());
    }
}

/// Parks a detached task, and lets another thread `meddle` with it while its loop is dropped.
fn parked_task_is_dropped_at_home(meddle: fn(Waker, AbortHandle)) {
    let (event_loop, witness) = (sleepy_loop(), Witness::default());
    let (held, (give, take)) = (witness.clone(), mpsc::channel());
    let task = event_loop.spawn(poll_fn(move |cx| {
        let _held = &held;
        give.send(cx.waker().clone()).unwrap();
        Poll::<()>::Pending
    }));
    event_loop.run(RunMode::NoWait);
    let (waker, abort) = (take.try_recv().unwrap(), task.abort_handle());
    drop(task);
    // loom reorders only steps that it sees conflict, and it cannot see the task's state.
    let [ours, theirs] = [&Arc::new(AtomicU8::new(0)); 2].map(Arc::clone);
    let meddler = thread::spawn(move || {
        theirs.fetch_add(1, Relaxed);
        meddle(waker, abort);
    });
    ours.fetch_add(1, Relaxed);
    drop(event_loop);
    assert_eq!(witness.drops(), [current().id()]);
    meddler.join().unwrap();
}

#[test]
fn a_task_woken_during_teardown_is_dropped_at_home() {
    check(5, || parked_task_is_dropped_at_home(|waker, _| waker.wake()));
}

#[test]
fn a_task_aborted_during_teardown_is_dropped_at_home() {
    check(5, || parked_task_is_dropped_at_home(|_, task| task.abort()));
}

#[test]
fn a_task_whose_last_waker_goes_during_teardown_is_dropped_at_home() {
    check(5, || {
        parked_task_is_dropped_at_home(|waker, task| {
            drop((waker, task));
        });
    });
}

#[test]
fn a_task_spawned_during_teardown_is_cancelled() {
    check(5, || {
        let (event_loop, witness) = (sleepy_loop(), Witness::default());
        let (remote, held) = (event_loop.remote(), witness.clone());
        let spawner = thread::spawn(move || {
            remote.spawn(async move {
                let _held = held;
                pending::<()>().await;
            })
        });
        drop(event_loop);
        assert!(spawner.join().unwrap().is_finished());
        assert_eq!(witness.drops().len(), 1);
    });
}

#[test]
fn a_signal_during_teardown_runs_no_callback() {
    check(5, || {
        let (event_loop, witness) = (sleepy_loop(), Witness::default());
        let held = witness.clone();
        let wakeup = Async::new(&event_loop, move |_| held.0.lock().unwrap().push(current().id()));
        let sender = wakeup.sender();
        let signaller = thread::spawn(move || sender.send());
        drop(event_loop);
        signaller.join().unwrap();
        assert_eq!(witness.drops(), [current().id()], "one drop, and no call");
    });
}

#[test]
fn teardown_waits_for_a_job_and_wakes_when_it_ends() {
    check(3, || {
        let (event_loop, witness) = (sleepy_loop(), Witness::default());
        let held = witness.clone();
        let job = event_loop.spawn_blocking(move || drop(held));
        drop(event_loop);
        assert_eq!(witness.drops().len(), 1);
        assert!(job.is_finished());
    });
}
