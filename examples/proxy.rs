//! Forwards every TCP connection on one address to another.
//!
//! ```text
//! cargo run --release --example proxy -- 127.0.0.1:8000 localhost:3000
//! ```
//!
//! Ctrl-C stops accepting, and gives the open connections ten seconds to finish. A second Ctrl-C
//! ends them at once. A connection that is cut short is reset, so that it cannot pass for complete.

use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;
use std::{env, io};

use uvrt::net::{TcpListener, TcpStream};
use uvrt::prelude::*;
use uvrt::signal::ctrl_c;
use uvrt::task::JoinSet;
use uvrt::time::timeout;

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const GRACE: Duration = Duration::from_secs(10);

#[uvrt::main]
async fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let [address, target] = &arguments[..] else {
        eprintln!("usage: proxy LISTEN_HOST:PORT TARGET_HOST:PORT");
        return ExitCode::from(2);
    };
    // Each connection takes two descriptors, and the usual soft limit is only 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        eprintln!("cannot raise the limit on open files: {error}");
    }
    let mut connections = JoinSet::new();
    if let Err(error) = ctrl_c().or(serve(address, target, &mut connections)).await {
        eprintln!("cannot listen on {address}: {error}");
        return ExitCode::FAILURE;
    }
    let finish = async {
        println!("stopping");
        while connections.join_next().await.is_some() {}
        Ok(())
    };
    // However the wait ends, the connections that are left are dropped.
    let _ = timeout(GRACE, ctrl_c().or(finish)).await;
    ExitCode::SUCCESS
}

async fn serve(address: &str, target: &str, connections: &mut JoinSet<()>) -> io::Result<()> {
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);
    let target: Rc<str> = target.into();
    loop {
        match listener.accept().await {
            Ok((client, peer)) => {
                let target = target.clone();
                connections.spawn(async move {
                    if let Err(error) = forward(client, &target).await {
                        eprintln!("{peer} to {target}: {error}");
                    }
                });
            }
            Err(error) => eprintln!("cannot accept: {error}"),
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn forward(mut client: TcpStream, target: &str) -> io::Result<()> {
    prepare(&client)?;
    let mut server = timeout(CONNECT_LIMIT, TcpStream::connect(target)).await??;
    prepare(&server)?;
    uvrt::io::copy_bidirectional(&mut client, &mut server).await?;
    // Both sides ended in order, so closing may now deliver what the kernel still holds.
    client.set_linger(None)?;
    server.set_linger(None)
}

fn prepare(stream: &TcpStream) -> io::Result<()> {
    stream.set_zero_linger()?;
    stream.set_nodelay(true)?;
    // A peer that vanishes would otherwise hold its connection for ever.
    stream.set_keepalive_timing(Duration::from_secs(60), Duration::from_secs(10), 6)
}
