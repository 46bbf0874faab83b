//! Timers, on every Rust runtime.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_lite::future::poll_once;

use super::rt::{self, time::sleep};
use crate::delays;
use crate::meter::{BATCH, Meter, Sample};
use crate::trial::Trial;

pub async fn cancel(trial: Trial) -> Result<Sample> {
    let waiting =
        (0..trial.size).map(|index| rt::spawn(async move { sleep(delays::distant(index)).await }));
    let _waiting: Vec<_> = waiting.collect();
    // Once it has slept, a runtime knows its next deadline and need not wake itself for later ones.
    sleep(Duration::from_millis(5)).await;
    sleep(Duration::from_millis(5)).await;
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        for index in 0..BATCH {
            let timer = pin!(sleep(delays::more_distant(index)));
            ensure!(poll_once(timer).await.is_none(), "a distant timer fired");
        }
        meter.count(BATCH);
    }
    meter.finish()
}

pub async fn fire(trial: Trial) -> Result<Sample> {
    let mut meter = Meter::start();
    let task = |index| async move {
        sleep(delays::scattered(index)).await;
    };
    let handles: Vec<_> = (0..trial.size).map(|index| rt::spawn(task(index))).collect();
    for handle in handles {
        ensure!(handle.await.is_ok(), "a timer did not fire");
    }
    meter.count(trial.size);
    meter.finish()
}

pub async fn lateness(trial: Trial) -> Result<Sample> {
    let mut delays = delays::short();
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        let (delay, began) = (delays(), Instant::now());
        sleep(delay).await;
        meter.record(began.elapsed().checked_sub(delay).context("a timer fired early")?);
        meter.count(1);
    }
    meter.finish()
}

/// `size` timers with periods of `LEAST` to `MOST` milliseconds, which start out of step.
pub async fn rearm<const LEAST: u64, const MOST: u64>(trial: Trial) -> Result<Sample> {
    static FIRED: AtomicUsize = AtomicUsize::new(0);
    let mut random = fastrand::Rng::with_seed(1);
    let start = |_| {
        let period = Duration::from_micros(random.u64(LEAST * 1000..MOST * 1000));
        let mut delay = period.mul_f64(random.f64());
        rt::spawn(async move {
            loop {
                sleep(delay).await;
                FIRED.fetch_add(1, Relaxed);
                delay = period;
            }
        })
    };
    let _timers: Vec<_> = (0..trial.size).map(start).collect();
    // The first sleep may be used up by starting the tasks.
    sleep(trial.length / 8).await;
    sleep(trial.length / 8).await;
    let (mut meter, fired_before) = (Meter::start(), FIRED.load(Relaxed));
    sleep(trial.length).await;
    meter.count(FIRED.load(Relaxed) - fired_before);
    meter.finish()
}
