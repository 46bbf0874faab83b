//! Checksummed TCP, with reads, writes and whole connections cancelled at random.

use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::time::Duration;

use fastrand::Rng;
use futures_lite::future::{poll_once, try_zip};
use uvrt::io::Batched;
use uvrt::net::{TcpListener, TcpStream};
use uvrt::prelude::*;
use uvrt::task::{JoinSet, yield_now};
use uvrt::time::timeout;

use crate::ensure;

/// Sends random bytes through an echo server. One connection in four is cut off midway.
pub async fn connection(seed: u64) -> io::Result<()> {
    let mut random = Rng::with_seed(seed);
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let connect = TcpStream::connect(listener.local_addr()?);
    let (client, (server, _)) = try_zip(connect, listener.accept()).await?;
    // A reset leaves no port waiting, of which a long run would use up all.
    rustix::net::sockopt::set_socket_linger(&client, Some(Duration::ZERO))?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let mut echo = JoinSet::new();
    match random.bool() {
        true => echo.spawn(copy_back(Batched::new(server))),
        false => echo.spawn(copy_back(server)),
    };
    let length = random.usize(1..1 << 20);
    let exchange =
        try_zip(send(&client, length, random.fork()), receive(&client, length, random.fork()));
    let patience = if random.u8(..4) == 0 { random.u64(..2_000) } else { u64::MAX };
    let Ok(sums) = timeout(Duration::from_micros(patience), exchange).await else { return Ok(()) };
    let (sent, received) = sums?;
    ensure(sent == received, "the checksums differ")
}

async fn copy_back(stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<u64> {
    let (reader, writer) = futures_lite::io::split(stream);
    uvrt::io::copy(reader, writer).await
}

/// Waits for `operation`, or polls it once, or gives it a moment. A cancelled one moves no bytes.
async fn maybe(
    random: &mut Rng,
    operation: impl Future<Output = io::Result<usize>>,
) -> io::Result<usize> {
    let outcome = match random.u8(..3) {
        0 => Some(operation.await),
        1 => poll_once(operation).await,
        _ => timeout(Duration::from_micros(random.u64(..200)), operation).await.ok(),
    };
    match outcome.transpose()? {
        Some(0) => Err(io::ErrorKind::UnexpectedEof.into()),
        Some(count) => Ok(count),
        None => {
            yield_now().await;
            Ok(0)
        }
    }
}

async fn send(mut socket: &TcpStream, mut left: usize, mut random: Rng) -> io::Result<u64> {
    let (mut sum, mut room) = (DefaultHasher::new(), vec![0; 64 << 10]);
    while left > 0 {
        let size = random.usize(1..=left.min(room.len()));
        random.fill(&mut room[..size]);
        let count = maybe(&mut random, socket.write(&room[..size])).await?;
        sum.write(&room[..count]);
        left -= count;
    }
    Ok(sum.finish())
}

async fn receive(mut socket: &TcpStream, mut left: usize, mut random: Rng) -> io::Result<u64> {
    let (mut sum, mut room) = (DefaultHasher::new(), vec![0; 64 << 10]);
    while left > 0 {
        let size = random.usize(1..=left.min(room.len()));
        let count = maybe(&mut random, socket.read(&mut room[..size])).await?;
        sum.write(&room[..count]);
        left -= count;
    }
    Ok(sum.finish())
}
