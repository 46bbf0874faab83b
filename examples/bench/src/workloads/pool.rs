//! Blocking jobs, on uvrt and tokio.

use std::thread;
use std::time::{Duration, Instant};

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

/// Has `size` tasks each repeat a `step` that goes through the pool.
pub async fn side_by_side<F>(
    trial: Trial,
    step: impl Fn() -> F + Clone + Send + 'static,
) -> Result<Sample>
where
    F: Future<Output = Result<()>> + Send,
{
    let task = |end| {
        let step = step.clone();
        async move {
            let mut count = 0;
            while Instant::now() < end {
                step().await?;
                count += 1;
            }
            Ok(count)
        }
    };
    super::tasks::race_the_clock(trial, task).await
}

/// Each job comes after a pause in which every thread has gone to sleep.
pub async fn sparse(trial: Trial) -> Result<Sample> {
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        super::rt::time::sleep(Duration::from_millis(1)).await;
        let began = Instant::now();
        ensure!(spawn_blocking(|| 7).await? == 7, "a job lost its result");
        meter.record(began.elapsed());
        meter.count(1);
    }
    meter.finish()
}
