//! Servers and clients for these tests.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::Pin;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{Request, Response};
use hyper_util::client::legacy::Client;
use tower::service_fn;
use uvrt::Builder;
use uvrt::cluster::Cluster;
use uvrt::hyper::{Connector, Executor};
use uvrt::net::{TcpListener, TcpStream};
use uvrt::prelude::*;
use uvrt::time::Duration;
use uvrt_tests::support::watchdog;

pub const GET: &str = "GET / HTTP/1.1\r\nHost: test\r\n\r\n";
pub const PREFACE: &str = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
/// A limit that the test means to pass.
pub const SHORT: Duration = Duration::from_millis(40);
/// A limit that only a hang would pass, and the watchdog comes first.
pub const LONG: Duration = Duration::from_secs(3600);

pub fn run<F: Future<Output = ()>>(test: impl FnOnce() -> F + Send + 'static) {
    watchdog(|| uvrt::block_on(test()));
}

pub fn two_loops() -> Cluster {
    Cluster::with_loops(2, Builder::new()).unwrap()
}

pub fn thread_name() -> String {
    std::thread::current().name().unwrap().to_owned()
}

pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

type Answer = Pin<Box<dyn Future<Output = Result<Response<String>, Infallible>>>>;

/// A service that answers with the text that `reply` gives. Its futures are not `Send`.
pub fn text<F: Future<Output = String> + 'static>(
    reply: impl Fn(Request<Incoming>) -> F + Clone,
) -> tower::util::ServiceFn<impl Fn(Request<Incoming>) -> Answer + Clone> {
    service_fn(move |request| -> Answer {
        let reply = reply(request);
        Box::pin(async { Ok(Response::new(reply.await)) })
    })
}

/// Runs `client` while `server` serves.
pub async fn beside<T>(
    server: impl IntoFuture<Output = std::io::Result<()>>,
    client: impl Future<Output = T>,
) -> T {
    client.or(async { panic!("the server ended: {:?}", server.await) }).await
}

/// A pooled client for each protocol: HTTP/1, then HTTP/2.
pub fn clients() -> [Client<Connector, String>; 2] {
    [uvrt::hyper::client(), Client::builder(Executor).http2_only(true).build(Connector::new())]
}

pub async fn fetch(
    client: &Client<Connector, String>,
    address: SocketAddr,
    path: &str,
) -> Option<String> {
    let response = client.get(format!("http://{address}{path}").parse().unwrap()).await.ok()?;
    let body = response.into_body().collect().await.ok()?.to_bytes();
    Some(String::from_utf8(body.into()).unwrap())
}

pub async fn send(address: SocketAddr, bytes: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(bytes.as_bytes()).await.unwrap();
    stream
}

/// Reads up to and including `end`.
pub async fn read_through(mut stream: &TcpStream, end: &str) -> String {
    let (mut read, mut byte) = (Vec::new(), [0]);
    while !read.ends_with(end.as_bytes()) {
        stream.read_exact(&mut byte).await.unwrap();
        read.extend(byte);
    }
    String::from_utf8(read).unwrap()
}

/// Reads until the server closes the connection.
pub async fn read_rest(mut stream: &TcpStream) -> String {
    let mut read = Vec::new();
    stream.read_to_end(&mut read).await.unwrap();
    String::from_utf8_lossy(&read).into_owned()
}

/// Waits until nothing listens at `address`.
pub async fn until_refused(address: SocketAddr) {
    while TcpStream::connect(address).await.is_ok() {
        uvrt::time::sleep(Duration::from_millis(5)).await;
    }
}
