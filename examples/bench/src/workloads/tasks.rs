//! Spawning and waking, on every Rust runtime.

use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use futures_lite::future::yield_now as wake_self;
use tokio::sync::mpsc;

use super::rt;
use crate::meter::{BATCH, Meter, Sample};
use crate::trial::Trial;

pub async fn spawn(trial: Trial) -> Result<Sample> {
    let mut handles = Vec::with_capacity(trial.size);
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        handles.extend((0..trial.size).map(|index| rt::spawn(async move { index })));
        for (index, handle) in handles.drain(..).enumerate() {
            ensure!(handle.await.ok() == Some(index), "a task lost its result");
        }
        meter.count(trial.size);
    }
    meter.finish()
}

pub async fn self_wake(trial: Trial) -> Result<Sample> {
    side_by_side(trial, wake_self).await
}

/// Has `size` tasks await `step` over and over; often enough that spawning them does not show.
pub async fn side_by_side<F>(
    trial: Trial,
    step: impl Fn() -> F + Copy + Send + 'static,
) -> Result<Sample>
where
    F: Future<Output = ()> + Send + 'static,
{
    let steps = (10 * BATCH / trial.size).max(50);
    let task = move || async move {
        for _ in 0..steps {
            step().await;
        }
    };
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        let handles: Vec<_> = (0..trial.size).map(|_| rt::spawn(task())).collect();
        for handle in handles {
            ensure!(handle.await.is_ok(), "a task did not finish");
        }
        meter.count(trial.size * steps);
    }
    meter.finish()
}

/// Runs `size` tasks, each of which returns how much it did before the moment that it is given.
pub async fn race_the_clock<F>(trial: Trial, task: impl Fn(Instant) -> F) -> Result<Sample>
where
    F: Future<Output = Result<usize>> + super::Portable + 'static,
{
    let (mut meter, end) = (Meter::start(), Instant::now() + trial.length);
    for handle in (0..trial.size).map(|_| rt::spawn(task(end))).collect::<Vec<_>>() {
        meter.count(handle.await.map_err(|_| anyhow!("a task panicked"))??);
    }
    meter.finish()
}

pub async fn channel(trial: Trial) -> Result<Sample> {
    ping_pong(trial, |answerer| rt::spawn(answerer.run())).await
}

/// Times round trips to an [`Answerer`], which `start` sets going, `size` at a time.
pub async fn ping_pong<T>(trial: Trial, start: impl FnOnce(Answerer) -> T) -> Result<Sample> {
    let (ask, questions) = mpsc::channel(trial.size);
    let (answer, mut answers) = mpsc::channel(trial.size);
    let _running = start(Answerer { questions, answer });
    let (mut meter, rounds) = (Meter::start(), 100usize.div_ceil(trial.size));
    while meter.runs_for(trial.length) {
        for _ in 0..rounds {
            for number in 0..trial.size {
                ask.send(number).await?;
            }
            for number in 0..trial.size {
                ensure!(answers.recv().await == Some(number), "wrong answer");
            }
        }
        meter.count(rounds * trial.size);
    }
    meter.finish()
}

pub struct Answerer {
    questions: mpsc::Receiver<usize>,
    answer: mpsc::Sender<usize>,
}

impl Answerer {
    pub async fn run(mut self) -> Result<()> {
        while let Some(number) = self.questions.recv().await {
            self.answer.send(number).await?;
        }
        Ok(())
    }
}
