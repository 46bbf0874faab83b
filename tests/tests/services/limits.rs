//! A peer that stalls is dropped, and one that is being served is not.

use std::future::pending;
use std::io;

use futures_lite::future::poll_once;
use hyper::rt::Timer as _;
use hyper_util::client::legacy::Client;
use uvrt::hyper::{Connector, Executor, Timer, serve};
use uvrt::net::TcpStream;
use uvrt::time::{Duration, Instant, pause, sleep};

use crate::support::*;

/// Long enough for a client on the server's own loop to send its request, however busy the machine.
const AMPLE: Duration = Duration::from_millis(500);

#[test]
fn by_default_every_stall_is_dropped_within_a_minute_or_so() {
    for start in ["", &PREFACE[..10], PREFACE, "GET / HTTP/1.1\r\nHost: te", GET] {
        run(async move || {
            let (listener, address) = listen().await;
            let stream = send(address, start).await;
            let began = Instant::now();
            let server = serve(listener, text(async |_| String::new()));
            // The clock now jumps whenever the loop would sleep.
            pause();
            beside(server, read_rest(&stream)).await;
            assert!((10..=80).contains(&began.elapsed().as_secs()), "{start:?}: {began:?}");
        });
    }
}

#[test]
fn the_handshake_limit_covers_the_acceptor() {
    run(async || {
        let (listener, address) = listen().await;
        let stall = async |_stream| pending::<io::Result<TcpStream>>().await;
        let server = serve(listener, text(async |_| String::new())).with_acceptor(stall);
        let stream = send(address, "").await;
        assert_eq!(beside(server.handshake_timeout(SHORT), read_rest(&stream)).await, "");
    });
}

#[test]
fn a_handler_may_take_longer_than_the_header_limit() {
    run(async || {
        let (listener, address) = listen().await;
        let service = text(async |_| {
            sleep(3 * AMPLE).await;
            "done".to_owned()
        });
        let [http1, http2] = clients();
        let both =
            futures_lite::future::zip(fetch(&http1, address, "/"), fetch(&http2, address, "/"));
        let (first, second) = beside(serve(listener, service).header_timeout(AMPLE), both).await;
        assert_eq!([first.unwrap(), second.unwrap()], ["done"; 2]);
    });
}

#[test]
fn a_slow_http2_download_is_not_taken_for_idle() {
    const WINDOW: u32 = 16 << 10;
    const LENGTH: usize = 40 * WINDOW as usize;
    run(async || {
        use http_body_util::BodyExt;

        let (listener, address) = listen().await;
        let server = serve(listener, text(async |_| "x".repeat(LENGTH))).header_timeout(AMPLE);
        let client: Client<_, String> = Client::builder(Executor)
            .http2_only(true)
            .http2_initial_stream_window_size(WINDOW)
            .build(Connector::new());
        let download = async {
            let url = format!("http://{address}/").parse().unwrap();
            let (mut body, mut length) = (client.get(url).await.unwrap().into_body(), 0);
            while let Some(frame) = body.frame().await {
                length += frame.unwrap().into_data().unwrap().len();
                sleep(AMPLE / 10).await;
            }
            length
        };
        assert_eq!(beside(server, download).await, LENGTH);
    });
}

#[test]
fn the_longest_limits_are_allowed() {
    run(async || {
        let (listener, address) = listen().await;
        let requests = async {
            for client in clients() {
                assert_eq!(fetch(&client, address, "/").await.unwrap(), "fine");
            }
        };
        serve(listener, text(async |_| "fine".to_owned()))
            .handshake_timeout(Duration::MAX)
            .header_timeout(Duration::MAX)
            .shutdown_timeout(Duration::MAX)
            .with_graceful_shutdown(requests)
            .await
            .unwrap();
    });
}

#[test]
fn hypers_timer_rings_at_its_latest_setting() {
    run(async || {
        pause();
        let mut timer = Timer.sleep(Duration::from_secs(10));
        for settings in [&[20][..], &[5], &[30, 7], &[3, 9, 6]] {
            let start = Timer.now();
            for &seconds in settings {
                Timer.reset(&mut timer, start + Duration::from_secs(seconds));
                assert_eq!(poll_once(&mut timer).await, None);
            }
            (&mut timer).await;
            assert_eq!(Some(&(Timer.now() - start).as_secs()), settings.last());
        }
    });
}
