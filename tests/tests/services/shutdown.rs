use std::future::pending;
use std::io::ErrorKind;
use std::sync::Arc;

use futures_lite::future::zip;
use tokio::sync::Barrier;
use uvrt::hyper::serve;
use uvrt_tests::support::Drops;

use crate::support::*;

#[test]
fn requests_in_flight_are_answered_after_the_listener_has_closed() {
    run(async || {
        let (cluster, (listener, address)) = (two_loops(), listen().await);
        let all_in_flight = Arc::new(Barrier::new(3));
        let barrier = all_in_flight.clone();
        let service = text(move |_| {
            let barrier = barrier.clone();
            async move {
                barrier.wait().await;
                until_refused(address).await;
                "answered".to_owned()
            }
        });
        let server = serve(listener, service).on(&cluster).with_graceful_shutdown(async {
            all_in_flight.wait().await;
        });
        let [http1, http2] = clients();
        let requests = zip(fetch(&http1, address, "/"), fetch(&http2, address, "/"));
        let (served, (first, second)) = zip(server.into_future(), requests).await;
        served.unwrap();
        assert_eq!([first.unwrap(), second.unwrap()], ["answered"; 2]);
        cluster.shutdown(LONG).await.unwrap();
    });
}

#[test]
fn idle_and_silent_connections_do_not_hold_it_up() {
    run(async || {
        let (listener, address) = listen().await;
        let (silent, idle) = (send(address, "").await, send(address, GET).await);
        serve(listener, text(async |_| "first".to_owned()))
            .handshake_timeout(LONG)
            .header_timeout(LONG)
            .with_graceful_shutdown(async { drop(read_through(&idle, "first").await) })
            .await
            .unwrap();
        assert_eq!(read_rest(&silent).await + &read_rest(&idle).await, "");
    });
}

#[test]
fn a_request_that_was_sent_but_not_yet_read_is_answered() {
    run(async || {
        let (listener, address) = listen().await;
        let stream = send(address, GET).await;
        let server = serve(listener, text(async |_| "answered".to_owned()));
        server.with_graceful_shutdown(async {}).await.unwrap();
        assert!(read_rest(&stream).await.ends_with("answered"));
    });
}

#[test]
fn requests_that_outlast_the_limit_are_cut_off_and_reported() {
    run(async || {
        let (listener, address) = listen().await;
        let (drops, all_in_flight) = (Drops::new(), Arc::new(Barrier::new(3)));
        let shared = (drops.clone(), all_in_flight.clone());
        let service = text(move |_| {
            let (guard, barrier) = (shared.0.guard(), shared.1.clone());
            async move {
                let _guard = guard;
                barrier.wait().await;
                pending().await
            }
        });
        let server =
            serve(listener, service).shutdown_timeout(SHORT).with_graceful_shutdown(async {
                all_in_flight.wait().await;
            });
        let [http1, http2] = clients();
        let requests = zip(fetch(&http1, address, "/"), fetch(&http2, address, "/"));
        let (served, replies) = zip(server.into_future(), requests).await;
        let error = served.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);
        assert!(error.to_string().contains("2 of the server's connections"), "{error}");
        assert_eq!((replies, drops.count()), ((None, None), 2));
    });
}

#[test]
fn the_death_of_a_loop_ends_the_server_with_its_cause() {
    run(async || {
        let cluster = two_loops();
        cluster.loops().next().unwrap().stop();
        let server = serve(listen().await.0, text(async |_| String::new())).on(&cluster);
        let error = server.await.unwrap_err();
        assert_eq!(error.to_string(), "loop 0 of the cluster died: it was stopped");
    });
}
