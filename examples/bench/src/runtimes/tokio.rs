//! tokio in its four flavours, with default settings.

use ::tokio as rt;
use anyhow::Result;
use rt::runtime::{Builder, LocalRuntime};

use super::Runtime;
use crate::meter::Sample;
use crate::trial::Trial;

#[path = "tokio_own.rs"]
pub mod own;
#[path = "../workloads/mod.rs"]
mod shared;

pub use shared::*;

pub fn run<F>(trial: Trial, workload: fn(Trial) -> F) -> Result<Sample>
where
    F: Future<Output = Result<Sample>> + Send + 'static,
{
    block_on(trial, workload(trial))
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
