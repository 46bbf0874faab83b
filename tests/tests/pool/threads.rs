//! How many threads there are, and what happens when there can be no more.

use std::io::ErrorKind;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{fs, thread};

use uvrt::handle::queue_work;
use uvrt::time::timeout;
use uvrt::{RunMode, default_loop, task};
use uvrt_tests::support::{Child, Order};

use crate::fake_libc::THREADS_REFUSED;
use crate::{occupy_worker, pool_of, run_together, until};

const A_WHILE: Duration = Duration::from_millis(30);

fn workers() -> usize {
    let names =
        fs::read_dir("/proc/self/task").unwrap().map(|task| fs::read(task?.path().join("comm")));
    names.flatten().filter(|name| name == b"uvrt-worker\n").count()
}

#[test]
fn the_variable_gives_exactly_libuvs_size_and_threads_start_on_demand() {
    for (value, size) in [("1", 1), ("7", 7), ("many", 1), ("3 or so", 3)] {
        pool_of(value).run(|| {
            uvrt::block_on(async {
                assert_eq!(workers(), 0);
                let busy: Vec<_> = (0..size).map(|_| occupy_worker()).collect();
                let mut extra = task::spawn_blocking(|| ());
                assert!(timeout(A_WHILE, &mut extra).await.is_err());
                assert_eq!(workers(), size);
                drop(busy);
                extra.await.unwrap();
            })
        });
    }
}

#[test]
fn by_default_it_grows_for_blocked_jobs_and_shrinks_again() {
    Child::new().run(|| {
        let base = thread::available_parallelism().unwrap().get().max(4);
        uvrt::block_on(async {
            run_together(base + 30).await;
            assert!(workers() >= base + 30);
            while workers() > base {
                uvrt::time::sleep(Duration::from_millis(100)).await;
            }
            assert_eq!(workers(), base);
            run_together(base + 1).await;
        });
    });
}

#[test]
fn growth_stops_at_512_threads() {
    Child::new().run(|| {
        let limit = thread::available_parallelism().unwrap().get().max(512);
        let gate = std::sync::Arc::new(std::sync::RwLock::new(()));
        let closed = gate.write().unwrap();
        for gate in std::iter::repeat_n(gate.clone(), limit + 10) {
            default_loop().spawn_blocking(move || drop(gate.read()));
        }
        default_loop().block_on(until(|| workers() >= limit));
        thread::sleep(A_WHILE);
        assert_eq!(workers(), limit);
        drop(closed);
        assert!(!default_loop().run(RunMode::Default));
    });
}

#[test]
fn with_no_thread_at_all_a_job_fails_and_a_later_one_may_succeed() {
    Child::new().run(|| {
        let order = Order::new();
        let log = order.clone();
        THREADS_REFUSED.store(true, SeqCst);
        queue_work(&default_loop(), || (), move |result| log.push(result.is_err()));
        default_loop().run(RunMode::Default);
        assert_eq!(order.take(), ["true"]);
        uvrt::block_on(async {
            let error = task::spawn_blocking(|| ()).await.unwrap_err();
            assert!(error.to_string().contains("could not start a pool thread"), "{error}");
            let error = uvrt::net::lookup_host("host.invalid:1").await.err().unwrap();
            assert_eq!(error.kind(), ErrorKind::QuotaExceeded);
            THREADS_REFUSED.store(false, SeqCst);
            run_together(2).await;
        });
    });
}

#[test]
fn with_no_new_thread_an_existing_worker_takes_the_job() {
    Child::new().run(|| {
        uvrt::block_on(async {
            let busy = occupy_worker();
            THREADS_REFUSED.store(true, SeqCst);
            let jobs = [1, 2, 3].map(|number| task::spawn_blocking(move || number));
            drop(busy);
            for (job, number) in jobs.into_iter().zip(1..) {
                assert_eq!(job.await.unwrap(), number);
            }
            assert_eq!(workers(), 1);
        })
    });
}
