//! smol, as a `LocalExecutor` under `smol::block_on`: its fastest form on one thread.

use std::net::TcpListener;

use ::smol::io::{AsyncReadExt, AsyncWriteExt};
use ::smol::{Async, LocalExecutor};
use anyhow::Result;

use crate::load;
use crate::meter::Sample;
use crate::trial::Trial;

#[path = "../workloads/tasks.rs"]
pub mod tasks;
#[path = "../workloads/timers.rs"]
pub mod timers;

thread_local! {
    static EXECUTOR: &'static LocalExecutor<'static> = Box::leak(Box::default());
}

mod rt {
    pub fn spawn<T: 'static>(
        future: impl Future<Output = T> + 'static,
    ) -> impl Future<Output = Result<T, std::convert::Infallible>> {
        crate::runtimes::never_failing(super::EXECUTOR.with(|executor| executor.spawn(future)))
    }

    pub mod time {
        pub fn sleep(duration: std::time::Duration) -> smol::Timer {
            smol::Timer::after(duration)
        }
    }
}

pub fn run<F>(trial: Trial, workload: fn(Trial) -> F) -> Result<Sample>
where
    F: Future<Output = Result<Sample>> + 'static,
{
    EXECUTOR.with(|executor| ::smol::block_on(executor.run(executor.spawn(workload(trial)))))
}

pub async fn echo(trial: Trial) -> Result<Sample> {
    let listener = Async::<TcpListener>::new(load::start(trial)?)?;
    loop {
        let (mut stream, _) = listener.accept().await?;
        stream.get_ref().set_nodelay(true)?;
        let mut buffer = vec![0; load::buffer_size(trial)];
        let connection = async move {
            while let Ok(count @ 1..) = stream.read(&mut buffer).await
                && stream.write_all(&buffer[..count]).await.is_ok()
            {}
        };
        EXECUTOR.with(|executor| executor.spawn(connection).detach());
    }
}
