//! tokio in its four flavours, with default settings.

use ::tokio as rt;
use anyhow::Result;
use rt::runtime::{Builder, LocalRuntime};

use super::Runtime;
use crate::meter::Sample;
use crate::trial::Trial;

#[path = "../workloads/files.rs"]
pub mod files;
#[path = "../workloads/http.rs"]
pub mod http;
#[path = "../workloads/memory.rs"]
pub mod memory;
#[path = "../workloads/pool.rs"]
pub mod pool;
#[path = "../workloads/process.rs"]
pub mod process;
#[path = "../workloads/sockets.rs"]
pub mod sockets;
#[path = "../workloads/tasks.rs"]
pub mod tasks;
#[path = "../workloads/tcp.rs"]
pub mod tcp;
#[path = "../workloads/timers.rs"]
pub mod timers;
#[path = "../workloads/turns.rs"]
pub mod turns;

pub fn run<F>(trial: Trial, workload: fn(Trial) -> F) -> Result<Sample>
where
    F: Future<Output = Result<Sample>> + Send + 'static,
{
    match trial.runtime {
        Runtime::TokioPerCore => super::per_core(trial, |half| block_on(half, workload(half))),
        _ => block_on(trial, workload(trial)),
    }
}

fn block_on<T: Send + 'static>(
    trial: Trial,
    future: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let task = async { rt::spawn(future).await? };
    match trial.runtime {
        Runtime::TokioLocal => LocalRuntime::new()?.block_on(task),
        Runtime::TokioMulti => Builder::new_multi_thread().enable_all().build()?.block_on(task),
        _ => Builder::new_current_thread().enable_all().build()?.block_on(task),
    }
}

pub async fn pipelined_plain(trial: Trial) -> Result<Sample> {
    tcp::pipelined(trial, |writer| writer, tcp::Flush::Never).await
}

pub async fn pipelined_buffered(trial: Trial) -> Result<Sample> {
    tcp::pipelined(trial, rt::io::BufWriter::new, tcp::Flush::BeforeEachRead).await
}
