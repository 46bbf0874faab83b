//! An axum app whose handlers await uvrt's timers, files, pool and sockets.

use std::net::SocketAddr;
use std::{io, thread};

use axum::body::Bytes;
use axum::extract::{Extension, Path, State};
use axum::http::StatusCode;
use axum::routing::{Router, get, post};
use uvrt::net::TcpStream;
use uvrt::prelude::*;
use uvrt::time::Duration;

type Reply<T> = Result<T, (StatusCode, String)>;

/// The app of a server that listens on `address`.
pub fn app(address: SocketAddr) -> Router {
    Router::new()
        .route("/", get(async || "Hello from uvrt\n"))
        .route("/echo", post(async |body: Bytes| body))
        .route("/peer", get(async |Extension(peer): Extension<SocketAddr>| format!("{peer}\n")))
        .route("/loop", get(async || format!("{}\n", thread::current().name().unwrap_or("?"))))
        .route("/sleep/{milliseconds}", get(sleep))
        .route("/source", get(source))
        .route("/primes/{limit}", get(count_primes))
        .route("/relay", get(relay))
        .with_state(address)
}

async fn sleep(Path(milliseconds): Path<u16>) -> String {
    uvrt::time::sleep(Duration::from_millis(milliseconds.into())).await;
    format!("slept {milliseconds} ms\n")
}

async fn source() -> Reply<Vec<u8>> {
    uvrt::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/src/app.rs")).await.map_err(failed)
}

async fn count_primes(Path(limit): Path<u16>) -> Reply<String> {
    let is_prime = |n: &u16| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    let count = uvrt::task::spawn_blocking(move || (2..=limit).filter(is_prime).count());
    Ok(format!("{}\n", count.await.map_err(failed)?))
}

/// Asks this same server for `/`, and shows the answer as it came over the socket.
async fn relay(State(address): State<SocketAddr>) -> Reply<Vec<u8>> {
    let exchange = async {
        let (mut stream, mut answer) = (TcpStream::connect(address).await?, Vec::new());
        stream.write_all(b"GET / HTTP/1.0\r\n\r\n").await?;
        stream.read_to_end(&mut answer).await?;
        io::Result::Ok(answer)
    };
    exchange.await.map_err(failed)
}

fn failed(error: impl ToString) -> (StatusCode, String) {
    (StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
}
