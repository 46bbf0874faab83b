//! uvrt, with default settings unless the spin is turned off.

use ::uvrt as rt;
use anyhow::Result;

use crate::load;
use crate::meter::Sample;
use crate::trial::Trial;

#[path = "../workloads/callbacks.rs"]
pub mod callbacks;
#[path = "uvrt_own.rs"]
pub mod own;
#[path = "../workloads/mod.rs"]
mod shared;

pub use shared::*;

pub fn run<F>(trial: Trial, workload: fn(Trial) -> F) -> Result<Sample>
where
    F: Future<Output = Result<Sample>> + 'static,
{
    block_on(trial, workload(trial))
}

fn new_loop(trial: Trial) -> Result<rt::Loop> {
    Ok(rt::Builder::new().spin(trial.spin).build()?)
}

fn block_on<T: 'static>(
    trial: Trial,
    future: impl Future<Output = Result<T>> + 'static,
) -> Result<T> {
    new_loop(trial)?.block_on(async { rt::spawn(future).await? })
}

pub async fn pipelined_batched(trial: Trial) -> Result<Sample> {
    tcp::pipelined(trial, rt::io::Batched::new, tcp::Flush::Never).await
}

pub async fn echo_inspected(trial: Trial) -> Result<Sample> {
    let inspector = rt::inspect::Inspector::current();
    let _metrics = inspector.metrics();
    inspector.on_stall(std::time::Duration::from_millis(50), |_| {})?;
    tcp::echo(trial).await
}

pub async fn immediates(trial: Trial) -> Result<Sample> {
    tasks::side_by_side(trial, rt::node::immediate).await
}

pub async fn udp_echo_in_batches(trial: Trial) -> Result<Sample> {
    let socket = rt::net::UdpSocket::from_std(load::start(trial)?)?;
    let mut batch = rt::net::udp::Batch::new(32, load::buffer_size(trial));
    loop {
        socket.recv_batch(&mut batch).await?;
        let replies: Vec<_> = batch.iter().map(|each| (each.bytes, Some(each.sender))).collect();
        let mut sent = 0;
        while sent < replies.len() {
            sent += socket.send_batch(&replies[sent..]).await?;
        }
    }
}

pub async fn hello_by_serve(trial: Trial) -> Result<Sample> {
    let listener = rt::net::TcpListener::from_std(load::start(trial)?)?;
    rt::hyper::serve(listener, tower::service_fn(http::greet)).await?;
    anyhow::bail!("the server stopped")
}

pub async fn pairs_on_cluster(trial: Trial) -> Result<Sample> {
    let cluster = rt::cluster::Cluster::with_loops(2, rt::Builder::new().spin(trial.spin))?;
    let half = Trial { size: trial.size.div_ceil(2), ..trial };
    let mut halves = cluster.spawn_on_each(move |_| clients::pairs(half));
    Ok(super::merge(halves.remove(0).await??, halves.remove(0).await??))
}
