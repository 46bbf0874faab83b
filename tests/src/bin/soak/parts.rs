//! The load beside the network. Each function does one piece of work, and checks it.

use std::future::pending;
use std::io::{self, SeekFrom};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures_lite::future::poll_once;
use tokio::sync::{mpsc, oneshot};
use uvrt::net::UnixStream;
use uvrt::prelude::*;
use uvrt::process::Command;
use uvrt::time::{sleep, timeout};
use uvrt::{Loop, Remote, fs, node};
use uvrt_tests::support::noise;

use crate::ensure;

const HOUR: Duration = Duration::from_secs(3600);

/// A sleep and a callback that fire, under a timeout and beside a callback that are cancelled.
pub async fn timers(seed: u64) -> io::Result<()> {
    let delay = Duration::from_micros(Rng::with_seed(seed).u64(..20_000));
    let (start, (fire, fired)) = (Instant::now(), oneshot::channel());
    let cancelled = node::set_timeout(HOUR, || unreachable!("this timer was cleared"));
    node::set_timeout(delay / 2, move || _ = fire.send(start.elapsed()));
    timeout(HOUR, sleep(delay)).await?;
    node::clear_timeout(&cancelled);
    ensure(start.elapsed() >= delay, "a sleep ended early")?;
    ensure(fired.await.is_ok_and(|after| after >= delay / 2), "a timer fired early or never")
}

/// Writes a file, and reads it back after a cancelled read.
pub async fn file(seed: u64, path: PathBuf) -> io::Result<()> {
    let (contents, mut read) = (noise(Rng::with_seed(seed).usize(..256 << 10)), Vec::new());
    let mut file = fs::File::options().read(true).write(true).create_new(true).open(&path).await?;
    file.write_all(&contents).await?;
    file.seek(SeekFrom::Start(0)).await?;
    poll_once(file.read_to_end(&mut read)).await.transpose()?;
    file.read_to_end(&mut read).await?;
    fs::remove_file(path).await?;
    ensure(read == contents, "the file's bytes differ")
}

/// Talks to a child. One in four is killed by being dropped.
pub async fn child(seed: u64) -> io::Result<()> {
    let mut cat = Command::new("cat");
    let mut child = cat.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let message = seed.to_le_bytes();
    child.stdin.as_mut().expect("stdin is piped").write_all(&message).await?;
    if seed.is_multiple_of(4) {
        return Ok(());
    }
    let output = child.wait_with_output().await?;
    ensure(output.status.success() && output.stdout == message, "the child's answer differs")
}

/// Plays ping-pong with a plain thread, which answers through a task that it spawns here.
pub async fn wakes() -> io::Result<()> {
    let (remote, (ping, mut pings)) = (Remote::current(), mpsc::unbounded_channel::<u32>());
    let (pong, mut pongs) = mpsc::unbounded_channel();
    thread::spawn(move || {
        while let Some(number) = pings.blocking_recv() {
            let _ = pong.send(remote.block_on(async move { number + 1 }).ok());
        }
    });
    for number in 0..5 {
        ping.send(number).map_err(io::Error::other)?;
        ensure(pongs.recv().await == Some(Some(number + 1)), "an answer was lost")?;
    }
    Ok(())
}

/// Another thread makes a loop, parks things on it and drops it, while this one spawns on it and
/// takes over one of its sockets.
pub async fn short_lived_loop(seed: u64) -> io::Result<()> {
    let ((near, mut far), token) = (UnixStream::pair()?, Arc::new(()));
    let ((hand_over, handed), (end, ended)) = (oneshot::channel(), oneshot::channel());
    let held = token.clone();
    thread::spawn(move || {
        let _ = end.send(Loop::new().map(|event_loop| {
            event_loop.spawn(async move { (sleep(HOUR).await, held) });
            event_loop.spawn_blocking(|| ());
            event_loop.block_on(async {
                poll_once((&near).read(&mut [0])).await;
                let _ = hand_over.send((near, Remote::current()));
                sleep(Duration::from_micros(seed % 500)).await;
            });
        }));
    });
    let (mut near, remote) = handed.await.map_err(io::Error::other)?;
    let held = token.clone();
    let guest = remote.spawn(async move { (pending::<()>().await, held) });
    futures_lite::future::try_zip(near.read_exact(&mut [0]), far.write_all(b"x")).await?;
    ended.await.map_err(io::Error::other)??;
    ensure(guest.await.is_err_and(|error| error.is_cancelled()), "a task outlived its loop")?;
    ensure(Arc::strong_count(&token) == 1, "a task was not dropped with its loop")
}
