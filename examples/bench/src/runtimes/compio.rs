//! compio on io_uring.

use ::compio::BufResult;
use ::compio::io::{AsyncRead, AsyncWriteExt};
use ::compio::net::TcpListener;
use ::compio::runtime as rt;
use anyhow::Result;

use crate::load;
use crate::meter::Sample;
use crate::trial::{Skip, Trial};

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
    let listener: std::net::TcpListener = load::start(trial)?;
    listener.set_nonblocking(false)?;
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (mut stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let mut buffer = Vec::with_capacity(load::buffer_size(trial));
        let connection = async move {
            while let BufResult(Ok(1..), filled) = stream.read(buffer).await
                && let BufResult(Ok(()), sent) = stream.write_all(filled).await
            {
                buffer = sent;
                buffer.clear();
            }
        };
        rt::spawn(connection).detach();
    }
}
