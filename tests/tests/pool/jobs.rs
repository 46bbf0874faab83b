//! Results, cancellation and panics.

use std::sync::mpsc;
use std::thread;

use uvrt::handle::queue_work;
use uvrt::task::{self, JoinSet};
use uvrt::{Loop, Phase};
use uvrt_tests::support::{Child, Drops, Order};

use crate::{occupy_worker, pool_of, run_together};

#[test]
fn each_job_and_its_callback_run_once_in_order_and_in_the_poll_phase() {
    pool_of(1).run(|| {
        let order = Order::new();
        uvrt::block_on(async {
            for number in 0..100 {
                let log = order.clone();
                queue_work(
                    &Loop::current(),
                    move || number,
                    move |result| {
                        assert_eq!(Phase::current(), Some(Phase::Poll));
                        log.push(result.unwrap());
                    },
                );
            }
        });
        assert_eq!(order.take(), Vec::from_iter((0..100).map(|number| number.to_string())));
    });
}

#[test]
fn a_queued_job_can_be_cancelled_and_a_running_one_cannot() {
    pool_of(1).run(|| {
        let (order, drops) = (Order::new(), Drops::new());
        let report = || {
            let log = order.clone();
            move |result: Result<(), task::JoinError>| {
                log.push(result.is_err_and(|error| error.is_cancelled()))
            }
        };
        uvrt::block_on(async {
            let ((release, gate), (start, started)) = (mpsc::channel::<()>(), mpsc::channel());
            let running =
                queue_work(&Loop::current(), move || _ = (start.send(()), gate.recv()), report());
            let queued = queue_work(&Loop::current(), order.note("ran"), report());
            let guard = drops.guard();
            let job = task::spawn_blocking(move || unreachable!("{:p}", &guard));
            started.recv().unwrap();
            assert_eq!([running.cancel(), queued.cancel(), queued.cancel()], [false, true, false]);
            assert!(order.take().is_empty(), "no callback runs inside the call");
            job.abort();
            assert!(job.await.unwrap_err().is_cancelled());
            assert_eq!(drops.count(), 1);
            task::yield_now().await;
            drop(release);
        });
        assert_eq!(order.take(), ["true", "false"]);
    });
}

#[test]
fn cancelled_jobs_leave_the_others_in_order() {
    pool_of(1).run(|| {
        let order = Order::new();
        uvrt::block_on(async {
            let _busy = occupy_worker();
            let jobs = ["a", "b", "c", "d", "e"].map(|name| task::spawn_blocking(order.note(name)));
            [2, 0, 4].into_iter().for_each(|index| jobs[index].abort());
        });
        assert_eq!(order.take(), ["b", "d"]);
    });
}

#[test]
fn more_panics_than_workers_leave_the_pool_whole() {
    pool_of(2).run(|| {
        uvrt::block_on(async {
            for job in [(); 10].map(|()| task::spawn_blocking(|| panic!("boom"))) {
                assert!(job.await.unwrap_err().is_panic());
            }
            run_together(2).await;
        })
    });
}

#[test]
fn loops_on_several_threads_share_the_pool() {
    let sum = |first: u64| {
        uvrt::block_on(async {
            let (mut jobs, mut sum) = (JoinSet::new(), 0);
            for number in first..first + 1000 {
                jobs.spawn_blocking(move || number);
                sum += task::spawn_blocking(move || number).await.unwrap();
            }
            sum + jobs.join_all().await.iter().sum::<u64>()
        })
    };
    Child::new().run(|| {
        let loops = [0, 1000, 2000].map(|first| thread::spawn(move || sum(first)));
        assert_eq!(loops.map(|each| each.join().unwrap()), [999_000, 2_999_000, 4_999_000]);
    });
}

#[test]
fn a_slow_destructor_of_an_unclaimed_result_does_not_hold_up_other_jobs() {
    /// Says when its drop begins, and then waits for a job that is queued afterwards.
    struct Slow(mpsc::Sender<()>, mpsc::Receiver<()>);
    impl Drop for Slow {
        fn drop(&mut self) {
            self.0.send(()).unwrap();
            self.1.recv().unwrap();
        }
    }
    for panics in [false, true] {
        pool_of(2).case(panics).run(|| {
            let event_loop = Loop::new().unwrap();
            let [(detach, detached), (begin, begun), (finish, finished)] =
                [(); 3].map(|()| mpsc::channel());
            let slow = move || detached.recv().map(|()| Slow(begin, finished));
            match panics {
                false => drop(event_loop.remote().spawn_blocking(slow)),
                true => drop(event_loop.remote().spawn_blocking(|| std::panic::panic_any(slow()))),
            }
            detach.send(()).unwrap();
            begun.recv().unwrap();
            let job = event_loop.spawn_blocking(move || finish.send(()));
            event_loop.block_on(job).unwrap().unwrap();
        });
    }
}
