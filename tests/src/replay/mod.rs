//! Replays programs recorded on Node and on libuv through uvrt's public API, and compares traces.
//!
//! A file holds one JSON object a line; `tests/conformance/README.md` describes the two formats.

mod case;
mod json;
mod libuv;
mod libuv_program;
mod node;
mod node_program;
mod trace;

use std::fmt;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use case::Case;

/// Cases on the real clock mostly sleep, so far more of them than there are cores run at once.
const CASES_AT_ONCE: usize = 32;

/// The clock that Node cases run on. No libuv case depends on time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    /// The system's. A stall can reorder timers, so a case that differs is run again.
    Real,
    /// The paused one. A case gets one attempt.
    Paused,
}

/// How to replay a file.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The clock that Node cases run on.
    pub clock: Clock,
    /// How long a case may run before it counts as hung.
    pub time_limit: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { clock: Clock::Real, time_limit: Duration::from_secs(20) }
    }
}

/// The result of a replay. It prints as each failure and then `N passed, N failed`.
#[derive(Debug, Default)]
pub struct Report {
    /// How many cases gave the expected trace.
    pub passed: usize,
    /// How many of those needed more than one attempt.
    pub retried: usize,
    /// What went wrong on each other line, in the file's order.
    pub failures: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for failure in &self.failures {
            writeln!(out, "{failure}")?;
        }
        if self.retried > 0 {
            writeln!(out, "{} needed another attempt", self.retried)?;
        }
        write!(out, "{} passed, {} failed", self.passed, self.failures.len())
    }
}

/// Replays every case in `text`. A line that is no case, and a case that hangs or panics, fails
/// alone; the thread of a hung case is left behind.
pub fn replay(text: &str, settings: Settings) -> Report {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let lines = Mutex::new(lines.filter(|(_, line)| !line.trim().is_empty()));
    let next_line = || lines.lock().unwrap().next();
    let verdicts = Mutex::new(Vec::<(usize, _)>::new());
    thread::scope(|scope| {
        for _ in 0..CASES_AT_ONCE {
            scope.spawn(|| {
                while let Some((number, line)) = next_line() {
                    let verdict = Case::parse(line).and_then(|case| case.judge(settings));
                    verdicts.lock().unwrap().push((number, verdict));
                }
            });
        }
    });

    let mut verdicts = verdicts.into_inner().unwrap();
    verdicts.sort_by_key(|(number, _)| *number);
    let mut report = Report::default();
    for (number, verdict) in verdicts {
        match verdict {
            Ok(attempts) => {
                report.passed += 1;
                report.retried += usize::from(attempts > 1);
            }
            Err(why) => report.failures.push(format!("line {number}: {why}")),
        }
    }
    report
}
