use std::cell::Cell;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::rc::Rc;
use std::task::{Context, Poll};

use hyper::body::Incoming;
use hyper::{Request, Response};
use tower::{Service, service_fn};
use uvrt::hyper::{Io, serve};
use uvrt::net::TcpStream;
use uvrt::prelude::*;
use uvrt::time::sleep;

use crate::support::*;

#[test]
fn both_protocols_are_served_by_a_service_that_is_not_send() {
    run(async || {
        let ((listener, address), calls) = (listen().await, Rc::new(Cell::new(0)));
        let service = text(move |request| {
            calls.set(calls.get() + 1);
            std::future::ready(format!("{} {:?}", calls.get(), request.version()))
        });
        beside(serve(listener, service), async {
            let [http1, http2] = clients();
            assert_eq!(fetch(&http1, address, "/").await.unwrap(), "1 HTTP/1.1");
            assert_eq!(fetch(&http2, address, "/").await.unwrap(), "2 HTTP/2.0");
        })
        .await;
    });
}

#[test]
fn a_request_has_its_peers_address() {
    run(async || {
        let (listener, address) = listen().await;
        let service =
            text(async |request| request.extensions().get::<SocketAddr>().unwrap().to_string());
        beside(serve(listener, service), async {
            // Shorter than the HTTP/2 preface, too.
            let stream = send(address, "GET / HTTP/1.0\r\n\r\n").await;
            let reply = read_rest(&stream).await;
            assert!(reply.ends_with(&format!("\n{}", stream.local_addr().unwrap())), "{reply}");
        })
        .await;
    });
}

#[test]
fn the_protocol_is_told_from_bytes_that_come_one_by_one() {
    run(async || {
        let (listener, address) = listen().await;
        let trickle = async |bytes: &str| {
            let mut stream = send(address, "").await;
            stream.set_nodelay(true).unwrap();
            for byte in bytes.bytes() {
                stream.write_all(&[byte]).await.unwrap();
                sleep(SHORT / 40).await;
            }
            stream
        };
        let service = text(async |request| request.method().to_string());
        beside(serve(listener, service), async {
            assert!(read_rest(&trickle("PRINT / HTTP/1.0\r\n\r\n").await).await.ends_with("PRINT"));
            let mut frame_start = [0; 4];
            trickle(PREFACE).await.read_exact(&mut frame_start).await.unwrap();
            assert_eq!(frame_start[3], 4, "the first frame is SETTINGS");
        })
        .await;
    });
}

#[test]
fn the_acceptor_comes_first_on_the_serving_loop_with_nodelay_set() {
    run(async || {
        let (cluster, (listener, address)) = (two_loops(), listen().await);
        let greet = async |mut stream: TcpStream| {
            let greeting = format!("{} {}\n", thread_name(), stream.nodelay()?);
            stream.write_all(greeting.as_bytes()).await?;
            Ok(stream)
        };
        let server = serve(listener, text(async |_| thread_name())).with_acceptor(greet);
        beside(server.on(&cluster), async {
            let stream = send(address, GET).await;
            assert_eq!(read_through(&stream, "\n").await, "uvrt-loop-0 true\n");
            assert!(read_through(&stream, "uvrt-loop-0").await.starts_with("HTTP/1.1 200"));
        })
        .await;
    });
}

#[derive(Clone, Default)]
struct ReadyAtSecondAsking(u8);

impl Service<Request<Incoming>> for ReadyAtSecondAsking {
    type Response = Response<String>;
    type Error = Infallible;
    type Future = std::future::Ready<Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.0 += 1;
        cx.waker().wake_by_ref();
        if self.0 < 2 { Poll::Pending } else { Poll::Ready(Ok(())) }
    }

    fn call(&mut self, _: Request<Incoming>) -> Self::Future {
        std::future::ready(Ok(Response::new(format!("asked {} times", self.0))))
    }
}

#[test]
fn a_service_is_called_only_when_ready() {
    run(async || {
        let (listener, address) = listen().await;
        let server = serve(listener, ReadyAtSecondAsking::default());
        let reply = beside(server, fetch(&uvrt::hyper::client(), address, "/")).await;
        assert_eq!(reply.unwrap(), "asked 2 times");
    });
}

#[test]
fn a_panic_or_nonsense_ends_only_its_own_request() {
    run(async || {
        let (listener, address) = listen().await;
        let service = text(async |request| {
            assert_eq!(request.uri().path(), "/", "on purpose");
            "fine".to_owned()
        });
        beside(serve(listener, service), async {
            assert!(read_rest(&send(address, "\0\r\n").await).await.starts_with("HTTP/1.1 400"));
            for client in clients() {
                assert_eq!(fetch(&client, address, "/panic").await, None);
                assert_eq!(fetch(&client, address, "/").await.unwrap(), "fine");
            }
        })
        .await;
    });
}

async fn upgrade_to_echo(request: Request<Incoming>) -> hyper::http::Result<Response<String>> {
    uvrt::spawn(async {
        let (reader, writer) = uvrt::io::split(Io(hyper::upgrade::on(request).await.unwrap()));
        uvrt::io::copy(reader, writer).await
    });
    Response::builder().status(101).header("upgrade", thread_name()).body(String::new())
}

#[test]
fn an_upgraded_connection_keeps_its_early_bytes_and_counts_as_load() {
    const UPGRADE: &str = "GET / HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\nearly;";
    run(async || {
        let (cluster, (listener, address)) = (two_loops(), listen().await);
        beside(serve(listener, service_fn(upgrade_to_echo)).on(&cluster), async {
            let mut stream = send(address, UPGRADE).await;
            assert!(read_through(&stream, "\r\n\r\n").await.contains("upgrade: uvrt-loop-0"));
            stream.write_all(b"late.").await.unwrap();
            assert_eq!(read_through(&stream, ".").await, "early;late.");
            for _ in 0..4 {
                assert_eq!(cluster.spawn(async { thread_name() }).await.unwrap(), "uvrt-loop-1");
            }
        })
        .await;
    });
}

#[cfg(unix)]
#[test]
fn running_out_of_descriptors_is_waited_out() {
    uvrt_tests::support::Child::new().run(|| {
        run(async || {
            let (listener, address) = listen().await;
            let stream = send(address, GET).await;
            rlimit::Resource::NOFILE.set(64, 64).unwrap();
            let hoard: Vec<_> =
                std::iter::from_fn(|| std::fs::File::open("/dev/null").ok()).collect();
            beside(serve(listener, text(async |_| "served".to_owned())), async {
                assert!(uvrt::time::timeout(3 * SHORT, read_through(&stream, "H")).await.is_err());
                drop(hoard);
                assert!(read_through(&stream, "served").await.starts_with("HTTP/1.1 200"));
            })
            .await;
        });
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_socket_that_does_not_listen_is_an_error() {
    run(async || {
        let (listener, _) = listen().await;
        rustix::net::shutdown(&listener, rustix::net::Shutdown::Read).unwrap();
        let error = serve(listener, text(async |_| String::new())).await.unwrap_err();
        assert!(error.to_string().starts_with("the socket is not listening"), "{error}");
    });
}
