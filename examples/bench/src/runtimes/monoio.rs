//! monoio on io_uring.

use std::io;
use std::net::SocketAddr;

use ::monoio::buf::IoBuf;
use ::monoio::io::{AsyncReadRent, AsyncReadRentExt, AsyncWriteRentExt};
use ::monoio::net::{TcpListener, TcpStream};
use ::monoio::{IoUringDriver, RuntimeBuilder};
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

mod rt {
    pub use monoio::time;

    pub fn spawn<T: 'static>(
        future: impl Future<Output = T> + 'static,
    ) -> impl Future<Output = Result<T, std::convert::Infallible>> {
        crate::runtimes::never_failing(monoio::spawn(future))
    }
}

pub fn run<F>(trial: Trial, workload: fn(Trial) -> F) -> Result<Sample>
where
    F: Future<Output = Result<Sample>> + 'static,
{
    let runtime = RuntimeBuilder::<IoUringDriver>::new().enable_timer().build();
    let mut runtime = runtime.map_err(|error| Skip(format!("io_uring is refused: {error}")))?;
    runtime.block_on(async { ::monoio::spawn(workload(trial)).await })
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
        ::monoio::spawn(async move {
            while let (Ok(count @ 1..), filled) = stream.read(buffer).await {
                buffer = filled;
                for reply in load::replies(trial, count) {
                    let (Ok(_), sent) = stream.write_all(buffer.slice(reply)).await else { return };
                    buffer = sent.into_inner();
                }
            }
        });
    }
}

async fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_addr(address).await?;
    stream.set_nodelay(true).map(|()| stream)
}

async fn exchange(stream: &mut TcpStream, message: Vec<u8>) -> io::Result<Vec<u8>> {
    let (sent, mut message) = stream.write_all(message).await;
    sent?;
    message.clear();
    let (read, reply) = stream.read_exact(message).await;
    read.map(|_| reply)
}
