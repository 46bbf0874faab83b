use std::future::pending;
use std::io::ErrorKind;
use std::rc::Rc;
use std::sync::Arc;

use futures_lite::future::{or, zip};
use tokio::sync::oneshot;
use uvrt::cluster::Cluster;
use uvrt::prelude::*;
use uvrt::time::sleep;
use uvrt::{Builder, node};
use uvrt_tests::support::{Child, Drops, Order, eventually};

use crate::support::*;

#[test]
fn there_is_a_loop_for_each_core_and_a_function_runs_on_each() {
    run(async || {
        let cluster = Cluster::new().unwrap();
        let tasks = cluster.spawn_on_each(async |index| {
            let unshared = Rc::new(index);
            uvrt::task::yield_now().await;
            (*unshared, thread_name())
        });
        assert_eq!(tasks.len(), std::thread::available_parallelism().unwrap().get());
        for (index, task) in tasks.into_iter().enumerate() {
            assert_eq!(task.await.unwrap(), (index, format!("uvrt-loop-{index}")));
        }
        cluster.shutdown(LONG).await.unwrap();
    });
}

#[test]
fn no_loops_is_an_error() {
    let error = Cluster::with_loops(0, Builder::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
}

#[test]
fn every_loop_gets_the_builders_settings() {
    run(async || {
        let cluster = Cluster::with_loops(2, Builder::new().start_paused(true)).unwrap();
        for task in cluster.spawn_on_each(|_| sleep(LONG)) {
            task.await.unwrap();
        }
    });
}

#[test]
fn tasks_go_to_the_least_busy_loop_and_equals_take_turns() {
    run(async || {
        let cluster = two_loops();
        let place = async || cluster.spawn(async { thread_name() }).await.unwrap();
        assert_ne!(place().await, place().await);

        let (tell, told) = oneshot::channel();
        cluster.spawn(async {
            tell.send(thread_name()).unwrap();
            pending::<()>().await
        });
        let busy = told.await.unwrap();
        for _ in 0..10 {
            assert_ne!(place().await, busy);
        }
    });
}

#[test]
fn connections_are_spread_and_outlive_the_listener() {
    run(async || {
        let (cluster, (listener, address)) = (two_loops(), listen().await);
        let server = cluster.serve(listener, async |mut stream, peer| {
            stream.write_all(format!("{} {peer}\n", thread_name()).as_bytes()).await.unwrap();
            uvrt::io::copy(&stream, &stream).await.unwrap();
        });
        let connect = async {
            let mut streams = Vec::new();
            for index in 0..6 {
                let stream = send(address, "").await;
                let expected =
                    format!("uvrt-loop-{} {}\n", index % 2, stream.local_addr().unwrap());
                assert_eq!(read_through(&stream, "\n").await, expected);
                streams.push(stream);
            }
            streams
        };
        let streams = or(connect, async { panic!("{:?}", server.await) }).await;
        let converse = async {
            for mut stream in streams {
                stream.write_all(b"still here\n").await.unwrap();
                assert_eq!(read_through(&stream, "\n").await, "still here\n");
            }
        };
        zip(cluster.shutdown(LONG), converse).await.0.unwrap();
    });
}

#[test]
fn a_loop_that_dies_is_reported_and_gets_no_more_work() {
    const REPORT: &str = "loop 1 of the cluster died: a callback panicked: on purpose";
    run(async || {
        let cluster = two_loops();
        let doomed = cluster.loops().nth(1).unwrap();
        doomed.spawn(async { drop(node::set_immediate(|| panic!("on purpose"))) });
        let server = cluster.serve(listen().await.0, async |_, _| ());
        let (failure, served) = zip(cluster.failure(), server).await;
        assert_eq!(failure.to_string(), REPORT);
        assert_eq!(served.unwrap_err().to_string(), REPORT);
        for _ in 0..4 {
            assert_eq!(cluster.spawn(async { thread_name() }).await.unwrap(), "uvrt-loop-0");
        }
        assert_eq!(cluster.shutdown(LONG).await.unwrap_err().to_string(), REPORT);
    });
}

#[test]
fn a_loop_that_is_stopped_is_reported() {
    run(async || {
        let cluster = two_loops();
        cluster.loops().next().unwrap().stop();
        let failure = cluster.failure().await;
        assert_eq!(failure.to_string(), "loop 0 of the cluster died: it was stopped");
    });
}

#[test]
fn a_tasks_panic_kills_no_loop() {
    run(async || {
        let cluster = two_loops();
        assert!(cluster.spawn(async { panic!("on purpose") }).await.unwrap_err().is_panic());
        cluster.shutdown(LONG).await.unwrap();
    });
}

#[test]
fn shutdown_waits_for_tasks_and_callbacks_but_not_background_tasks() {
    run(async || {
        let (cluster, order) = (two_loops(), Order::new());
        let done = order.note("done");
        cluster.spawn_on_each(async |_| {
            uvrt::spawn(pending::<()>()).set_ref(false);
            sleep(SHORT).await;
            node::set_timeout(SHORT, done);
        });
        cluster.shutdown(LONG).await.unwrap();
        assert_eq!(order.take(), ["done", "done"]);
    });
}

#[test]
fn shutdown_cuts_off_what_outlasts_its_limit() {
    run(async || {
        let (cluster, drops) = (Cluster::with_loops(1, Builder::new()).unwrap(), Drops::new());
        let guard = drops.guard();
        let task = cluster.spawn(async move {
            let _guard = guard;
            pending::<()>().await
        });
        let error = cluster.shutdown(SHORT).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
        assert!(error.to_string().contains("1 of the cluster's loops"), "{error}");
        assert_eq!(drops.count(), 1);
        assert!(task.await.unwrap_err().is_cancelled());
    });
}

#[test]
fn dropping_the_cluster_ends_its_loops() {
    run(async || {
        let cluster = two_loops();
        let loops: Vec<_> = cluster.loops().cloned().collect();
        let task = cluster.spawn(pending::<()>());
        drop(cluster);
        assert!(loops.iter().all(uvrt::Remote::is_closed));
        assert!(task.await.unwrap_err().is_cancelled());
    });
}

#[test]
fn its_own_task_may_be_its_last_owner() {
    run(async || {
        let cluster = Arc::new(two_loops());
        let (give, given) = oneshot::channel::<Arc<Cluster>>();
        let task = cluster.spawn(async { drop(given.await) });
        give.send(cluster).unwrap();
        task.await.unwrap();
    });
}

#[test]
fn its_own_task_may_shut_it_down() {
    run(async || {
        let cluster = two_loops();
        let loops: Vec<_> = cluster.loops().cloned().collect();
        let task = loops[0].spawn_with(|| cluster.shutdown(SHORT));
        assert!(task.await.unwrap_err().is_cancelled());
        eventually(|| loops.iter().all(uvrt::Remote::is_closed));
    });
}

#[test]
fn shutdown_leaves_the_pool_to_the_loops_that_it_waits_for() {
    struct NeedsThePool;
    impl Drop for NeedsThePool {
        fn drop(&mut self) {
            std::thread::sleep(SHORT);
            uvrt::task::spawn_blocking(|| ());
        }
    }
    Child::new().env("UV_THREADPOOL_SIZE", "1").run(|| {
        run(async || {
            let cluster = two_loops();
            cluster.spawn(async {
                let _at_teardown = NeedsThePool;
                pending::<()>().await
            });
            assert_eq!(cluster.shutdown(SHORT).await.unwrap_err().kind(), ErrorKind::TimedOut);
        });
    });
}

#[test]
fn a_dump_gives_the_line_that_spawned_on_each_loop() {
    run(async || {
        let (cluster, line) = (two_loops(), line!() + 1);
        for task in cluster.spawn_on_each(async |_| uvrt::inspect::dump()) {
            let dump = task.await.unwrap().to_string();
            assert!(dump.contains(&format!("{}:{line}:", file!())), "{dump}");
        }
    });
}
