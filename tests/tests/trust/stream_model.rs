//! Random writes, reads and cancellations on a connection, against a vector of the bytes accepted.

use std::cell::RefCell;
use std::io::IoSlice;
use std::rc::Rc;
use std::sync::LazyLock;

use futures_lite::future::{poll_once, zip};
use proptest::prelude::*;
use tokio::sync::mpsc;
use uvrt::Loop;
use uvrt::handle::Stream;
use uvrt::io::Batched;
use uvrt::net::{TcpStream, UnixStream};
use uvrt::prelude::*;
use uvrt::task::yield_now;
use uvrt_tests::support::{noise, tcp_pair, watchdog};

/// More than a Unix socket holds, so that single writes block.
const MOST_BITS: u32 = 19;
const MOST_STEPS: usize = 40;

static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| noise((1 << MOST_BITS) + MOST_STEPS));

#[derive(Clone, Copy, Debug)]
enum Step {
    Move(usize),
    /// In two buffers.
    MoveVectored(usize),
    /// Polled once and then dropped.
    Cancel(usize),
    Flush,
    CancelFlush,
    Yield,
}

#[derive(Clone, Copy, Debug)]
enum Face {
    Plain,
    Batched { high_water_mark: usize },
    Callbacks,
}

#[derive(Clone, Debug)]
struct End {
    face: Face,
    steps: Vec<Step>,
}

fn size() -> impl Strategy<Value = usize> {
    (0..=MOST_BITS).prop_flat_map(|bits| 0..=1usize << bits)
}

fn end() -> impl Strategy<Value = End> {
    let face = prop_oneof![
        Just(Face::Plain),
        size().prop_map(|high_water_mark| Face::Batched { high_water_mark }),
        Just(Face::Callbacks),
    ];
    let step = prop_oneof![
        3 => size().prop_map(Step::Move),
        2 => size().prop_map(Step::MoveVectored),
        4 => size().prop_map(Step::Cancel),
        2 => prop::sample::select(vec![Step::Flush, Step::CancelFlush]),
        2 => Just(Step::Yield),
    ];
    (face, prop::collection::vec(step, 0..MOST_STEPS)).prop_map(|(face, steps)| End { face, steps })
}

/// Each step offers other bytes, so that a count credited to the wrong ones shows.
async fn write(mut writer: impl AsyncWrite + Unpin, steps: Vec<Step>, close: bool) -> Vec<u8> {
    let mut accepted = Vec::new();
    for (index, step) in steps.into_iter().enumerate() {
        let bytes = &NOISE[index..];
        let count = match step {
            Step::Move(size) => writer.write(&bytes[..size]).await,
            Step::MoveVectored(size) => {
                let (first, second) = bytes[..size].split_at(size / 3);
                writer.write_vectored(&[first, second].map(IoSlice::new)).await
            }
            Step::Cancel(size) => poll_once(writer.write(&bytes[..size])).await.unwrap_or(Ok(0)),
            Step::Flush => writer.flush().await.map(|()| 0),
            Step::CancelFlush => poll_once(writer.flush()).await.transpose().map(|_| 0),
            Step::Yield => {
                yield_now().await;
                continue;
            }
        };
        accepted.extend(&bytes[..count.unwrap()]);
    }
    if close {
        writer.close().await.unwrap();
    }
    accepted
}

async fn write_with_callbacks(stream: Stream, steps: Vec<Step>, close: bool) -> Vec<u8> {
    let (confirm, mut confirmed) = mpsc::unbounded_channel();
    let (mut accepted, mut unconfirmed) = (Vec::new(), Vec::new());
    for (index, step) in steps.into_iter().enumerate() {
        match step {
            Step::Move(size) | Step::MoveVectored(size) | Step::Cancel(size) => {
                let (bytes, confirm) = (&NOISE[index..][..size], confirm.clone());
                stream
                    .write(bytes, move |_, sent| _ = confirm.send((index, sent.is_ok())))
                    .unwrap();
                accepted.extend(bytes);
                unconfirmed.push(index);
            }
            Step::Flush => {
                for index in unconfirmed.drain(..) {
                    assert_eq!(confirmed.recv().await, Some((index, true)));
                }
                assert_eq!(stream.queued_bytes(), 0);
            }
            Step::CancelFlush | Step::Yield => yield_now().await,
        }
    }
    if close {
        stream.end(|_, ended| ended.unwrap()).unwrap();
    }
    accepted
}

