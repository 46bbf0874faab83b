//! compio on io_uring.

use std::io;
use std::net::SocketAddr;

use ::compio::BufResult;
use ::compio::buf::{IntoInner, IoBuf};
use ::compio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use ::compio::net::{TcpListener, TcpStream};
use ::compio::runtime as rt;
use anyhow::Result;

use super::Anything as Portable;
use crate::load;
use crate::meter::Sample;
use crate::trial::{Skip, Trial};

#[path = "../workloads/clients.rs"]
pub mod clients;
#[path = "../workloads/tasks.rs"]
pub mod tasks;
#[path = "../workloads/timers.rs"]
pub mod timers;

pub fn run<F>(trial: Trial, workload: fn(Trial) -> F) -> Result<Sample>
where
    F: Future<Output = Result<Sample>> + 'static,
{
    let runtime =
        rt::Runtime::new().map_err(|error| Skip(format!("io_uring is refused: {error}")))?;
    runtime.block_on(async { rt::spawn(workload(trial)).await.expect("the workload finishes") })
}

pub async fn echo(trial: Trial) -> Result<Sample> {
    serve_echo(trial, load::start(trial)?).await
}

async fn serve_echo(trial: Trial, listener: std::net::TcpListener) -> Result<Sample> {
    listener.set_nonblocking(false)?;
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (mut stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let mut buffer = Vec::with_capacity(load::buffer_size(trial));
        let connection = async move {
            while let BufResult(Ok(count @ 1..), filled) = stream.read(buffer).await {
                buffer = filled;
                for reply in load::replies(trial, count) {
                    let BufResult(Ok(()), sent) = stream.write_all(buffer.slice(reply)).await
                    else {
                        return;
                    };
                    buffer = sent.into_inner();
                }
                buffer.clear();
            }
        };
        rt::spawn(connection).detach();
    }
}

async fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true).map(|()| stream)
}

async fn exchange(stream: &mut TcpStream, message: Vec<u8>) -> io::Result<Vec<u8>> {
    let BufResult(sent, mut message) = stream.write_all(message).await;
    sent?;
    message.clear();
    let BufResult(read, reply) = stream.read_exact(message).await;
    read.map(|()| reply)
}
