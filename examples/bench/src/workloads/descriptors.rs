//! Pipes, bare descriptors and lookups, with both ends on uvrt or tokio.

use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream as StdStream;
use std::time::Instant;

use anyhow::{Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::files::fixture;
use super::rt::io::unix::AsyncFd;
use super::rt::net::{self, TcpListener, UnixDatagram, UnixStream, unix::pipe};
use super::{own, pool, rt, tasks, tcp};
use crate::meter::{Meter, Sample};
use crate::trial::Trial;

pub async fn pipe(trial: Trial) -> Result<Sample> {
    let (mut sender, mut receiver) = pipe::pipe()?;
    let mut message = vec![0; trial.size];
    fastrand::fill(&mut message);
    let (expected, mut buffer) = (message.clone(), vec![0; trial.size]);
    rt::spawn(async move { while sender.write_all(&message).await.is_ok() {} });
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        receiver.read_exact(&mut buffer).await?;
        ensure!(buffer == expected, "wrong bytes");
        meter.count(1);
    }
    meter.finish()
}

pub async fn datagrams(trial: Trial) -> Result<Sample> {
    let (near, far) = UnixDatagram::pair()?;
    let (message, mut buffer) = (vec![7; trial.size], vec![0; trial.size]);
    rt::spawn(async move {
        let mut buffer = vec![0; trial.size];
        while let Ok(count) = far.recv(&mut buffer).await
            && far.send(&buffer[..count]).await.is_ok()
        {}
    });
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        near.send(&message).await?;
        let count = near.recv(&mut buffer).await?;
        ensure!(buffer[..count] == message, "wrong reply");
        meter.count(1);
    }
    meter.finish()
}

/// Each of `size` tasks writes a byte to one end of a socket pair, and waits for it at the other.
#[allow(deprecated, reason = "tokio's other constructor is unsafe, and costs the same")]
pub async fn async_fd(trial: Trial) -> Result<Sample> {
    let task = |end| async move {
        let (mut near, far) = StdStream::pair()?;
        far.set_nonblocking(true)?;
        let (far, mut count) = (AsyncFd::new(far)?, 0);
        while Instant::now() < end {
            near.write_all(b"x")?;
            let (mut ready, mut bytes) = (far.readable().await?, [0; 2]);
            let length = ready.get_inner().read(&mut bytes)?;
            ready.clear_ready();
            ensure!(bytes[..length] == *b"x", "wrong byte");
            count += 1;
        }
        Ok(count)
    };
    tasks::race_the_clock(trial, task).await
}

pub async fn pass_fds(trial: Trial) -> Result<Sample> {
    let ((near, far), file) = (UnixStream::pair()?, std::fs::File::open("/dev/null")?);
    let (sent, mut received) = (vec![file.as_fd(); trial.size], Vec::<OwnedFd>::new());
    let mut meter = Meter::start();
    while meter.runs_for(trial.length) {
        own::send_fds(&near, &sent).await?;
        own::receive_fds(&far, &mut received).await?;
        ensure!(received.drain(..).count() == trial.size, "descriptors were lost");
        meter.count(1);
    }
    meter.finish()
}

/// The reader is a plain thread.
pub async fn send_file(trial: Trial) -> Result<Sample> {
    let fixture = fixture(trial.size)?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let (mut client, mut stream) = tcp::silent_connection(&listener).await?;
    stream.set_nodelay(true)?;
    let contents = fixture.contents.clone();
    let reader = std::thread::spawn(move || {
        let (mut buffer, mut files) = (vec![0; trial.size], 0);
        while client.read_exact(&mut buffer).is_ok() && buffer == contents {
            files += 1;
        }
        files
    });
    let (mut meter, mut sent) = (Meter::start(), 0);
    while meter.runs_for(trial.length) {
        own::send_file(&mut stream, &fixture.path, trial.size as u64).await?;
        sent += 1;
        meter.count(1);
    }
    stream.shutdown().await?;
    ensure!(reader.join().ok() == Some(sent), "wrong bytes");
    meter.finish()
}

/// The answer comes from the hosts file.
pub async fn lookup(trial: Trial) -> Result<Sample> {
    let step = || async {
        let mut addresses = net::lookup_host("localhost:80").await?;
        ensure!(addresses.any(|address| address.ip().is_loopback()), "wrong address");
        Ok(())
    };
    pool::side_by_side(trial, step).await
}
