//! monoio on io_uring.

use ::monoio::io::{AsyncReadRent, AsyncWriteRentExt};
use ::monoio::net::TcpListener;
use ::monoio::{IoUringDriver, RuntimeBuilder};
use anyhow::Result;

use crate::load;
use crate::meter::Sample;
use crate::trial::{Skip, Trial};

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
    let listener: std::net::TcpListener = load::start(trial)?;
    listener.set_nonblocking(false)?;
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (mut stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let mut buffer = Vec::with_capacity(load::buffer_size(trial));
        ::monoio::spawn(async move {
            while let (Ok(1..), filled) = stream.read(buffer).await
                && let (Ok(_), sent) = stream.write_all(filled).await
            {
                buffer = sent;
            }
        });
    }
}
