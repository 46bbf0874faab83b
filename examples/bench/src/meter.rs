//! Measures the time and CPU that a process spends on a number of operations.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// Operations of a few nanoseconds run this many times between readings of the clock.
pub const BATCH: usize = 1000;

/// What one trial measured. Times are totals, in nanoseconds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sample {
    pub ops: u64,
    pub wall: f64,
    /// CPU of every thread of the process under test, in user and kernel mode.
    pub cpu: f64,
    pub user: f64,
    pub p50: Option<f64>,
    pub p99: Option<f64>,
    /// Growth of resident memory.
    pub bytes: Option<f64>,
    /// The share of the time in which the load had nothing to do but wait for the server.
    pub load_slack: Option<f64>,
}

pub struct Meter {
    pid: u32,
    began: Instant,
    cpu_before: Cpu,
    ops: u64,
    latencies: Vec<Duration>,
    warming_up: bool,
}

impl Meter {
    /// Starts to measure this process.
    pub fn start() -> Self {
        Self::watch(std::process::id())
    }

    /// Starts to measure the process `pid`.
    pub fn watch(pid: u32) -> Self {
        Self {
            pid,
            cpu_before: Cpu::of(pid),
            began: Instant::now(),
            ops: 0,
            latencies: Vec::new(),
            warming_up: true,
        }
    }

    /// The condition of a timed loop: true through a warm-up, which is thrown away, and then for
    /// `length`. Each of the two runs the loop's body at least once.
    pub fn runs_for(&mut self, length: Duration) -> bool {
        let elapsed = self.began.elapsed();
        if self.warming_up && self.ops > 0 && elapsed >= length / 4 {
            *self = Self::watch(self.pid);
            self.warming_up = false;
        }
        self.ops == 0 || self.warming_up || elapsed < length
    }

    pub fn count(&mut self, ops: usize) {
        self.ops += ops as u64;
    }

    pub fn record(&mut self, latency: Duration) {
        self.latencies.push(latency);
    }

    pub fn finish(mut self) -> Result<Sample> {
        let wall = self.began.elapsed().as_nanos() as f64;
        let (before, after) = (self.cpu_before, Cpu::of(self.pid));
        ensure!(self.ops > 0, "no operation finished");
        let cpu = after.exact - before.exact;
        let user_share =
            (after.user_ticks - before.user_ticks) / (after.all_ticks - before.all_ticks).max(1.0);
        self.latencies.sort_unstable();
        let percentile = |rank: usize| {
            let latency = self.latencies.get(self.latencies.len() * rank / 100)?;
            Some(latency.as_nanos() as f64)
        };
        Ok(Sample {
            ops: self.ops,
            wall,
            cpu,
            user: cpu * user_share,
            p50: percentile(50),
            p99: percentile(99),
            ..Sample::default()
        })
    }
}

/// Linux counts a process's CPU exactly, but tells user from kernel mode only at each timer tick.
struct Cpu {
    all_ticks: f64,
    user_ticks: f64,
    exact: f64,
}

impl Cpu {
    fn of(pid: u32) -> Self {
        // The kernel's `CPUCLOCK_PROF`, `CPUCLOCK_VIRT` and `CPUCLOCK_SCHED`, in that order.
        let [all_ticks, user_ticks, exact] =
            [0, 1, 2].map(|kind| read_clock(!(pid as i32) << 3 | kind));
        Self { all_ticks, user_ticks, exact }
    }
}

#[allow(unsafe_code)]
fn read_clock(id: libc::clockid_t) -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the write, and a bad id is only an error.
    let status = unsafe { libc::clock_gettime(id, &mut time) };
    assert_eq!(status, 0, "the process under test is gone");
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}
