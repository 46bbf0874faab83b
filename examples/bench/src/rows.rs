//! Everything that is timed. Three sizes are a small one, a large one and ten times the large one.

use std::sync::LazyLock;

use anyhow::{Context, Result};

use crate::row::{Cores, Job, Metric, Row, row};
use crate::runtimes::Runtime::{self, *};
use crate::runtimes::uvrt::callbacks;
use crate::runtimes::{self, foreign};
use crate::{clean_build, load};

/// The row that the chart draws as a curve.
pub const CPU_CURVE: &str = "paced-even";

/// The guard "a cost of at most 1.1 times the peer's", as a ratio.
const WITHIN_A_TENTH: f64 = 1.0 / 1.1;

/// The job that runs an async workload of `runtimes::$runtime`.
macro_rules! job {
    ($runtime:ident, $($workload:tt)+) => {
        (|trial| runtimes::$runtime::run(trial, runtimes::$runtime::$($workload)+)) as Job
    };
}

/// A workload on tokio's current-thread, local and multi-thread runtimes.
macro_rules! tokio {
    ($($workload:tt)+) => {
        [Tokio, TokioLocal, TokioMulti].map(|flavour| (flavour, job!(tokio, $($workload)+)))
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

pub fn all() -> &'static [Row] {
    static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
        let groups = [
            tasks,
            turns,
            timers,
            pool,
            echo,
            streams,
            protocols,
            files,
            processes,
            footprint,
            cpu_guards,
            sharing_guards,
        ];
        groups.into_iter().flat_map(|group| group()).collect()
    });
    &ROWS
}

pub fn find(name: &str) -> Result<&'static Row> {
    let row = all().iter().find(|row| row.name == name);
    row.with_context(|| format!("no row is named {name:?}; `list` shows them all"))
}

#[rustfmt::skip]
fn tasks() -> Vec<Row> {
    vec![
        row("spawn", &[100, 1000, 10_000], "spawn and join a task, in batches of SIZE")
            .on(both!(tasks::spawn)).per_core().on(others!(tasks::spawn))
            .target(Tokio, 2.3).judged_at(&[1000]).scales(),
        row("self-wake", &[1, 1000, 10_000], "one of SIZE tasks wakes itself")
            .on(both!(tasks::self_wake)).on(others!(tasks::self_wake))
            .target(Tokio, 1.2).judged_at(&[1]).scales(),
        row("channel", &[1], "a round trip between two tasks over tokio's mpsc")
            .on(both!(tasks::channel)).on(others!(tasks::channel))
            .target(Tokio, 1.0),
        row("cross-thread", &[1], "the same round trip between runtimes on two threads")
            .on(both!(turns::cross_thread))
            .target(Tokio, 1.0),
    ]
}

#[rustfmt::skip]
fn turns() -> Vec<Row> {
    vec![
        row("yield", &[1, 1000, 10_000], "yield_now in one of SIZE tasks, with no sockets")
            .on(both!(turns::yield_now))
            .target(Tokio, 5.0).judged_at(&[1]),
        row("yield-sockets", &[1000], "yield_now beside SIZE idle sockets")
            .on(both!(turns::yield_beside_sockets))
            .target(Tokio, 1.7),
        row("idle-handle", &[1, 1000, 10_000], "a call of one of SIZE idle handles")
            .with(Uvrt, callbacks::idle).with(Libuv, |trial| foreign::libuv(trial, "idle"))
            .target(Libuv, 8.0).judged_at(&[1]),
        row("immediate", &[1, 1000, 10_000], "await an immediate in one of SIZE tasks")
            .with(Uvrt, job!(uvrt, immediates)).with(Node, |trial| foreign::node(trial, "promises")),
        row("immediate-callback", &[1, 1000, 10_000], "a link in one of SIZE chains of set_immediate")
            .with(Uvrt, callbacks::immediates).with(Node, |trial| foreign::node(trial, "callbacks"))
            .target(Node, 15.0).judged_at(&[1]),
    ]
}

