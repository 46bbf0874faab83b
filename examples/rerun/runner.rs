//! The loop that starts, stops and starts again.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use uvrt::fs::{self, WatchOptions, Watcher};
use uvrt::prelude::*;
use uvrt::process::{Child, Command};
use uvrt::signal::unix::{SignalKind, signal};
use uvrt::time::timeout;

/// One save is often several changes, which should cause one restart.
const SETTLE: Duration = Duration::from_millis(100);
const GRACE: Duration = Duration::from_secs(2);
const SIGKILL: SignalKind = SignalKind::from_raw(9);

#[uvrt::main]
pub async fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let [directory, program, arguments @ ..] = &words[..] else {
        eprintln!("usage: rerun DIRECTORY COMMAND [ARGUMENT...]");
        return ExitCode::from(2);
    };
    let mut command = Command::new(program);
    // In a group of its own, so that its children can be stopped with it.
    command.args(arguments).stdin(Stdio::null()).process_group(0);
    match run(Path::new(directory), &mut command).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("rerun: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(directory: &Path, command: &mut Command) -> io::Result<()> {
    // The terminal's signals no longer reach the command, so each of them has to be handled here.
    let mut requests_to_quit = signal(SignalKind::interrupt())?
        .or(signal(SignalKind::quit())?)
        .or(signal(SignalKind::hangup())?)
        .or(signal(SignalKind::terminate())?);
    let mut watcher = WatchOptions::new().recursive(true).watch(directory).await?;
    if !fs::metadata(directory).await?.is_dir() {
        return Err(io::Error::other(format!("{directory:?} is not a directory")));
    }
    let mut child = command.spawn()?;
    let quit = async {
        requests_to_quit.next().await;
        Ok(())
    };
    let result = quit.or(restart_on_changes(&mut child, command, &mut watcher, directory)).await;
    stop(&mut child).await.and(result)
}

async fn restart_on_changes(
    child: &mut Child,
    command: &mut Command,
    watcher: &mut Watcher,
    directory: &Path,
) -> io::Result<()> {
    loop {
        next_change(watcher, directory).or(report_exit(child)).await?;
        stop(child).await?;
        let settle = async {
            loop {
                next_change(watcher, directory).await?;
            }
        };
        timeout(SETTLE, settle).await.unwrap_or(io::Result::Ok(()))?;
        eprintln!("rerun: restarting");
        match command.spawn() {
            Ok(restarted) => *child = restarted,
            // The program may be just what is being rebuilt.
            Err(error) => eprintln!("rerun: {error}"),
        }
    }
}

async fn next_change(watcher: &mut Watcher, directory: &Path) -> io::Result<()> {
    while let Some(report) = watcher.next().await {
        match report {
            Ok(change) if change.path.iter().skip(directory.iter().count()).any(is_ignored) => {}
            Ok(_) => return Ok(()),
            Err(error) => eprintln!("rerun: {error}"),
        }
    }
    Err(io::Error::other(format!("{directory:?} is gone")))
}

fn is_ignored(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    matches!(name, [b'.', ..] | [.., b'~'] | b"target" | b"node_modules")
}

/// Returns only if it fails.
async fn report_exit(child: &mut Child) -> io::Result<()> {
    eprintln!("rerun: {}; waiting for changes", child.wait().await?);
    std::future::pending().await
}

async fn stop(child: &mut Child) -> io::Result<()> {
    // Sending fails if the command has ended already.
    if child.signal_group(SignalKind::terminate()).is_ok()
        && timeout(GRACE, child.wait()).await.is_err()
    {
        let _ = child.signal_group(SIGKILL);
    }
    child.kill().await
}
