//! Resident memory, on uvrt and tokio. It includes what the allocator adds to each block.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::AsyncReadExt;

use super::{rt, tcp};
use crate::delays;
use crate::meter::{Meter, Sample};
use crate::trial::Trial;

static WAITING: AtomicUsize = AtomicUsize::new(0);

pub async fn sleeping_tasks(trial: Trial) -> Result<Sample> {
    growth(trial, async {
        for _ in 0..trial.size {
            rt::spawn(async {
                WAITING.fetch_add(1, Relaxed);
                rt::time::sleep(delays::distant(0)).await;
                WAITING.fetch_sub(1, Relaxed);
            });
        }
        Ok(())
    })
    .await
}

pub async fn idle_connections(trial: Trial) -> Result<Sample> {
    let listener = rt::net::TcpListener::bind("127.0.0.1:0").await?;
    // Filled now, so that its pages are not charged to the runtime.
    let mut clients: Vec<_> = (0..trial.size).map(|_| None).collect();
    growth(trial, async {
        for slot in &mut clients {
            let (client, mut stream) = tcp::silent_connection(&listener).await?;
            *slot = Some(client);
            rt::spawn(async move {
                WAITING.fetch_add(1, Relaxed);
                // However the read ends, the connection is no longer idle.
                _ = stream.read(&mut [0]).await;
                WAITING.fetch_sub(1, Relaxed);
            });
        }
        Ok(())
    })
    .await
}

/// Runs `start`, and reads the memory once all `size` of its tasks are waiting.
async fn growth(trial: Trial, start: impl Future<Output = Result<()>>) -> Result<Sample> {
    rustix::thread::disable_transparent_huge_pages(true)?;
    let (mut meter, before) = (Meter::start(), resident_bytes()?);
    start.await?;
    while WAITING.load(Relaxed) != trial.size {
        rt::time::sleep(Duration::from_millis(1)).await;
    }
    meter.count(trial.size);
    Ok(Sample { bytes: Some(resident_bytes()? - before), ..meter.finish()? })
}

fn resident_bytes() -> Result<f64> {
    let summary = fs::read_to_string("/proc/self/smaps_rollup")?;
    let line = summary.lines().find_map(|line| line.strip_prefix("Anonymous:"));
    let kibibytes = line.context("no count of anonymous pages")?.trim_end_matches("kB");
    Ok(kibibytes.trim().parse::<f64>()? * 1024.0)
}
