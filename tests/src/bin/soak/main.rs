//! Runs a mixed load on loopback for a given time, on one long-lived loop.
//!
//! `cargo run --release -p uvrt-tests --bin soak -- SECONDS`
//!
//! The time is cut into rounds. It fails unless every part makes progress in every round, and the
//! descriptors, threads and memory after each round are as they were after the first.

mod parts;
mod traffic;
mod usage;

use std::io;
use std::path::Path;
use std::process::{self, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use futures_lite::FutureExt as _;
use futures_lite::future::BoxedLocal;
use uvrt::time::sleep;

use usage::Usage;

const ROUNDS: u32 = 10;
/// A round that overruns by this much has hung.
const GRACE: Duration = Duration::from_secs(60);

/// One checked piece of work, given a seed and a folder for its files.
type Work = fn(u64, &Path) -> BoxedLocal<io::Result<()>>;

/// Each part's name, how many of its pieces run at once, and its work.
const PARTS: [(&str, usize, Work); 6] = [
    ("connections", 8, |seed, _| traffic::connection(seed).boxed_local()),
    ("timers", 200, |seed, _| parts::timers(seed).boxed_local()),
    ("files", 3, |seed, folder| parts::file(seed, folder.join(seed.to_string())).boxed_local()),
    ("children", 2, |seed, _| parts::child(seed).boxed_local()),
    ("wakes", 8, |_, _| parts::wakes().boxed_local()),
    ("loops", 1, |seed, _| parts::short_lived_loop(seed).boxed_local()),
];

fn main() -> io::Result<ExitCode> {
    let seconds = std::env::args().nth(1).and_then(|seconds| seconds.parse::<u32>().ok());
    let Some(seconds @ 1..) = seconds else {
        eprintln!("usage: soak SECONDS");
        return Ok(ExitCode::from(2));
    };
    let (round, folder) = (Duration::from_secs(seconds.into()) / ROUNDS, tempfile::tempdir()?);
    let faults = uvrt::block_on(soak(round, folder.path()))?;
    faults.iter().for_each(|fault| eprintln!("failed: {fault}"));
    if !faults.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    println!("every part made progress; descriptors, threads and memory stayed flat");
    Ok(ExitCode::SUCCESS)
}

async fn soak(length: Duration, folder: &Path) -> io::Result<Vec<String>> {
    let (heartbeat, mut first, mut faults) = (end_if_silent_for(length + GRACE), None, Vec::new());
    let print = |cells: Vec<String>| {
        println!("{}", cells.iter().map(|cell| format!("{cell:>12}")).collect::<String>());
    };
    let names = ["round"].into_iter().chain(PARTS.map(|part| part.0)).chain(usage::NAMES);
    print(names.map(str::to_owned).collect());
    for number in 1..=ROUNDS as usize {
        let done = round(Instant::now() + length, folder).await?;
        // Cancelled work and dropped children end in the background.
        sleep(Duration::from_millis(200)).await;
        let usage = Usage::now()?;
        print([number].iter().chain(&done).chain(&usage.0).map(usize::to_string).collect());
        let stalled = PARTS.iter().zip(done).filter(|(_, done)| *done == 0);
        let stalled = stalled.map(|(part, _)| format!("{} made no progress", part.0));
        let grown = usage.growth_since(*first.get_or_insert(usage));
        faults.extend(stalled.chain(grown).map(|fault| format!("in round {number}, {fault}")));
        heartbeat.send(()).map_err(io::Error::other)?;
    }
    Ok(faults)
}

/// Says how many pieces of each part finished before `end`.
async fn round(end: Instant, folder: &Path) -> io::Result<[usize; PARTS.len()]> {
    let mut workers = uvrt::task::JoinSet::new();
    for (part, (name, width, work)) in PARTS.into_iter().enumerate() {
        for _ in 0..width {
            let folder = folder.to_owned();
            workers.spawn(async move {
                let mut done = 0;
                loop {
                    let seed = fastrand::u64(..);
                    let blame = |error| io::Error::other(format!("{name}, seed {seed}: {error}"));
                    work(seed, &folder).await.map_err(blame)?;
                    if Instant::now() >= end {
                        return io::Result::Ok((part, done));
                    }
                    done += 1;
                }
            });
        }
    }
    let mut totals = [0; PARTS.len()];
    while let Some(worker) = workers.join_next().await {
        let (part, done) = worker??;
        totals[part] += done;
    }
    Ok(totals)
}

/// A plain thread, since a loop that has hung cannot be trusted to say so.
fn end_if_silent_for(limit: Duration) -> mpsc::Sender<()> {
    let ((heartbeat, beats), inspector) = (mpsc::channel(), uvrt::inspect::Inspector::current());
    std::thread::spawn(move || {
        let mut ends = std::iter::repeat_with(|| beats.recv_timeout(limit));
        if ends.find_map(Result::err) == Some(RecvTimeoutError::Timeout) {
            let dump = inspector.dump().map_or_else(|error| error.to_string(), |it| it.to_string());
            eprintln!("failed: a round has hung\n{dump}");
            process::exit(1);
        }
    });
    heartbeat
}

fn ensure(holds: bool, otherwise: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::other(otherwise)) }
}