#[rustfmt::skip]
fn timers() -> Vec<Row> {
    vec![
        row("timer-cancel", &[10, 10_000, 100_000], "arm and cancel a sleep, with SIZE others pending")
            .on(both!(timers::cancel)).per_core().on(others!(timers::cancel))
            .target(Tokio, 2.2).judged_at(&[10_000]).scales(),
        row("timer-cancel-callback", &[10, 10_000, 100_000], "the same with a Timer handle")
            .with(Uvrt, callbacks::cancel_timers).with(Libuv, |trial| foreign::libuv(trial, "cancel_timers")),
        row("timer-fire", &[1000, 100_000, 1_000_000], "one of SIZE tasks sleeps for 1-101 ms")
            .on(both!(timers::fire)).on(others!(timers::fire))
            .by(Metric::Cpu).target(Tokio, 2.0).judged_at(&[1_000_000]).scales(),
        row("timer-fire-callback", &[1000, 100_000, 1_000_000], "the same with Timer handles")
            .with(Uvrt, callbacks::fire_timers).with(Libuv, |trial| foreign::libuv(trial, "fire_timers"))
            .by(Metric::Cpu),
        row("timer-lateness", &[1], "how late a sleep of 0.3-3 ms ends")
            .on(both!(timers::lateness)).on(others!(timers::lateness))
            .by(Metric::P50).target(Tokio, 40.0).stretch(2),
    ]
}

#[rustfmt::skip]
fn pool() -> Vec<Row> {
    vec![
        row("blocking", &[1], "an empty spawn_blocking, one at a time")
            .on(both!(pool::bursts))
            .target(Tokio, 25.0).stretch(5),
        row("blocking-burst", &[100, 1000, 10_000], "an empty spawn_blocking, in bursts of SIZE")
            .on(both!(pool::bursts))
            .target(Tokio, 20.0).judged_at(&[1000]),
        row("blocking-callback", &[1, 1000, 10_000], "an empty queue_work, in bursts of SIZE")
            .with(Uvrt, callbacks::queue_work).with(Libuv, |trial| foreign::libuv(trial, "queue_work")),
        row("blocking-sleepers", &[200], "one of SIZE jobs that sleep 10 ms, on a cold pool")
            .on(both!(pool::sleepers))
            .target(Tokio, 0.9),
    ]
}

#[rustfmt::skip]
fn echo() -> Vec<Row> {
    let everywhere = |row: Row| row.on(both!(tcp::echo)).on(others!(echo)).with(Libuv, foreign::libuv_echo);
    let ties = |row: Row, peer: Runtime| row.target(peer, 1.0);
    vec![
        everywhere(row("round-trip", &[1], "echo 64 bytes on one connection"))
            .under(load::CLOSED_LOOP).target(Tokio, 2.0),
        [Tokio, Compio, Monoio, Libuv].into_iter()
            .fold(everywhere(row("echo", &[64, 1000, 10_000], "echo 64 bytes on SIZE busy connections")), ties)
            .under(load::SATURATING).judged_at(&[64, 1000]).scales(),
        row("echo-user-cpu", &[64, 1000], "the same, for long enough to tell user from kernel time")
            .on(both!(tcp::echo).filter(|job| job.0 != TokioMulti))
            .under(load::SATURATING).by(Metric::UserCpu).target(Tokio, 2.0).stretch(10),
        row("echo-inspected", &[64], "echo with stall reports and metrics on, beside uvrt without them")
            .with(Uvrt, job!(uvrt, echo_inspected)).with(UvrtPlain, job!(uvrt, tcp::echo))
            .under(load::SATURATING).target(UvrtPlain, 0.98),
        row("echo-callback", &[64, 1000, 10_000], "the same with Stream handles")
            .with(Uvrt, callbacks::echo).with(Libuv, foreign::libuv_echo)
            .under(load::SATURATING),
        everywhere(row("echo-bulk", &[4], "echo 64 KiB on SIZE busy connections"))
            .under(load::BULK).target(Tokio, 1.0),
    ]
}

#[rustfmt::skip]
fn streams() -> Vec<Row> {
    vec![
        row("pipelined", &[16], "one of 16 pipelined replies on SIZE connections: Batched, plain writes")
            .with(Uvrt, job!(uvrt, pipelined_batched)).on(tokio!(pipelined_plain))
            .under(load::PIPELINED).target(Tokio, 6.0),
        row("pipelined-bufwriter", &[1, 16, 160], "the same: Batched, a BufWriter flushed by hand")
            .with(Uvrt, job!(uvrt, pipelined_batched)).on(tokio!(pipelined_buffered))
            .under(load::PIPELINED).target(Tokio, 1.0).judged_at(&[16]),
        row("connect", &[16], "connect, echo and close, from SIZE clients on the server's runtime")
            .on(both!(tcp::connect))
            .target(Tokio, 1.0),
        row("two-cores", &[128], "a round trip in one of SIZE echo pairs, on both cores")
            .with(Uvrt, job!(uvrt, pairs_on_cluster)).on(tokio!(tcp::pairs)).per_core()
            .target(TokioMulti, 1.3).stretch(5),
    ]
}

