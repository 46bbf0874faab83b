//! Random operations on a `File`, some of them cancelled, against a plain vector of bytes.
//!
//! A cancelled change may or may not land, so the model is the set of states that the file could be
//! in. Every result must agree with at least one of them.

use std::collections::BTreeSet;
use std::io::{Seek, SeekFrom};
use std::time::Duration;

use futures_lite::future;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use uvrt::fs::File;
use uvrt::prelude::*;

use crate::{file_in, pattern, scratch};

#[derive(Clone, Debug)]
enum Operation {
    Read(usize),
    ReadAt(usize, usize),
    Write(Vec<u8>),
    /// Cancels a write, and writes the same bytes again.
    Retry(Vec<u8>),
    WriteAt(Vec<u8>, usize),
    Seek(SeekFrom),
    SetLen(usize),
    Flush,
}

#[derive(Clone, Copy, Debug)]
enum Patience {
    Full,
    /// One poll, with the next operation hard on its heels.
    None,
    /// One poll, and time for its job to end.
    Brief,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    bytes: Vec<u8>,
    cursor: usize,
}

impl State {
    fn gives(&self, offset: usize, got: &[u8]) -> bool {
        let rest = self.bytes.get(offset..).unwrap_or_default();
        rest.starts_with(got) && got.is_empty() == rest.is_empty()
    }

    fn put(&mut self, offset: usize, new: &[u8]) {
        self.bytes.resize(self.bytes.len().max(offset + new.len()), 0);
        self.bytes[offset..][..new.len()].copy_from_slice(new);
    }

    fn write(&mut self, new: &[u8]) {
        self.put(self.cursor, new);
        self.cursor += new.len();
    }

    fn seek(&mut self, target: SeekFrom) -> Option<u64> {
        self.cursor = match target {
            SeekFrom::Start(offset) => offset as usize,
            SeekFrom::Current(step) => self.cursor.checked_add_signed(step as isize)?,
            SeekFrom::End(step) => self.bytes.len().checked_add_signed(step as isize)?,
        };
        Some(self.cursor as u64)
    }
}

struct Model(BTreeSet<State>);

impl Model {
    /// Keeps the states that `step` accepts, as it leaves them.
    fn observe(&mut self, step: impl Fn(&mut State) -> bool) {
        let advance = |mut state| step(&mut state).then_some(state);
        self.0 = std::mem::take(&mut self.0).into_iter().filter_map(advance).collect();
        assert!(!self.0.is_empty(), "no state of the file explains this result");
    }

    fn change<T>(&mut self, result: Option<std::io::Result<T>>, step: impl Fn(&mut State)) {
        let unchanged = self.0.clone();
        self.observe(|state| {
            step(state);
            true
        });
        if result.transpose().unwrap().is_none() {
            self.0.extend(unchanged);
        }
    }
}

async fn attempt<T>(patience: Patience, operation: impl Future<Output = T>) -> Option<T> {
    if let Patience::Full = patience {
        return Some(operation.await);
    }
    let result = future::poll_once(operation).await;
    if let Patience::Brief = patience {
        std::thread::sleep(Duration::from_micros(100));
    }
    result
}

async fn perform(file: &mut File, model: &mut Model, operation: Operation, patience: Patience) {
    let mut buf = [0; 32];
    match operation {
        Operation::Read(length) => {
            let Some(count) = attempt(patience, file.read(&mut buf[..length])).await else {
                return;
            };
            let got = &buf[..count.unwrap()];
            model.observe(|state| state.gives(state.cursor, got));
            model.change(Some(Ok(())), |state| state.cursor += got.len());
        }
        Operation::ReadAt(length, offset) => {
            let read = file.read_at(&mut buf[..length], offset as u64);
            let Some(count) = attempt(patience, read).await.transpose().unwrap() else { return };
            model.observe(|state| state.gives(offset, &buf[..count]));
        }
        Operation::Write(new) => {
            model.change(attempt(patience, file.write_all(&new)).await, |state| state.write(&new));
        }
        Operation::Retry(new) => {
            let mut result = attempt(patience, file.write_all(&new)).await;
            if result.is_none() {
                result = Some(file.write_all(&new).await);
            }
            model.change(result, |state| state.write(&new));
        }
        Operation::WriteAt(new, offset) => {
            let result = attempt(patience, file.write_all_at(&new, offset as u64)).await;
            model.change(result, |state| state.put(offset, &new));
        }
        Operation::Seek(target) => {
            let Some(result) = attempt(patience, file.seek(target)).await else { return };
            model.observe(|state| state.seek(target) == result.as_ref().ok().copied());
        }
        Operation::SetLen(length) => {
            let result = attempt(patience, file.set_len(length as u64)).await;
            model.change(result, |state| state.bytes.resize(length, 0));
        }
        Operation::Flush => _ = attempt(patience, file.flush()).await.transpose().unwrap(),
    }
}

/// Each write starts with its own number, so that none can pass for the retry of another.
fn steps() -> impl Strategy<Value = Vec<(Operation, Patience)>> {
    let (length, offset, bytes) = (1..32_usize, 0..80_usize, vec(any::<u8>(), 1..12));
    let operation = prop_oneof![
        4 => length.clone().prop_map(Operation::Read),
        1 => (length, offset.clone()).prop_map(|(length, at)| Operation::ReadAt(length, at)),
        3 => bytes.clone().prop_map(Operation::Write),
        1 => bytes.clone().prop_map(Operation::Retry),
        1 => (bytes, offset.clone()).prop_map(|(bytes, at)| Operation::WriteAt(bytes, at)),
        1 => (0..80_u64).prop_map(|at| Operation::Seek(SeekFrom::Start(at))),
        1 => (-30..30_i64).prop_map(|step| Operation::Seek(SeekFrom::Current(step))),
        1 => (-60..5_i64).prop_map(|step| Operation::Seek(SeekFrom::End(step))),
        1 => offset.prop_map(Operation::SetLen),
        1 => Just(Operation::Flush),
    ];
    let patience = prop_oneof![Just(Patience::Full), Just(Patience::None), Just(Patience::Brief)];
    vec((operation, patience), 1..25).prop_map(|mut steps| {
        for (number, (operation, _)) in (100..).zip(&mut steps) {
            if let Operation::Write(new) | Operation::Retry(new) = operation {
                new[0] = number;
            }
        }
        steps
    })
}

fn check(dir: TempDir, steps: Vec<(Operation, Patience)>) {
    let (mut file, path, _dir) = file_in(dir, pattern(64));
    let mut model = Model([State { bytes: pattern(64), cursor: 0 }].into());
    let mut file = uvrt::block_on(async {
        for (operation, patience) in steps {
            perform(&mut file, &mut model, operation, patience).await;
        }
        file.into_std().await
    });
    let cursor = file.stream_position().unwrap() as usize;
    let end = State { bytes: std::fs::read(path).unwrap(), cursor };
    model.observe(|state| *state == end);
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_file_behaves_like_a_vector(steps in steps()) {
        check(scratch(), steps);
    }

    // On a tmpfs every read goes to the pool, where it can be cancelled.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_file_without_cached_reads_behaves_like_a_vector(steps in steps()) {
        check(TempDir::new_in("/dev/shm").unwrap(), steps);
    }
}
