//! Peers that reset, half-close, trickle, read slowly or never read, against each way to echo.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{self, Shutdown};
use std::thread;
use std::time::Duration;

use tokio::sync::mpsc;
use uvrt::Loop;
use uvrt::handle::Stream;
use uvrt::io::Batched;
use uvrt::net::TcpStream;
use uvrt::prelude::*;
use uvrt_tests::support::{Child, noise, tcp_pair, thread_cpu_time};

use crate::HEAP;

/// Far more than any queue's high-water mark, and far less than what the peers send.
const MOST_MEMORY: usize = 2 << 20;

#[derive(Clone, Copy, Debug)]
enum Echo {
    Plain,
    Batched,
    Callbacks,
}

impl Echo {
    async fn serve(self, socket: TcpStream) -> io::Result<()> {
        match self {
            Self::Plain => copy_back(socket).await,
            Self::Batched => copy_back(Batched::new(socket)).await,
            Self::Callbacks => copy_back_with_callbacks(socket).await,
        }
    }
}

/// Never flushes, so that only the high-water mark holds it back.
async fn copy_back(mut stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
    let mut room = vec![0; 16 << 10];
    loop {
        match stream.read(&mut room).await? {
            0 => return stream.close().await,
            count => stream.write_all(&room[..count]).await?,
        }
    }
}

async fn copy_back_with_callbacks(socket: TcpStream) -> io::Result<()> {
    let (stream, (report, mut outcome)) =
        (Stream::new(&Loop::current(), socket), mpsc::unbounded_channel());
    stream.on_drain(Stream::resume);
    stream.read_start(move |stream, chunk| {
        let later = report.clone();
        let queued = chunk.and_then(|chunk| match chunk {
            Some(bytes) => stream.write(bytes, move |_, sent| {
                sent.unwrap_or_else(|error| _ = later.send(Err(error)));
            }),
            None => stream.end(move |_, ended| _ = later.send(ended)).map(|()| true),
        });
        match queued {
            Ok(true) => {}
            Ok(false) => stream.pause(),
            Err(error) => _ = report.send(Err(error)),
        }
    });
    outcome.recv().await.unwrap()
}

/// Runs `peer` against each echo, checks that memory stayed bounded, and has `judge` look at how the
/// echo ended and at the processor time that it took.
fn face(peer: fn(net::TcpStream), judge: fn(io::Result<()>, Duration)) {
    for echo in [Echo::Plain, Echo::Batched, Echo::Callbacks] {
        Child::new().case(format!("{echo:?}")).run(|| {
            let peak = HEAP.peak_during(|| {
                let (near, far) = tcp_pair();
                let (peer, before) = (thread::spawn(move || peer(far)), thread_cpu_time());
                let ended = uvrt::block_on(echo.serve(TcpStream::from_std(near).unwrap()));
                peer.join().unwrap();
                judge(ended, thread_cpu_time() - before);
            });
            assert!(peak < MOST_MEMORY, "{peak} bytes at the peak");
        });
    }
}

fn ends_well(ended: io::Result<()>, _: Duration) {
    ended.unwrap();
}

fn is_told_of_the_reset(ended: io::Result<()>, _: Duration) {
    let error = ended.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::BrokenPipe), "{error}");
}

/// Writes until the echo has stopped taking bytes, and says how many it took.
fn fill(mut socket: &net::TcpStream) -> usize {
    socket.set_write_timeout(Some(Duration::from_millis(200))).unwrap();
    let (block, mut sent) = ([7; 64 << 10], 0);
    while sent < 256 << 20 {
        match socket.write(&block) {
            Ok(count) => sent += count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return sent,
            Err(error) => panic!("{error}"),
        }
    }
    panic!("the echo took {sent} bytes, though none was read back");
}

#[test]
fn a_reset_ends_a_read() {
    let peer = |mut socket: net::TcpStream| {
        socket.write_all(b"?").unwrap();
        // Closing with a byte unread sends a reset.
        socket.peek(&mut [0]).unwrap();
    };
    face(peer, is_told_of_the_reset);
}

#[test]
fn a_peer_that_never_reads_is_held_back_and_its_reset_ends_the_write() {
    face(|socket| _ = fill(&socket), is_told_of_the_reset);
}

#[test]
fn a_peer_that_half_closes_gets_all_that_was_held_up() {
    let peer = |socket: net::TcpStream| {
        let sent = fill(&socket);
        socket.shutdown(Shutdown::Write).unwrap();
        assert_eq!(io::copy(&mut &socket, &mut io::sink()).unwrap(), sent as u64);
    };
    face(peer, ends_well);
}

#[test]
fn a_peer_that_trickles_is_served_without_spinning() {
    let peer = |mut socket: net::TcpStream| {
        for byte in 0..50 {
            thread::sleep(Duration::from_millis(10));
            let mut answer = [0];
            socket.write_all(&[byte]).and_then(|()| socket.read_exact(&mut answer)).unwrap();
            assert_eq!(answer, [byte]);
        }
    };
    face(peer, |ended, busy| {
        ended.unwrap();
        assert!(busy < Duration::from_millis(150), "busy for {busy:?} of half a second");
    });
}

#[test]
fn a_slow_reader_gets_every_byte_in_bounded_memory() {
    const BLOCKS: usize = 400;
    let peer = |socket: net::TcpStream| {
        let block = noise(100_003);
        thread::scope(|scope| {
            scope.spawn(|| (0..BLOCKS).for_each(|_| (&socket).write_all(&block).unwrap()));
            let mut answer = vec![0; block.len()];
            for _ in 0..BLOCKS {
                thread::sleep(Duration::from_millis(1));
                (&socket).read_exact(&mut answer).unwrap();
                assert!(answer == block, "the bytes differ");
            }
        });
    };
    face(peer, ends_well);
}
