//! How a workload is started on each runtime.
//!
//! A file in `workloads/` is compiled once for each runtime that includes it, and finds that
//! runtime under the name `rt`. Every runtime runs its workload as a spawned task, because some
//! wake the future given to `block_on` by a slower path.
#![allow(clippy::duplicate_mod)]

pub mod bare;
#[cfg(feature = "peers")]
pub mod compio;
pub mod foreign;
#[cfg(feature = "peers")]
pub mod monoio;
#[cfg(feature = "peers")]
pub mod smol;
pub mod tokio;
pub mod uvrt;

use std::{fmt, thread};

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::meter::Sample;
use crate::row::{Division, Job};
use crate::trial::{self, Trial};

/// A round runs these in order, which puts uvrt next to both of its closest peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runtime {
    Tokio,
    Uvrt,
    /// The peer of a row on which uvrt has something switched on.
    UvrtPlain,
    TokioLocal,
    TokioMulti,
    TokioPerCore,
    Smol,
    Compio,
    Monoio,
    Libuv,
    Node,
    /// No runtime: the fewest system calls that do the work. It is the floor.
    Bare,
}

impl Runtime {
    /// The better of the current-thread runtime and `LocalRuntime` is reported as "tokio".
    pub fn shown_as(self) -> Self {
        if self == Self::TokioLocal { Self::Tokio } else { self }
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// Runs `job` on a pinned thread for each core that the row can use.
pub fn per_core(trial: Trial, job: Job) -> Result<Sample> {
    let (cores, size) = match trial.row.division {
        Division::Halves if trial.size > 1 => (&trial.cores[..], trial.size.div_ceil(2)),
        Division::Copies => (&trial.cores[..], trial.size),
        _ => (&trial.cores[..1], trial.size),
    };
    thread::scope(|scope| {
        let start = |&core| {
            scope.spawn(move || trial::pin(&[core]).and_then(|()| job(Trial { size, ..trial })))
        };
        let threads: Vec<_> = cores.iter().map(start).collect();
        threads.into_iter().try_fold(Sample::default(), |sum, thread| {
            Ok(merge(sum, thread.join().map_err(|_| anyhow!("a thread panicked"))??))
        })
    })
}

/// Joins the samples of two threads that ran side by side.
fn merge(first: Sample, second: Sample) -> Sample {
    // Each thread has measured the CPU of the whole process.
    let longer = if first.wall > second.wall { first } else { second };
    Sample { ops: first.ops + second.ops, ..longer }
}

/// Stands in for `Send` on a runtime that does not ask for it.
#[cfg(feature = "peers")]
pub trait Anything {}

#[cfg(feature = "peers")]
impl<T> Anything for T {}

/// Gives a join handle the `Result` that tokio's has, at no cost in size or time.
#[cfg(feature = "peers")]
fn never_failing<T>(
    mut handle: impl Future<Output = T> + Unpin,
) -> impl Future<Output = Result<T, std::convert::Infallible>> {
    std::future::poll_fn(move |cx| std::pin::Pin::new(&mut handle).poll(cx).map(Ok))
}
