//! Runs trials in rounds, so that a slow spell of the machine falls on both sides of a ratio.

use std::env;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::report::{Case, Report, Series};
use crate::row::Row;
use crate::runtimes::Runtime;
use crate::trial::{Outcome, output_of};
use crate::{rows, table};

#[derive(clap::Args)]
pub struct Options {
    /// Run the rows whose names contain one of these; `=NAME` is that row alone
    filters: Vec<String>,
    /// Shorter trials, fewer pairs, and no clean build
    #[arg(long)]
    quick: bool,
    /// Print JSON, with every sample, in place of the table
    #[arg(long)]
    json: bool,
    /// Build uvrt's loop with `Builder::spin(false)`
    #[arg(long)]
    no_spin: bool,
    /// Run only these peers; `tokio` includes `tokio-local`
    #[arg(long, value_delimiter = ',')]
    peers: Vec<Runtime>,
    /// Run only the sizes at which a row has its target
    #[arg(long)]
    judged: bool,
    /// Run this many pairs, however long they take
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pairs: Option<u32>,
}

struct Effort {
    trial: Duration,
    /// Every runtime runs this many rounds.
    least_rounds: u32,
    /// The runtimes that decide a target go on for this long, and for the second while it is close.
    judging: [Duration; 2],
}

const FULL: Effort = Effort {
    trial: Duration::from_millis(70),
    least_rounds: 3,
    judging: [Duration::from_secs(2), Duration::from_secs(12)],
};
const QUICK: Effort = Effort {
    trial: Duration::from_millis(30),
    least_rounds: 1,
    judging: [Duration::from_millis(500); 2],
};

pub fn run(options: &Options) -> Result<()> {
    ensure!(!cfg!(debug_assertions), "a debug build says nothing about speed: add --release");
    let cases = options.cases()?;
    let bar = ProgressBar::new(cases.len() as u64);
    bar.set_style(ProgressStyle::with_template("{elapsed:>4} [{bar:40}] {pos}/{len} {msg}")?);
    let show = |text: String| {
        if !options.json {
            bar.suspend(|| print!("{text}"));
        }
    };

    let mut report = Report::new()?;
    show(table::head(&report));
    for (row, size) in cases {
        bar.set_message(format!("{} {size}", row.name));
        let previous = report.cases.last();
        let case = Case::judge(row, size, options.measure(row, size, previous), previous);
        show(table::lines(&case));
        report.cases.push(case);
        bar.inc(1);
    }
    bar.finish_and_clear();
    show(table::foot(&report));
    if options.json {
        println!("{}", serde_json::to_string(&report)?);
    }
    let mut series = report.cases.iter().flat_map(|case| &case.series);
    ensure!(series.all(|series| series.failed.is_none()), "some trials failed");
    Ok(())
}

impl Options {
    fn cases(&self) -> Result<Vec<(&'static Row, usize)>> {
        let matches = |filter: &String, row: &Row| match filter.strip_prefix('=') {
            Some(name) => row.name == name,
            None => row.name.contains(filter),
        };
        for filter in &self.filters {
            let known = rows::all().iter().any(|row| matches(filter, row));
            ensure!(known, "no row matches {filter:?}; `list` shows them all");
        }
        let chosen = rows::all().iter().filter(|row| match &self.filters[..] {
            [] => !(self.quick && row.slow),
            filters => filters.iter().any(|filter| matches(filter, row)),
        });
        let sizes = |row: &Row| if self.judged { row.judged } else { row.sizes };
        Ok(chosen.flat_map(|row| sizes(row).iter().map(move |&size| (row, size))).collect())
    }

    fn includes(&self, runtime: Runtime) -> bool {
        let named = |&peer| peer == runtime || peer == runtime.shown_as();
        runtime == Runtime::Uvrt || self.peers.is_empty() || self.peers.iter().any(named)
    }

    /// Sample `n` of every series comes from round `n`. Every other round runs backwards.
    fn measure(&self, row: &Row, size: usize, previous: Option<&Case>) -> Vec<Series> {
        let effort = if self.quick { QUICK } else { FULL };
        let least = self.pairs.unwrap_or(effort.least_rounds);
        let runtimes = row.jobs.iter().map(|job| job.0).filter(|&runtime| self.includes(runtime));
        let mut all: Vec<Series> = runtimes.map(Series::new).collect();
        all.sort_by_key(|series| series.runtime);
        let decides = |runtime: Runtime| {
            matches!(runtime.shown_as(), Runtime::Uvrt | Runtime::Tokio)
                || row.targets.iter().any(|target| target.0 == runtime)
        };

        let began = Instant::now();
        for round in 0.. {
            let is_judged = self.pairs.is_none() && !row.slow && row.is_judged_at(size);
            let patience = || {
                effort.judging[usize::from(Case::judge(row, size, all.clone(), previous).is_close)]
            };
            if round >= least && !(is_judged && began.elapsed() < patience()) {
                break;
            }
            for series in &mut all {
                let able = series.skipped.is_none() && series.failed.is_none();
                if able && (round < least || decides(series.runtime)) {
                    match self.trial(row, size, series.runtime, effort.trial * row.stretch) {
                        Ok(Outcome::Measured(sample)) => series.samples.push(sample),
                        Ok(Outcome::Skipped(reason)) => series.skipped = Some(reason),
                        Err(error) => series.failed = Some(format!("{error:#}")),
                    }
                }
            }
            all.reverse();
        }
        all.sort_by_key(|series| series.runtime);
        all
    }

    fn trial(&self, row: &Row, size: usize, runtime: Runtime, length: Duration) -> Result<Outcome> {
        let mut command = Command::new("timeout");
        command.args(["--foreground", "--verbose", if row.slow { "15m" } else { "60s" }]);
        command.arg(env::current_exe()?).args(["run", row.name, &runtime.to_string()]);
        command.args([format!("--size={size}"), format!("--millis={}", length.as_millis())]);
        command.args(self.no_spin.then_some("--no-spin"));
        Ok(serde_json::from_str(&output_of(&mut command)?)?)
    }
}
