//! A trial: one row at one size on one runtime, in a process of its own.

use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::process::{self, Child, Command, Stdio};
use std::time::Duration;
use std::{env, fmt, hint, thread};

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit, setrlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::meter::Sample;
use crate::row::{Cores, Row};
use crate::rows;
use crate::runtimes::{self, Runtime};

const MOST_DESCRIPTORS: u64 = 1 << 14;

#[derive(clap::Args)]
pub struct Request {
    /// A name from `list`
    row: String,
    runtime: Runtime,
    /// Any size [default: the first at which the row has its target]
    #[arg(long)]
    size: Option<NonZeroUsize>,
    /// How long to measure, for a workload that repeats
    #[arg(long, default_value_t = 1000)]
    millis: u64,
    /// Build uvrt's loop with `Builder::spin(false)`
    #[arg(long)]
    no_spin: bool,
}

/// All that a workload is told.
#[derive(Clone, Copy)]
pub struct Trial {
    pub row: &'static Row,
    pub runtime: Runtime,
    pub size: usize,
    pub length: Duration,
    pub spin: bool,
    pub cores: [usize; 2],
}

impl Request {
    pub fn run(self) -> Result<Sample> {
        let row = rows::find(&self.row)?;
        let job = row.job(self.runtime);
        let job = job.with_context(|| format!("{} does not run on {}", row.name, self.runtime))?;
        let cores = choose_cores(row.cores)?;
        let hogged = cores.iter().filter(|_| row.cores == Cores::Hogged);
        let _hogs: Vec<Child> = hogged.map(|&core| start_hog(core)).collect::<Result<_>>()?;
        pin(if row.load.is_some() { &cores[..1] } else { &cores })?;

        let mut files = getrlimit(Resource::Nofile);
        files.current = files.maximum;
        setrlimit(Resource::Nofile, files)?;
        // Growing the table of descriptors takes milliseconds once there is a second thread.
        let highest =
            files.current.map_or(MOST_DESCRIPTORS, |limit| limit.min(MOST_DESCRIPTORS)) - 1;
        drop(rustix::io::fcntl_dupfd_cloexec(io::stdout(), highest as i32)?);

        let trial = Trial {
            row,
            runtime: self.runtime,
            size: self.size.map_or(row.judged[0], NonZeroUsize::get),
            length: Duration::from_millis(self.millis),
            spin: !self.no_spin,
            cores,
        };
        let is_per_core =
            self.runtime == Runtime::TokioPerCore || row.per_core.contains(&self.runtime);
        if is_per_core { runtimes::per_core(trial, job) } else { job(trial) }
    }
}

/// The first and last cores that this process may use, so `taskset` chooses them.
fn choose_cores(sharing: Cores) -> Result<[usize; 2]> {
    let allowed = sched_getaffinity(None)?;
    let mut cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
    let first = cores.next().context("no core is allowed")?;
    let last = cores.next_back().filter(|_| sharing != Cores::One);
    Ok([first, last.unwrap_or(first)])
}

/// Keeps this thread, and those that it starts later, on `cores`.
pub fn pin(cores: &[usize]) -> Result<()> {
    let mut set = CpuSet::new();
    cores.iter().for_each(|&core| set.set(core));
    Ok(sched_setaffinity(None, &set)?)
}

fn start_hog(core: usize) -> Result<Child> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["hog", &core.to_string()]);
    Ok(command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?)
}

/// Burns `core` until stdin closes, which it does however the trial ends.
pub fn hog(core: usize) -> Result<()> {
    pin(&[core])?;
    thread::spawn(|| {
        loop {
            hint::black_box(());
        }
    });
    io::stdin().read_to_end(&mut Vec::new())?;
    Ok(())
}

/// A directory beside the executable, because the usual one is often not on a disk.
pub fn scratch_dir() -> Result<TempDir> {
    Ok(TempDir::new_in(env::current_exe()?.with_file_name(""))?)
}

/// Runs `command` to its end and returns what it printed. A missing program is a [`Skip`].
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = match command.output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Err(Skip(format!("{program} is not on PATH")).into());
        }
        result => result.with_context(|| format!("cannot start {program}"))?,
    };
    let process::Output { status, stdout, stderr } = output;
    anyhow::ensure!(status.success(), "{status}: {}", String::from_utf8_lossy(&stderr).trim());
    Ok(String::from_utf8(stdout)?)
}

/// The error of a trial that this machine cannot run, with the reason.
#[derive(Debug)]
pub struct Skip(pub String);

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Skip {}

/// What a trial prints for the runner.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Measured(Sample),
    Skipped(String),
}

pub fn print_outcome(result: Result<Sample>) -> Result<()> {
    let outcome = match result {
        Ok(sample) => Outcome::Measured(sample),
        Err(error) => Outcome::Skipped(error.downcast::<Skip>()?.0),
    };
    println!("{}", serde_json::to_string(&outcome)?);
    Ok(())
}
