//! Everything that is timed. Three sizes are a small one, a large one and ten times the large one.

use std::sync::LazyLock;

use anyhow::{Context, Result};

use crate::row::{Cores, Job, Metric, Row, row};
use crate::runtimes::Runtime::*;
use crate::runtimes::uvrt::callbacks;
use crate::runtimes::{self, bare, foreign};
use crate::{clean_build, load};

/// The row that the chart draws as a curve.
pub const CPU_CURVE: &str = "paced-even";

/// The job that runs an async workload of `runtimes::$runtime`.
macro_rules! job {
    ($runtime:ident, $($workload:tt)+) => {
        (|trial| runtimes::$runtime::run(trial, runtimes::$runtime::$($workload)+)) as Job
    };
}

/// A workload on tokio's four flavours.
macro_rules! tokio {
    ($($workload:tt)+) => {
        [Tokio, TokioLocal, TokioMulti, TokioPerCore].map(|flavour| (flavour, job!(tokio, $($workload)+)))
    };
}

/// One source on uvrt and on tokio.
macro_rules! both {
    ($($workload:tt)+) => {
        tokio!($($workload)+).into_iter().chain([(Uvrt, job!(uvrt, $($workload)+))])
    };
}

/// A workload on smol, compio and monoio.
#[cfg(feature = "peers")]
macro_rules! others {
    ($($workload:tt)+) => {[
        (Smol, job!(smol, $($workload)+)),
        (Compio, job!(compio, $($workload)+)),
        (Monoio, job!(monoio, $($workload)+)),
    ]};
}

#[cfg(not(feature = "peers"))]
macro_rules! others {
    ($($workload:tt)+) => {{
        let skip: Job =
            |_| Err(crate::trial::Skip("built without the feature `peers`".into()).into());
        [Smol, Compio, Monoio].map(|peer| (peer, skip))
    }};
}

/// A workload of the callback face, beside its namesake in libuv.
macro_rules! beside_libuv {
    ($workload:ident) => {
        [
            (Uvrt, callbacks::$workload as Job),
            (Libuv, |trial| foreign::libuv(trial, stringify!($workload))),
        ]
    };
}

// After the macros, which they use.
mod guards;
mod network;
mod scheduling;
mod system;

pub fn all() -> &'static [Row] {
    static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
        [scheduling::rows, network::rows, system::rows, guards::rows]
            .into_iter()
            .flat_map(|rows| rows())
            .collect()
    });
    &ROWS
}

pub fn find(name: &str) -> Result<&'static Row> {
    let row = all().iter().find(|row| row.name == name);
    row.with_context(|| format!("no row is named {name:?}; `list` shows them all"))
}
