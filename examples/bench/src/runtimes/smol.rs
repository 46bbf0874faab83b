//! smol, as a `LocalExecutor` under `smol::block_on`: its fastest form on one thread.

use std::io;
use std::net::{SocketAddr, TcpStream};

use ::smol::io::{AsyncReadExt, AsyncWriteExt};
use ::smol::{Async, LocalExecutor};
use anyhow::Result;

use super::Anything as Portable;
use crate::load;
use crate::meter::Sample;
use crate::trial::Trial;

#[path = "../workloads/clients.rs"]
pub mod clients;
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
    serve_echo(trial, load::start(trial)?).await
}

async fn serve_echo(trial: Trial, listener: std::net::TcpListener) -> Result<Sample> {
    let listener = Async::new(listener)?;
    loop {
        let (mut stream, _) = listener.accept().await?;
        stream.get_ref().set_nodelay(true)?;
        let mut buffer = vec![0; load::buffer_size(trial)];
        let connection = async move {
            while let count @ 1.. = stream.read(&mut buffer).await? {
                for reply in load::replies(trial, count) {
                    stream.write_all(&buffer[reply]).await?;
                }
            }
            io::Result::Ok(())
        };
        EXECUTOR.with(|executor| executor.spawn(connection).detach());
    }
}

async fn connect(address: SocketAddr) -> io::Result<Async<TcpStream>> {
    let stream = Async::<TcpStream>::connect(address).await?;
    stream.get_ref().set_nodelay(true).map(|()| stream)
}

async fn exchange(stream: &mut Async<TcpStream>, mut message: Vec<u8>) -> io::Result<Vec<u8>> {
    stream.write_all(&message).await?;
    message.iter_mut().for_each(|byte| *byte = !*byte);
    stream.read_exact(&mut message).await.map(|()| message)
}
