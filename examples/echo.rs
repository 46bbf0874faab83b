//! A TCP server that sends back whatever it receives, with a task for each connection.
//!
//! ```text
//! cargo run --release --example echo -- 127.0.0.1:7000
//! ```
//!
//! With port 0 the system picks a free port. The first line printed has the address.

use std::process::ExitCode;
use std::{env, io};

use uvrt::net::{TcpListener, TcpStream};

const DEFAULT_ADDRESS: &str = "127.0.0.1:7000";

#[uvrt::main]
async fn main() -> ExitCode {
    // Each connection takes a descriptor, and the usual soft limit is only 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        eprintln!("cannot raise the limit on open files: {error}");
    }
    let address = env::args().nth(1);
    let address = address.as_deref().unwrap_or(DEFAULT_ADDRESS);
    match listen(address).await {
        Ok(listener) => serve(listener).await,
        Err(error) => {
            eprintln!("cannot listen on {address}: {error}\nusage: echo [HOST:PORT]");
            ExitCode::FAILURE
        }
    }
}

async fn listen(address: &str) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);
    Ok(listener)
}

async fn serve(listener: TcpListener) -> ! {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                uvrt::spawn(async move {
                    if let Err(error) = echo(&stream).await {
                        eprintln!("lost {peer}: {error}");
                    }
                });
            }
            // Running out of descriptors, say, is no reason to drop the clients already here.
            Err(error) => eprintln!("cannot accept: {error}"),
        }
    }
}

async fn echo(stream: &TcpStream) -> io::Result<u64> {
    stream.set_nodelay(true)?;
    uvrt::io::copy(stream, stream).await
}