#[rustfmt::skip]
fn protocols() -> Vec<Row> {
    vec![
        row("udp", &[1, 64], "echo a datagram of 64 bytes from SIZE busy sockets")
            .on(both!(sockets::udp_echo))
            .under(load::UDP).target(Tokio, 1.0),
        row("unix", &[1, 64], "echo 64 bytes on SIZE busy Unix connections")
            .on(both!(sockets::unix_echo))
            .under(load::UNIX).target(Tokio, 1.0),
        row("hyper-round-trip", &[1], "hyper's hello world under wrk, on one connection")
            .on(both!(http::hello))
            .under(load::HTTP).target(Tokio, 2.0),
        row("hyper", &[64], "the same on SIZE connections")
            .on(both!(http::hello))
            .under(load::HTTP).target(Tokio, 1.0),
    ]
}

#[rustfmt::skip]
fn files() -> Vec<Row> {
    vec![
        row("fs-read", &[4096, 1 << 18, 10 << 18], "fs::read of a cached file of SIZE bytes")
            .on(both!(files::read_whole))
            .target(Tokio, 9.0).judged_at(&[4096]).stretch(4),
        row("file-read", &[256, 16_384, 163_840], "read the next SIZE bytes of a cached File")
            .on(both!(files::read_pieces))
            .target(Tokio, 30.0).judged_at(&[16_384]),
        row("file-write", &[256, 16_384, 163_840], "write the next SIZE bytes of a File")
            .on(both!(files::write_pieces))
            .target(Tokio, 5.0).judged_at(&[16_384]).stretch(4),
    ]
}

#[rustfmt::skip]
fn processes() -> Vec<Row> {
    vec![
        row("child", &[1, 32], "run `echo` and collect its output, SIZE at a time")
            .on(both!(process::children))
            .target(Tokio, 1.0),
        row("stdout", &[80, 4096], "write a line of SIZE bytes to a pipe on standard output")
            .on(both!(process::stdout_lines))
            .target(Tokio, 1.0).judged_at(&[80]),
        row("signal", &[1, 100], "raise a signal, and receive it on SIZE listeners")
            .on(both!(process::signals)),
    ]
}

#[rustfmt::skip]
fn footprint() -> Vec<Row> {
    vec![
        row("bytes-task", &[100_000], "memory for one of SIZE sleeping tasks")
            .on(both!(memory::sleeping_tasks))
            .by(Metric::Bytes).target(Tokio, 2.3),
        row("bytes-connection", &[5000], "memory for one of SIZE idle connections and its task")
            .on(both!(memory::idle_connections))
            .by(Metric::Bytes).target(Tokio, 2.5),
        row("clean-build", &[1], "a clean release build of an echo server; tokio has features `full`")
            .with(Uvrt, clean_build::uvrt).with(Tokio, clean_build::tokio)
            .target(Tokio, 1.0).once(),
    ]
}

#[rustfmt::skip]
fn cpu_guards() -> Vec<Row> {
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
            .on(both!(tcp::echo))
            .under(load::RANDOM).judged_at(&[1000, 10_000]),
        guard(row("rearm-short", &[1000], "one of SIZE timers of 10-100 ms fires and is armed again"))
            .on(both!(timers::rearm::<10, 100>)).on(others!(timers::rearm::<10, 100>)),
        guard(row("rearm-long", &[10_000], "one of SIZE timers of 0.1-10 s fires and is armed again"))
            .on(both!(timers::rearm::<100, 10_000>)).on(others!(timers::rearm::<100, 10_000>)),
    ]
}

#[rustfmt::skip]
fn sharing_guards() -> Vec<Row> {
    let round_trip = |row: Row| row.on(both!(tcp::echo)).under(load::CLOSED_LOOP).target(Tokio, 0.95);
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
            .on(both!(tcp::echo)).under(load::BESIDE_FLOOD),
        tail(row("p99-beside-busy-task", &[5000], "SIZE light requests a second, beside a self-waking task"))
            .on(both!(tcp::echo_beside_busy_task)).under(load::RANDOM),
    ]
}
