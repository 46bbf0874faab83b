//! Turns samples into ratios and verdicts. These types are the format of `--json`.

use std::{env, fs, thread};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::meter::Sample;
use crate::row::{Metric, Row};
use crate::runtimes::{Runtime, foreign};

/// A target of 1.0x is met from here.
const TIE: f64 = 0.97;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub arguments: Vec<String>,
    pub machine: String,
    pub cases: Vec<Case>,
}

impl Report {
    pub fn new() -> Result<Self> {
        let cpus = fs::read_to_string("/proc/cpuinfo")?;
        let model = cpus.lines().find_map(|line| line.strip_prefix("model name\t: "));
        let machine = format!(
            "{} x {}, Linux {}{}",
            thread::available_parallelism()?,
            model.unwrap_or(env::consts::ARCH),
            fs::read_to_string("/proc/sys/kernel/osrelease")?.trim(),
            foreign::versions(),
        );
        Ok(Self { arguments: env::args().skip(1).collect(), machine, cases: Vec::new() })
    }
}

/// One row at one size.
#[derive(Serialize, Deserialize)]
pub struct Case {
    pub row: String,
    pub size: usize,
    pub metric: Metric,
    pub series: Vec<Series>,
    pub comparisons: Vec<Comparison>,
    /// A sentence for each target that was not met.
    pub missed: Vec<String>,
    /// Whether more pairs could well change a verdict, either way.
    pub is_close: bool,
}

/// The trials of one runtime.
#[derive(Clone, Serialize, Deserialize)]
pub struct Series {
    pub runtime: Runtime,
    pub samples: Vec<Sample>,
    pub skipped: Option<String>,
    pub failed: Option<String>,
}

/// A peer's cost divided by uvrt's, pair by pair: above 1, uvrt is ahead.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub peer: Runtime,
    pub median: f64,
    pub quartiles: [f64; 2],
    pub pairs: usize,
    pub target: Option<f64>,
}

impl Series {
    pub fn new(runtime: Runtime) -> Self {
        Self { runtime, samples: Vec::new(), skipped: None, failed: None }
    }

    pub fn median(&self, value: impl Fn(&Sample) -> Option<f64>) -> Option<f64> {
        Some(quartiles(self.samples.iter().filter_map(value))?[1])
    }

    pub fn cost(&self, metric: Metric) -> Option<f64> {
        if metric == Metric::UserCpu && !self.samples.is_empty() {
            // A short trial sees so few ticks in user mode that the median would often be zero.
            let total = |part: fn(&Sample) -> f64| self.samples.iter().map(part).sum::<f64>();
            return Some(total(|sample| sample.user) / total(|sample| sample.ops as f64));
        }
        self.median(|sample| metric.of(sample))
    }
}

impl Comparison {
    fn least(&self) -> Option<f64> {
        self.target.map(|target| if target == 1.0 { TIE } else { target })
    }

    pub fn met(&self) -> Option<bool> {
        self.least().map(|least| self.median >= least)
    }

    /// Whether `ratio` is inside the 95% interval of the median, as the notch of a box plot has it.
    fn could_be(&self, ratio: f64) -> bool {
        let [low, high] = self.quartiles;
        // Few pairs say little about the spread.
        let spread = (high - low).max(self.median * if self.pairs < 8 { 0.2 } else { 0.0 });
        (ratio - self.median).abs() <= 1.58 * spread / (self.pairs as f64).sqrt()
    }
}

impl Case {
    pub fn judge(row: &Row, size: usize, series: Vec<Series>, previous: Option<&Case>) -> Self {
        let mut case = Self {
            row: row.name.to_owned(),
            size,
            metric: row.metric,
            series,
            comparisons: Vec::new(),
            missed: Vec::new(),
            is_close: false,
        };
        case.comparisons = case.shown().filter_map(|peer| case.compare(row, peer)).collect();
        case.missed = case.missed_ratios();
        case.is_close = case
            .comparisons
            .iter()
            .any(|each| each.least().is_some_and(|least| each.could_be(least)));
        if row.scales
            && row.sizes.last() == Some(&size)
            && let Some(smaller) = previous.filter(|previous| previous.row == case.row)
        {
            case.judge_growth(smaller);
        }
        let ours = case.of(Runtime::Uvrt).map_or(&[][..], |series| &series.samples);
        if row.free && ours.iter().any(|sample| row.metric.of(sample) != Some(0.0)) {
            case.missed.push("should cost nothing".to_owned());
        }
        case
    }

    pub fn of(&self, runtime: Runtime) -> Option<&Series> {
        self.series.iter().find(|series| series.runtime == runtime)
    }

    pub fn against(&self, peer: Runtime) -> Option<&Comparison> {
        self.comparisons.iter().find(|comparison| comparison.peer.shown_as() == peer.shown_as())
    }

    /// uvrt, then the peers, less the worse of tokio's two single-threaded flavours.
    pub fn shown(&self) -> impl Iterator<Item = &Series> {
        let cost = |runtime| self.of(runtime)?.cost(self.metric);
        let worse = match (cost(Runtime::Tokio), cost(Runtime::TokioLocal)) {
            (Some(current), Some(local)) if local < current => Some(Runtime::Tokio),
            (Some(_), Some(_)) => Some(Runtime::TokioLocal),
            _ => None,
        };
        let is_peer =
            move |series: &&Series| ![worse, Some(Runtime::Uvrt)].contains(&Some(series.runtime));
        self.of(Runtime::Uvrt).into_iter().chain(self.series.iter().filter(is_peer))
    }

