//! The vocabulary of the table in `rows`.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::load::Load;
use crate::meter::Sample;
use crate::runtimes::Runtime;
use crate::trial::Trial;

/// One runtime's side of a row.
pub type Job = fn(Trial) -> Result<Sample>;

/// The cost by which a row compares runtimes. Less is always better.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    #[default]
    Time,
    Cpu,
    UserCpu,
    P50,
    P99,
    Bytes,
}

impl Metric {
    /// Nanoseconds or bytes for each operation, if the workload measures this.
    pub fn of(self, sample: &Sample) -> Option<f64> {
        let ops = sample.ops as f64;
        match self {
            Self::Time => Some(sample.wall / ops),
            Self::Cpu => Some(sample.cpu / ops),
            Self::UserCpu => Some(sample.user / ops),
            Self::P50 => sample.p50,
            Self::P99 => sample.p99,
            Self::Bytes => Some(sample.bytes? / ops),
        }
    }
}

/// How a trial shares its two cores.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cores {
    /// A server has one and its load the other. A workload without load has both.
    #[default]
    Two,
    /// Everything runs on one.
    One,
    /// As `Two`, with a process that never sleeps on each.
    Hogged,
}

/// How the work is divided among runtimes that have a core each.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Division {
    /// It cannot be: the first does it all.
    #[default]
    Whole,
    /// Each has half of the size.
    Halves,
    /// Each does the same.
    Copies,
}

#[derive(Default)]
pub struct Row {
    pub name: &'static str,
    /// What an operation is, and what the size counts.
    pub about: &'static str,
    pub sizes: &'static [usize],
    /// The sizes at which the targets apply.
    pub judged: &'static [usize],
    pub jobs: Vec<(Runtime, Job)>,
    pub metric: Metric,
    /// The least that a peer's cost, divided by uvrt's, should be.
    pub targets: Vec<(Runtime, f64)>,
    /// From the last size but one to the last, uvrt's cost should grow no faster than tokio's.
    pub scales: bool,
    /// uvrt's cost should be nothing at all.
    pub free: bool,
    /// It gets the fewest pairs, and none in a quick run.
    pub slow: bool,
    pub cores: Cores,
    pub division: Division,
    /// The runtimes, beside `tokio-per-core`, of which there is one for each core.
    pub per_core: &'static [Runtime],
    pub load: Option<Load>,
    /// How many times longer than usual a trial runs.
    pub stretch: u32,
}

pub fn row(name: &'static str, sizes: &'static [usize], about: &'static str) -> Row {
    Row { name, about, sizes, judged: sizes, stretch: 1, ..Row::default() }
}

impl Row {
    pub fn on(mut self, jobs: impl IntoIterator<Item = (Runtime, Job)>) -> Self {
        self.jobs.extend(jobs);
        self
    }

    pub fn with(self, runtime: Runtime, job: Job) -> Self {
        self.on([(runtime, job)])
    }

    pub fn halves(self) -> Self {
        Self { division: Division::Halves, ..self }
    }

    pub fn copies(self) -> Self {
        Self { division: Division::Copies, ..self }
    }

    pub fn per_core(self, per_core: &'static [Runtime]) -> Self {
        Self { per_core, ..self }
    }

    pub fn target(mut self, peer: Runtime, ratio: f64) -> Self {
        self.targets.push((peer, ratio));
        self
    }

    pub fn judged_at(self, judged: &'static [usize]) -> Self {
        Self { judged, ..self }
    }

    pub fn by(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    pub fn scales(self) -> Self {
        Self { scales: true, ..self }
    }

    pub fn free(self) -> Self {
        Self { free: true, ..self }
    }

    pub fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    pub fn cores(self, cores: Cores) -> Self {
        Self { cores, ..self }
    }

    pub fn under(self, load: Load) -> Self {
        Self { load: Some(load), ..self }
    }

    pub fn stretch(self, stretch: u32) -> Self {
        Self { stretch, ..self }
    }

    pub fn job(&self, runtime: Runtime) -> Option<Job> {
        lookup(&self.jobs, runtime)
    }

    /// Whether any verdict rests on this size.
    pub fn is_judged_at(&self, size: usize) -> bool {
        let has_target = self.free || !self.targets.is_empty();
        has_target && self.judged.contains(&size) || self.scales && self.sizes[1..].contains(&size)
    }

    pub fn target_at(&self, size: usize, peer: Runtime) -> Option<f64> {
        lookup(&self.targets, peer.shown_as()).filter(|_| self.judged.contains(&size))
    }
}

fn lookup<T: Copy>(entries: &[(Runtime, T)], runtime: Runtime) -> Option<T> {
    entries.iter().find(|entry| entry.0 == runtime).map(|entry| entry.1)
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:24}{}\n{:24}{:?} on", self.name, self.about, "", self.sizes)?;
        self.jobs.iter().try_for_each(|(runtime, _)| write!(f, " {runtime}"))
    }
}
