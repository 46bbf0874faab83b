//! Sockets, pipes and lookups, on loopback alone. They lean on how Linux behaves.
#![cfg(target_os = "linux")]

mod allocations;
mod async_fd;
mod cancel;
mod connect;
mod copy;
mod descriptors;
mod dns;
mod listener;
mod pipe;
mod poll_handle;
mod send_file;
mod stream_handle;
mod streams;
mod tokio_traits;
mod udp;
mod unix;

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use futures_lite::future::poll_once;
use uvrt::net::{TcpListener, TcpSocket, TcpStream, UdpSocket};
use uvrt::task::yield_now;
use uvrt_tests::support::{self, watchdog};

const ANY_PORT: &str = "127.0.0.1:0";

/// Runs `test` on a loop of its own, and fails if it hangs.
fn run(test: impl AsyncFnOnce() -> io::Result<()> + Send + 'static) {
    watchdog(|| uvrt::block_on(test())).unwrap();
}

/// [`run`] in a process of its own. A test that needs a descriptor to close at once must use it,
/// since any child that another test is starting holds a copy for a moment.
fn run_alone(test: impl AsyncFnOnce() -> io::Result<()> + Send + 'static) {
    support::Child::new().run(|| run(test));
}

/// [`run`] with a pool of one thread, which is busy until the test drops the sender.
fn run_with_busy_pool(
    test: impl AsyncFnOnce(std::sync::mpsc::Sender<()>) -> io::Result<()> + Send + 'static,
) {
    support::Child::new().env("UV_THREADPOOL_SIZE", "1").run(|| {
        run(async || {
            let (release, released) = std::sync::mpsc::channel();
            uvrt::task::spawn_blocking(move || released.recv());
            test(release).await
        })
    });
}

fn tcp_pair() -> io::Result<(TcpStream, TcpStream)> {
    let (client, server) = support::tcp_pair();
    Ok((client.try_into()?, server.try_into()?))
}

async fn udp_pair() -> io::Result<(UdpSocket, UdpSocket)> {
    let (one, other) = (UdpSocket::bind(ANY_PORT).await?, UdpSocket::bind(ANY_PORT).await?);
    one.connect(other.local_addr()?).await?;
    other.connect(one.local_addr()?).await?;
    Ok((one, other))
}

/// An address that refuses connections for as long as the socket is kept.
fn refusing() -> io::Result<(SocketAddr, TcpSocket)> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(ANY_PORT.parse().unwrap())?;
    Ok((socket.local_addr()?, socket))
}

/// A listener whose backlog is full, so that it does not answer.
async fn silent() -> io::Result<(SocketAddr, TcpListener)> {
    let (address, socket) = refusing()?;
    let listener = socket.listen(0)?;
    drop(TcpStream::connect(address).await?);
    let backlog = uvrt::io::unix::AsyncFd::new(&listener)?;
    drop(backlog.readable().await?);
    drop(backlog);
    Ok((address, listener))
}

/// Checks that `future` is waiting, in this turn of the loop and the next, and drops it.
async fn abandon(future: impl Future + Send) {
    let mut future = pin!(future);
    for _ in 0..2 {
        yield_now().await;
        assert!(poll_once(&mut future).await.is_none(), "it did not wait");
    }
}

/// Checks that `future` goes on waiting for 300 ms without keeping the processor busy.
async fn waits_idly(future: impl Future) {
    let before = support::thread_cpu_time();
    assert!(uvrt::time::timeout(Duration::from_millis(300), future).await.is_err());
    let used = support::thread_cpu_time() - before;
    assert!(used < Duration::from_millis(60), "waiting used {used:?}");
}

/// Calls `write` until it would block, and returns the sum of its counts.
fn fill(mut write: impl FnMut(&[u8]) -> io::Result<usize>) -> usize {
    let mut total = 0;
    loop {
        match write(&[b'.'; 4096]) {
            Ok(count) => total += count,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return total,
            Err(error) => panic!("{error}"),
        }
    }
}

/// Bytes in which anything lost, repeated or out of order shows.
fn pattern(length: usize) -> Vec<u8> {
    (0u32..).flat_map(u32::to_le_bytes).take(length).collect()
}

async fn read_all(mut reader: impl uvrt::io::AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    uvrt::io::AsyncReadExt::read_to_end(&mut reader, &mut bytes).await?;
    Ok(bytes)
}

#[track_caller]
fn kind<T: std::fmt::Debug>(result: io::Result<T>) -> io::ErrorKind {
    result.unwrap_err().kind()
}

#[track_caller]
fn errno<T: std::fmt::Debug>(result: io::Result<T>) -> i32 {
    result.unwrap_err().raw_os_error().expect("an error of the system")
}

fn open_descriptors() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}

/// Takes every descriptor that this process may still open.
fn exhaust_descriptors() -> Vec<std::fs::File> {
    rlimit::Resource::NOFILE.set(64, 64).unwrap();
    std::iter::from_fn(|| std::fs::File::open("/dev/null").ok()).collect()
}

/// Polls `future`, which waits on a timer of uvrt's own, as a busy `select!` would. Then checks that
/// those polls have left no more timers behind than one would.
async fn waits_idly_after_many_polls(future: impl Future) {
    let mut future = pin!(future);
    for _ in 0..1000 {
        assert!(poll_once(&mut future).await.is_none(), "it did not wait");
        yield_now().await;
    }
    let mut polls = 0;
    waits_idly(std::future::poll_fn(|cx| {
        polls += 1;
        future.as_mut().poll(cx)
    }))
    .await;
    assert!(polls < 50, "it was polled {polls} times");
}
