//! Whole files and directories in the page cache, on uvrt and tokio.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::files::{PIECES, fixture};
use super::rt::fs;
use super::{own, pool};
use crate::meter::{Meter, Sample};
use crate::trial::{Trial, scratch_dir};

pub async fn metadata(trial: Trial) -> Result<Sample> {
    let fixture = Arc::new(fixture(100)?);
    let step = move || {
        let fixture = fixture.clone();
        async move {
            ensure!(fs::metadata(&fixture.path).await?.len() == 100, "wrong size");
            Ok(())
        }
    };
    pool::side_by_side(trial, step).await
}

pub async fn read_dir(trial: Trial) -> Result<Sample> {
    let dir = scratch_dir()?;
    let first = dir.path().join("0");
    std::fs::write(&first, "")?;
    (1..trial.size)
        .try_for_each(|name| std::fs::hard_link(&first, dir.path().join(name.to_string())))?;
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        let (mut entries, mut files) = (fs::read_dir(dir.path()).await?, 0);
        while let Some(entry) = entries.next_entry().await? {
            files += usize::from(entry.file_type().await?.is_file());
        }
        ensure!(files == trial.size, "{files} files were listed");
        meter.count(files);
    }
    meter.finish()
}

pub async fn write_copy_remove(trial: Trial) -> Result<Sample> {
    let fixture = fixture(trial.size)?;
    let [first, second] = ["first", "second"].map(|name| fixture.path.with_file_name(name));
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        fs::write(&first, &fixture.contents).await?;
        ensure!(fs::copy(&first, &second).await? == trial.size as u64, "a short copy");
        fs::remove_file(&first).await?;
        fs::remove_file(&second).await?;
        meter.count(1);
    }
    meter.finish()
}

pub async fn read_at(trial: Trial) -> Result<Sample> {
    let fixture = fixture(trial.size * PIECES)?;
    let file = own::Positional::new(std::fs::File::open(&fixture.path)?);
    let (mut buffer, mut meter) = (vec![0; trial.size], Meter::start());
    while meter.runs_for(trial.length) {
        let offset = fastrand::usize(..PIECES) * trial.size;
        buffer = file.read_at(buffer, offset as u64).await?;
        ensure!(
            buffer.first_chunk::<8>() == fixture.contents[offset..].first_chunk(),
            "wrong piece"
        );
        meter.count(1);
    }
    meter.finish()
}

pub async fn watch(trial: Trial) -> Result<Sample> {
    let dir = scratch_dir()?;
    let paths: Vec<_> = (0..trial.size).map(|name| dir.path().join(name.to_string())).collect();
    let files = paths.iter().map(std::fs::File::create).collect::<Result<Vec<_>, _>>()?;
    let mut watcher = own::Watcher::new(dir.path()).await?;
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        files.iter().try_for_each(|file| file.set_len(0))?;
        for path in &paths {
            ensure!(watcher.next_path().await? == *path, "the wrong file was reported");
        }
        meter.count(trial.size);
    }
    meter.finish()
}
