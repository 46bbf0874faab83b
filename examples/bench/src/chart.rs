//! The report as an SVG chart: a bar for each ratio that has a target, then the CPU curve.

use crate::report::{Case, Comparison, Report};
use crate::row::Metric;
use crate::rows::CPU_CURVE;
use crate::runtimes::Runtime;
use crate::table::{digits, metric_name};

const WIDTH: f64 = 900.0;
const LINE: f64 = 18.0;
const GREEN: &str = "#1b7f5c";
const ORANGE: &str = "#c8551b";
const GRID: &str = "#ddd";
const INK: &str = "#222";

pub fn draw(report: &Report) -> String {
    let mut svg = Svg::default();
    let bottom = draw_ratios(&mut svg, report);
    let height = draw_curve(&mut svg, report, bottom);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='12' fill='{INK}'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
        svg.0
    )
}

/// Returns the height at which the next panel can start.
fn draw_ratios(svg: &mut Svg, report: &Report) -> f64 {
    let bars: Vec<(&Case, &Comparison)> = (report.cases.iter())
        .flat_map(|case| case.comparisons.iter().map(move |versus| (case, versus)))
        .filter(|(_, versus)| versus.target.is_some())
        .collect();
    let x = |ratio: f64| 480.0 + 56.0 * ratio.clamp(0.25, 128.0).log2();
    let (top, bottom) = (60.0, 60.0 + LINE * bars.len() as f64);
    let title = "The peer's cost over uvrt's: median, quartiles (line) and target (tick). Orange is a miss.";
    svg.text((20.0, 22.0), "start", title);
    for ratio in (-2..=7).map(|power| 2f64.powi(power)) {
        svg.line((x(ratio), top - 6.0), (x(ratio), bottom), GRID, 1.0);
        svg.text((x(ratio), top - 14.0), "middle", &format!("{ratio}x"));
    }
    for (index, (case, versus)) in bars.into_iter().enumerate() {
        let y = top + LINE * (index as f64 + 0.5);
        let (metric, peer) = (metric_name(case.metric), versus.peer.shown_as());
        svg.text((310.0, y), "end", &format!("{} {}: {metric}, {peer}", case.row, case.size));
        svg.text((358.0, y), "end", &format!("{}x", digits(versus.median)));
        let colour = if versus.met() == Some(true) { GREEN } else { ORANGE };
        svg.line((x(1.0), y), (x(versus.median), y), colour, 12.0);
        svg.line((x(versus.quartiles[0]), y), (x(versus.quartiles[1]), y), INK, 1.0);
        if let Some(target) = versus.target {
            svg.line((x(target), y - 8.0), (x(target), y + 8.0), INK, 2.0);
        }
    }
    bottom + LINE
}

fn draw_curve(svg: &mut Svg, report: &Report, top: f64) -> f64 {
    let cases: Vec<&Case> = report.cases.iter().filter(|case| case.row == CPU_CURVE).collect();
    let Some(fastest) = cases.iter().map(|case| case.size).max() else {
        return top;
    };
    let x = |rate: usize| 80.0 + 720.0 * rate as f64 / fastest as f64;
    let y = |share: f64| top + 250.0 - 200.0 * share;
    svg.text(
        (20.0, top + 22.0),
        "start",
        "Share of a core used by an echo server, by evenly spaced requests a second",
    );
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        svg.line((x(0), y(share)), (x(fastest), y(share)), GRID, 1.0);
        svg.text((x(0) - 8.0, y(share)), "end", &format!("{}%", share * 100.0));
    }
    for case in &cases {
        svg.text((x(case.size), y(0.0) + 14.0), "middle", &format!("{}k", case.size / 1000));
    }
    for (runtime, colour, key) in [(Runtime::Uvrt, GREEN, y(0.6)), (Runtime::Tokio, INK, y(0.5))] {
        let point = |case: &&Case| {
            let series = case.shown().find(|series| series.runtime.shown_as() == runtime)?;
            Some((x(case.size), y(series.cost(Metric::Cpu)? / series.cost(Metric::Time)?)))
        };
        let points: Vec<_> = cases.iter().filter_map(point).collect();
        points.windows(2).for_each(|pair| svg.line(pair[0], pair[1], colour, 2.0));
        svg.line((815.0, key), (835.0, key), colour, 2.0);
        svg.text((840.0, key), "start", &runtime.to_string());
    }
    y(0.0) + 2.0 * LINE
}

type Point = (f64, f64);

#[derive(Default)]
struct Svg(String);

impl Svg {
    fn line(&mut self, (x1, y1): Point, (x2, y2): Point, colour: &str, width: f64) {
        self.0 += &format!(
            "<path d='M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}' stroke='{colour}' stroke-width='{width}'/>\n"
        );
    }

    fn text(&mut self, (x, y): Point, anchor: &str, text: &str) {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        self.0 +=
            &format!("<text x='{x:.1}' y='{y:.1}' dy='4' text-anchor='{anchor}'>{text}</text>\n");
    }
}
