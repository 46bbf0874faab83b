//! A key-value server on every core, which `redis-cli` can talk to: PING, GET, SET, DEL and INCR.
//!
//! ```text
//! cargo run -p uvrt-example-services --example kv -- 127.0.0.1:6380
//! ```
//!
//! It is written as it would be for tokio, with a tokio-util codec, `tokio::sync`,
//! `tokio::select!` and the `futures` combinators. None of those needs tokio's runtime.

mod resp;

use std::collections::HashMap;
use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use resp::{Reply, Resp};
use tokio::sync::{Mutex, watch};
use tokio_util::codec::Framed;
use uvrt::cluster::Cluster;
use uvrt::net::TcpStream;
use uvrt::time::Duration;
use uvrt_example_http::{Outcome, arguments, listen, report, termination};

type Store = HashMap<Vec<u8>, Vec<u8>>;

/// The most pipelined requests that are answered with one write.
const BATCH: usize = 64;

#[uvrt::main]
async fn main() -> ExitCode {
    report(run().await)
}

async fn run() -> Outcome {
    let [address] = arguments("kv HOST:PORT")?;
    let stop = termination()?;
    let (cluster, store) = (Cluster::new()?, Arc::new(Mutex::new(Store::new())));
    let (until_shutdown, closing) = watch::channel(());
    let server = cluster.serve(listen(&address).await?, move |stream, peer| async move {
        if let Err(error) = converse(stream, &store, closing).await {
            eprintln!("lost {peer}: {error}");
        }
    });
    tokio::select! {
        Err(error) = server => return Err(error.into()),
        () = stop => drop(until_shutdown),
    }
    Ok(cluster.shutdown(Duration::from_secs(5)).await?)
}

async fn converse(
    stream: TcpStream,
    store: &Mutex<Store>,
    mut closing: watch::Receiver<()>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut client = Framed::new(stream, Resp).ready_chunks(BATCH);
    loop {
        let batch = tokio::select! {
            batch = client.next() => batch,
            _ = closing.changed() => None,
        };
        let Some(batch) = batch else { return Ok(()) };
        for request in batch {
            match request {
                Ok(words) => {
                    let reply = execute(&words, &mut *store.lock().await);
                    client.feed(reply).await?;
                }
                Err(error) => {
                    client.send(Reply::Error(error.to_string())).await?;
                    return Err(error);
                }
            }
        }
        client.flush().await?;
    }
}

fn execute(words: &[Vec<u8>], store: &mut Store) -> Reply {
    let Some((name, operands)) = words.split_first() else {
        return Reply::Error("the command is empty".into());
    };
    match (name.to_ascii_uppercase().as_slice(), operands) {
        (b"PING", []) => Reply::Status("PONG"),
        (b"GET", [key]) => Reply::Value(store.get(key).cloned()),
        (b"SET", [key, value]) => {
            store.insert(key.clone(), value.clone());
            Reply::Status("OK")
        }
        (b"DEL", [key]) => Reply::Integer(store.remove(key).is_some().into()),
        (b"INCR", [key]) => increment(store.entry(key.clone()).or_insert_with(|| b"0".into())),
        _ => Reply::Error(format!("unknown command or operands: {}", name.escape_ascii())),
    }
}

fn increment(value: &mut Vec<u8>) -> Reply {
    let Some(next) = resp::number(value).and_then(|old: i64| old.checked_add(1)) else {
        return Reply::Error("the value is not an integer, or is too large".into());
    };
    *value = next.to_string().into_bytes();
    Reply::Integer(next)
}
