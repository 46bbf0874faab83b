//! What uvrt and tokio offer around tasks and timers: sets, aborts, locals, timeouts and intervals.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::{Result, ensure};
use futures_lite::future::{self, yield_now as wake_self};
use tokio::sync::oneshot;

use super::rt::{self, task::JoinSet, time};
use super::{own, tasks};
use crate::delays;
use crate::meter::{Meter, Sample};
use crate::trial::Trial;

pub async fn join_set(trial: Trial) -> Result<Sample> {
    let (mut set, mut meter) = (JoinSet::new(), Meter::start());
    while meter.runs_for(trial.length) {
        (0..trial.size).for_each(|index| _ = set.spawn(async move { index + 1 }));
        let mut sum = 0;
        while let Some(result) = set.join_next().await {
            sum += result?;
        }
        ensure!(sum == trial.size * (trial.size + 1) / 2, "a task lost its result");
        meter.count(trial.size);
    }
    meter.finish()
}

pub async fn abort(trial: Trial) -> Result<Sample> {
    let (mut handles, mut meter) = (Vec::new(), Meter::start());
    while meter.runs_for(trial.length) {
        handles.extend((0..trial.size).map(|_| rt::spawn(pending::<()>())));
        // Behind the others in the queue, so they have been polled by the time it ends.
        rt::spawn(async {}).await?;
        handles.iter().for_each(|handle| handle.abort());
        for handle in handles.drain(..) {
            ensure!(handle.await.is_err_and(|error| error.is_cancelled()), "a task went on");
        }
        meter.count(trial.size);
    }
    meter.finish()
}

pub async fn task_local(trial: Trial) -> Result<Sample> {
    rt::task_local!(static KEY: usize);
    let read_later = || async {
        wake_self().await;
        assert_eq!(KEY.get(), 7);
    };
    tasks::side_by_side(trial, move || KEY.scope(7, read_later())).await
}

pub async fn spawn_from_afar(trial: Trial) -> Result<Sample> {
    let (remote, (finish, finished)) = (own::Remote::current(), oneshot::channel());
    let spawner = move || {
        let (mut handles, mut meter) = (Vec::new(), Meter::start());
        while meter.runs_for(trial.length) {
            handles.extend((0..trial.size).map(|index| remote.spawn(async move { index })));
            for (index, handle) in handles.drain(..).enumerate() {
                ensure!(future::block_on(handle)? == index, "a task lost its result");
            }
            meter.count(trial.size);
        }
        meter.finish()
    };
    thread::spawn(move || finish.send(spawner()));
    finished.await?
}

pub async fn timeouts(trial: Trial) -> Result<Sample> {
    let step = || async {
        assert!(time::timeout(delays::distant(0), wake_self()).await.is_ok(), "it timed out");
    };
    tasks::side_by_side(trial, step).await
}

pub async fn intervals<const SPEED_UP: u32>(trial: Trial) -> Result<Sample> {
    let ticks = Arc::new(AtomicUsize::new(0));
    for index in 0..trial.size {
        let ticks = ticks.clone();
        rt::spawn(async move {
            let mut interval = time::interval(delays::period(index) / SPEED_UP);
            loop {
                interval.tick().await;
                ticks.fetch_add(1, Relaxed);
            }
        });
    }
    time::sleep(trial.length / 4).await;
    let (mut meter, before) = (Meter::start(), ticks.load(Relaxed));
    time::sleep(trial.length).await;
    meter.count(ticks.load(Relaxed) - before);
    meter.finish()
}