    fn compare(&self, row: &Row, peer: &Series) -> Option<Comparison> {
        let ours = self.of(Runtime::Uvrt).filter(|ours| ours.runtime != peer.runtime)?;
        let pairs = peer.samples.iter().zip(&ours.samples);
        let ratios =
            pairs.filter_map(|(theirs, ours)| Some(row.metric.of(theirs)? / row.metric.of(ours)?));
        let [low, median, high] = quartiles(ratios.filter(|ratio| ratio.is_finite()))?;
        let target = row.target_at(self.size, peer.runtime);
        Some(Comparison {
            peer: peer.runtime,
            median,
            quartiles: [low, high],
            pairs: peer.samples.len(),
            target,
        })
    }

    fn missed_ratios(&self) -> Vec<String> {
        let missed = self.comparisons.iter().filter(|comparison| comparison.met() == Some(false));
        let describe = |Comparison { peer, median, target, .. }: &Comparison| {
            Some(format!("{median:.2}x of {}, short of {:.2}x", peer.shown_as(), (*target)?))
        };
        missed.filter_map(describe).collect()
    }

    fn judge_growth(&mut self, smaller: &Case) {
        let Some((before, now)) = smaller.against(Runtime::Tokio).zip(self.against(Runtime::Tokio))
        else {
            return;
        };
        let (growth, from) = (before.median / now.median, smaller.size);
        self.is_close |= now.could_be(before.median * TIE);
        if growth * TIE > 1.0 {
            self.missed.push(format!("cost grew {growth:.2}x as much as tokio's from size {from}"));
        }
    }
}

/// The lower quartile, the median and the upper quartile, interpolated between neighbours.
fn quartiles(values: impl Iterator<Item = f64>) -> Option<[f64; 3]> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)? as f64;
    Some([0.25, 0.5, 0.75].map(|rank| {
        let place = last * rank;
        let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::row;

    fn series(runtime: Runtime, walls: &[f64]) -> Series {
        let samples = walls.iter().map(|&wall| Sample { ops: 1, wall, ..Sample::default() });
        Series { samples: samples.collect(), ..Series::new(runtime) }
    }

    fn judge(row: &Row, size: usize, [ours, tokio]: [f64; 2], previous: Option<&Case>) -> Case {
        let series = vec![series(Runtime::Uvrt, &[ours]), series(Runtime::Tokio, &[tokio])];
        Case::judge(row, size, series, previous)
    }

    #[test]
    fn ratios_are_taken_pair_by_pair_against_the_better_tokio() {
        let all = vec![
            series(Runtime::Tokio, &[90.0, 90.0, 90.0]),
            series(Runtime::Uvrt, &[10.0, 20.0, 40.0]),
            series(Runtime::TokioLocal, &[30.0, 20.0, 80.0]),
        ];
        let case = Case::judge(&row("a", &[1], "").target(Runtime::Tokio, 2.3), 1, all, None);
        let [only] = &case.comparisons[..] else { panic!("one tokio is compared") };
        assert_eq!(
            (only.peer, only.median, only.quartiles),
            (Runtime::TokioLocal, 2.0, [1.5, 2.5])
        );
        assert_eq!(case.missed, ["2.00x of tokio, short of 2.30x"]);
    }

    #[test]
    fn only_a_tie_allows_for_noise_and_only_judged_sizes_miss() {
        let misses = |target, size, tokio| {
            let row = row("a", &[1, 2], "").judged_at(&[1]).target(Runtime::Tokio, target);
            judge(&row, size, [100.0, tokio], None).missed.len()
        };
        assert_eq!([misses(1.0, 1, 98.0), misses(1.0, 1, 96.0)], [0, 1]);
        assert_eq!([misses(2.0, 1, 199.0), misses(2.0, 2, 199.0)], [1, 0]);
    }

    #[test]
    fn growing_faster_than_tokio_is_a_miss() {
        let row = row("a", &[1, 10], "").scales();
        let small = judge(&row, 1, [10.0, 40.0], None);
        assert!(judge(&row, 10, [20.0, 80.0], Some(&small)).missed.is_empty());
        assert_eq!(judge(&row, 10, [30.0, 80.0], Some(&small)).missed.len(), 1);
    }

    #[test]
    fn a_verdict_is_close_on_either_side_of_the_target() {
        let row = row("a", &[1], "").target(Runtime::Tokio, 2.0);
        let close =
            [100.0, 190.0, 210.0, 400.0].map(|tokio| judge(&row, 1, [100.0, tokio], None).is_close);
        assert_eq!(close, [false, true, true, false]);
    }

    #[test]
    fn any_cost_misses_a_free_row() {
        let row = row("a", &[1], "").free();
        assert!(judge(&row, 1, [0.0, 0.0], None).missed.is_empty());
        assert_eq!(judge(&row, 1, [1.0, 5.0], None).missed, ["should cost nothing"]);
    }
}
