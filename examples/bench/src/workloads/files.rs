//! Files in the page cache, on uvrt, on tokio, and by blocking calls.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::rt::fs::{self, File};
use crate::meter::{Meter, Sample};
use crate::trial::{Trial, scratch_dir};

/// How many pieces go through a file between opening and closing it.
pub const PIECES: usize = 256;

pub struct Fixture {
    pub path: PathBuf,
    pub contents: Vec<u8>,
    _dir: TempDir,
}

pub fn fixture(length: usize) -> Result<Fixture> {
    let dir = scratch_dir()?;
    let (path, mut contents) = (dir.path().join("data"), vec![0; length]);
    fastrand::fill(&mut contents);
    std::fs::write(&path, &contents)?;
    Ok(Fixture { path, contents, _dir: dir })
}

pub async fn read_whole(trial: Trial) -> Result<Sample> {
    let fixture = fixture(trial.size)?;
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        ensure!(fs::read(&fixture.path).await? == fixture.contents, "wrong contents");
        meter.count(1);
    }
    meter.finish()
}

pub async fn read_pieces(trial: Trial) -> Result<Sample> {
    let fixture = fixture(trial.size * PIECES)?;
    let mut buffer = vec![0; trial.size];
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        let mut file = File::open(&fixture.path).await?;
        for piece in fixture.contents.chunks(trial.size) {
            file.read_exact(&mut buffer).await?;
            // Comparing every byte would take as long as reading it.
            ensure!(buffer.first_chunk::<8>() == piece.first_chunk(), "wrong start of a piece");
            ensure!(buffer.last_chunk::<8>() == piece.last_chunk(), "wrong end of a piece");
        }
        meter.count(PIECES);
    }
    meter.finish()
}

pub async fn write_pieces(trial: Trial) -> Result<Sample> {
    let fixture = fixture(trial.size * PIECES)?;
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        // ext4 sends a truncated file to the disk when it is closed, but not a new one.
        fs::remove_file(&fixture.path).await?;
        let mut file = File::create(&fixture.path).await?;
        for piece in fixture.contents.chunks(trial.size) {
            file.write_all(piece).await?;
        }
        file.flush().await?;
        meter.count(PIECES);
    }
    let sample = meter.finish()?;
    ensure!(std::fs::read(&fixture.path)? == fixture.contents, "wrong contents");
    Ok(sample)
}
