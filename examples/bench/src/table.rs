//! The report as a Markdown table, padded so that it also reads in a terminal.

use crate::report::{Case, Report, Series};
use crate::row::Metric;

const COLUMNS: [(&str, usize); 14] = [
    ("row", 24),
    ("size", 7),
    ("runtime", 14),
    ("by", 5),
    ("cost", 8),
    ("ratio", 7),
    ("quartiles", 11),
    ("n", 2),
    ("target", 12),
    ("CPU/op", 8),
    ("user/op", 8),
    ("p50", 8),
    ("p99", 8),
    ("slack", 5),
];

const LEGEND: &str = "\
Cost is for one operation. A ratio is the peer's cost over uvrt's, so above 1 uvrt is ahead; it is
the median of n pairs. Slack is the share of its time that the load spent waiting for the server:
near 0%, the load set the pace, and CPU/op says more than the ratio.";

pub fn head(report: &Report) -> String {
    let command = format!("uvrt-bench {}", report.arguments.join(" "));
    let titles = line(COLUMNS.map(|(title, _)| title.to_owned()));
    let rule = line(COLUMNS.map(|(_, width)| "-".repeat(width)));
    format!("`{}` on {}\n\n{LEGEND}\n\n{titles}{rule}", command.trim(), report.machine)
}

pub fn lines(case: &Case) -> String {
    let lines = case.shown().enumerate().map(|(index, series)| {
        let mut title = [case.row.clone(), case.size.to_string()];
        if index > 0 {
            title.fill(String::new());
        }
        line(title.into_iter().chain(cells(case, series)))
    });
    lines.collect()
}

fn cells(case: &Case, series: &Series) -> Vec<String> {
    let name = series.runtime.shown_as().to_string();
    if series.skipped.is_some() || series.failed.is_some() {
        let state = if series.failed.is_some() { "FAILED" } else { "skipped" };
        return vec![name, String::new(), state.to_owned()];
    }
    let cost = |metric| series.cost(metric).map(|cost| amount(metric, cost));
    let versus = case.against(series.runtime);
    let verdict = |met| if met { "met" } else { "MISSED" };
    let cells = [
        Some(name),
        Some(metric_name(case.metric).to_owned()),
        cost(case.metric),
        versus.map(|versus| format!("{}x", digits(versus.median))),
        versus.map(|versus| versus.quartiles.map(digits).join("-")),
        Some(series.samples.len().to_string()),
        versus.and_then(|versus| {
            Some(format!("{}x {}", digits(versus.target?), verdict(versus.met()?)))
        }),
        cost(Metric::Cpu),
        cost(Metric::UserCpu),
        cost(Metric::P50),
        cost(Metric::P99),
        series.median(|sample| sample.load_slack).map(|slack| format!("{:.0}%", slack * 100.0)),
    ];
    cells.map(Option::unwrap_or_default).into()
}

pub fn foot(report: &Report) -> String {
    let (mut missed, mut skipped, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for case in &report.cases {
        let place = format!("{} at {}", case.row, case.size);
        missed.extend(case.missed.iter().map(|miss| format!("{place}: {miss}")));
        for Series { runtime, skipped: reason, failed: error, .. } in &case.series {
            skipped.extend(reason.iter().map(|reason| format!("{runtime}: {reason}")));
            failed.extend(error.iter().map(|error| format!("{place} on {runtime}: {error}")));
        }
    }
    skipped.sort();
    skipped.dedup();
    let list = |(title, items): (&str, Vec<String>)| match &items[..] {
        [] => format!("\n{title}: none.\n"),
        _ => format!("\n{title}:\n\n- {}\n", items.join("\n- ")),
    };
    [("Skipped", skipped), ("Failed", failed), ("Missed targets", missed)].map(list).concat()
}

fn line(cells: impl IntoIterator<Item = String>) -> String {
    let mut cells = cells.into_iter();
    let padded = COLUMNS.map(|(_, width)| format!("{:width$}", cells.next().unwrap_or_default()));
    format!("| {} |\n", padded.join(" | "))
}

pub fn metric_name(metric: Metric) -> &'static str {
    match metric {
        Metric::Time => "time",
        Metric::Cpu => "CPU",
        Metric::UserCpu => "user",
        Metric::P50 => "p50",
        Metric::P99 => "p99",
        Metric::Bytes => "bytes",
    }
}

fn amount(metric: Metric, value: f64) -> String {
    let (scale, unit) = match value {
        _ if metric == Metric::Bytes => (1.0, "B"),
        ..1e3 => (1.0, "ns"),
        ..1e6 => (1e3, "µs"),
        ..1e9 => (1e6, "ms"),
        _ => (1e9, "s"),
    };
    format!("{} {unit}", digits(value / scale))
}

/// About three significant digits.
pub fn digits(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}
