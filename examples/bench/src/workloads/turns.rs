//! Whole turns of the event loop, on uvrt and tokio.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::io::AsyncReadExt;

use super::{rt, tasks, tcp};
use crate::meter::Sample;
use crate::trial::Trial;

pub async fn yield_now(trial: Trial) -> Result<Sample> {
    tasks::side_by_side(trial, rt::task::yield_now).await
}

pub async fn yield_beside_sockets(trial: Trial) -> Result<Sample> {
    let listener = rt::net::TcpListener::bind("127.0.0.1:0").await?;
    let mut readers = Vec::new();
    for _ in 0..trial.size {
        let (client, mut stream) = tcp::silent_connection(&listener).await?;
        readers.push((rt::spawn(async move { stream.read_u8().await }), client));
    }
    rt::time::sleep(Duration::from_millis(5)).await;
    let sample = yield_now(Trial { size: 1, ..trial }).await?;
    ensure!(readers.iter().all(|(reader, _)| !reader.is_finished()), "a socket was not idle");
    Ok(sample)
}

pub async fn cross_thread(trial: Trial) -> Result<Sample> {
    tasks::ping_pong(trial, |answerer| {
        thread::spawn(move || super::block_on(trial, answerer.run()))
    })
    .await
}
