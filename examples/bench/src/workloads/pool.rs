//! Blocking jobs, on uvrt and tokio.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::rt::task::spawn_blocking;
use crate::meter::{Meter, Sample};
use crate::trial::Trial;

pub async fn bursts(trial: Trial) -> Result<Sample> {
    let mut handles = Vec::with_capacity(trial.size);
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        handles.extend((0..trial.size).map(|index| spawn_blocking(move || index)));
        for (index, handle) in handles.drain(..).enumerate() {
            ensure!(handle.await? == index, "a job lost its result");
        }
        meter.count(trial.size);
    }
    meter.finish()
}

/// No warm-up: how fast the pool grows is what this times.
pub async fn sleepers(trial: Trial) -> Result<Sample> {
    let mut meter = Meter::start();
    let start = |_| spawn_blocking(|| thread::sleep(Duration::from_millis(10)));
    for handle in (0..trial.size).map(start).collect::<Vec<_>>() {
        handle.await?;
    }
    meter.count(trial.size);
    meter.finish()
}
