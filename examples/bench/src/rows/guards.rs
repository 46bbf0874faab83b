//! The rows that keep speed from being bought with wasted CPU, or at others' cost.

use super::*;

/// The guard "a cost of at most 1.1 times the peer's", as a ratio.
const WITHIN_A_TENTH: f64 = 1.0 / 1.1;

pub fn rows() -> Vec<Row> {
    [cpu(), sharing()].into_iter().flatten().collect()
}

#[rustfmt::skip]
fn cpu() -> Vec<Row> {
    const RATES: &[usize] = &[1000, 10_000, 20_000, 35_000, 50_000, 70_000, 100_000];
    let guard = |row: Row| row.by(Metric::Cpu).target(Tokio, WITHIN_A_TENTH).stretch(2);
    vec![
        row("idle-after-burst", &[64], "a spell of silence on SIZE connections; any wake-up costs CPU")
            .on(both!(tcp::echo))
            .under(load::IDLE).by(Metric::Cpu).free(),
        guard(row(CPU_CURVE, RATES, "echo at SIZE evenly spaced requests a second"))
            .on(both!(tcp::echo))
            .under(load::EVEN).judged_at(&[1000, 10_000]),
        guard(row("paced-random", &[1000, 10_000, 35_000], "echo at SIZE requests a second, at random"))
            .on(both!(tcp::echo)).on(others!(echo))
            .under(load::RANDOM).judged_at(&[1000, 10_000]),
        guard(row("rearm-short", &[1000], "one of SIZE timers of 10-100 ms fires and is armed again"))
            .on(both!(timers::rearm::<10, 100>)).on(others!(timers::rearm::<10, 100>)),
        guard(row("rearm-long", &[10_000], "one of SIZE timers of 0.1-10 s fires and is armed again"))
            .on(both!(timers::rearm::<100, 10_000>)).on(others!(timers::rearm::<100, 10_000>)),
    ]
}

#[rustfmt::skip]
fn sharing() -> Vec<Row> {
    let round_trip = |row: Row| row.on(both!(tcp::echo)).on(others!(echo)).under(load::CLOSED_LOOP).target(Tokio, 0.95);
    let blocking = |row: Row| row.on(both!(pool::bursts)).target(Tokio, 0.95);
    let tail = |row: Row| row.by(Metric::P99).target(Tokio, WITHIN_A_TENTH).stretch(2);
    vec![
        round_trip(row("round-trip-one-core", &[1], "round-trip, with the load on the same core"))
            .cores(Cores::One),
        round_trip(row("round-trip-hogged", &[1], "round-trip, with a CPU hog on each core"))
            .cores(Cores::Hogged).stretch(2),
        blocking(row("blocking-one-core", &[1], "blocking, on one core"))
            .cores(Cores::One),
        blocking(row("blocking-hogged", &[1], "blocking, with a CPU hog on each core"))
            .cores(Cores::Hogged).stretch(2),
        tail(row("p99-beside-flood", &[5000], "SIZE light requests a second, beside a flooding connection"))
            .on(both!(tcp::echo)).on(others!(echo)).under(load::BESIDE_FLOOD),
        tail(row("p99-beside-busy-task", &[5000], "SIZE light requests a second, beside a self-waking task"))
            .on(both!(tcp::echo_beside_busy_task)).under(load::RANDOM),
    ]
}