async fn read(mut reader: impl AsyncRead + Unpin, steps: Vec<Step>) -> Vec<u8> {
    let (mut received, mut room) = (Vec::new(), vec![0; 1 << MOST_BITS]);
    for step in steps {
        let count = match step {
            Step::Move(size) => reader.read(&mut room[..size]).await,
            Step::MoveVectored(size) => {
                let (first, second) = room[..size].split_at_mut(size / 3);
                reader.read_vectored(&mut [first, second].map(std::io::IoSliceMut::new)).await
            }
            Step::Cancel(size) => poll_once(reader.read(&mut room[..size])).await.unwrap_or(Ok(0)),
            Step::Flush | Step::CancelFlush | Step::Yield => {
                yield_now().await;
                continue;
            }
        };
        received.extend(&room[..count.unwrap()]);
    }
    reader.read_to_end(&mut received).await.unwrap();
    received
}

/// Pauses and resumes in place of reading and cancelling.
async fn read_with_callbacks(stream: Stream, steps: Vec<Step>) -> Vec<u8> {
    let received = Rc::new(RefCell::new(Vec::new()));
    let (sink, (end, mut ended)) = (received.clone(), mpsc::unbounded_channel());
    stream.read_start(move |stream, chunk| match chunk.unwrap() {
        Some(bytes) => {
            assert!(stream.is_active(), "a paused stream delivered");
            sink.borrow_mut().extend(bytes);
        }
        None => end.send(()).unwrap(),
    });
    for step in steps {
        match step {
            Step::Move(_) | Step::MoveVectored(_) => stream.resume(),
            Step::Cancel(_) => stream.pause(),
            Step::Flush | Step::CancelFlush | Step::Yield => yield_now().await,
        }
    }
    stream.resume();
    ended.recv().await.unwrap();
    received.take()
}

async fn compare<S>((near, far): (S, S), writer: End, reader: End, close: bool)
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let wrap = |socket| Stream::new(&Loop::current(), socket);
    let batch = Batched::with_high_water_mark;
    let writing = match writer.face {
        Face::Plain => write(near, writer.steps, close).boxed_local(),
        Face::Batched { high_water_mark } => {
            write(batch(high_water_mark, near), writer.steps, close).boxed_local()
        }
        Face::Callbacks => write_with_callbacks(wrap(near), writer.steps, close).boxed_local(),
    };
    let reading = match reader.face {
        Face::Plain => read(far, reader.steps).boxed_local(),
        Face::Batched { high_water_mark } => {
            read(batch(high_water_mark, far), reader.steps).boxed_local()
        }
        Face::Callbacks => read_with_callbacks(wrap(far), reader.steps).boxed_local(),
    };
    // Tasks of their own, so that a wake meant for one cannot make up for one lost to the other.
    let (accepted, received) = zip(uvrt::spawn(writing), uvrt::spawn(reading)).await;
    let (accepted, received) = (accepted.unwrap(), received.unwrap());
    assert_eq!(received.len(), accepted.len());
    assert!(received == accepted, "the bytes differ");
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn tcp_delivers_what_was_accepted(writer in end(), reader in end(), close: bool) {
        watchdog(move || {
            let [near, far] = <[_; 2]>::from(tcp_pair()).map(|end| TcpStream::from_std(end).unwrap());
            uvrt::block_on(compare((near, far), writer, reader, close));
        });
    }

    #[test]
    fn a_unix_socket_delivers_what_was_accepted(writer in end(), reader in end(), close: bool) {
        watchdog(move || uvrt::block_on(compare(UnixStream::pair().unwrap(), writer, reader, close)));
    }
}
