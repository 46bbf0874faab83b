//! Futures and I/O types are `Send`, and work wherever they are sent.

use std::cell::Cell;
use std::io::{Read, Write};
use std::thread;

use futures_lite::future::{self, poll_once};
use uvrt::io::Batched;
use uvrt::net::{TcpListener, TcpSocket, TcpStream};
use uvrt::prelude::*;
use uvrt::task::{self, JoinSet};
use uvrt::{Loop, Remote, time};
use uvrt_tests::support::thread_cpu_time;

use crate::{HOUR, Iterations, ms, run, socket_pair, with_loop};

/// Checked by the compiler alone.
const _: fn(&mut TcpStream, &TcpListener, &mut JoinSet<Cell<u8>>) = |stream, listener, set| {
    fn shared<T: Send + Sync>() {}
    fn send(_: impl Send) {}
    shared::<(Remote, uvrt::handle::AsyncSender, uvrt::handle::Work)>();
    shared::<(task::JoinHandle<Cell<u8>>, JoinSet<Cell<u8>>, task::AbortHandle, task::JoinError)>();
    shared::<(time::Sleep, time::Interval, time::Timeout<time::Sleep>, task::YieldNow)>();
    shared::<(TcpStream, TcpListener, TcpSocket, Batched<TcpStream>)>();
    send(time::interval(HOUR).tick());
    send((time::advance(HOUR), task::coop::consume_budget(), set.join_next()));
    send((TcpStream::connect("host:1"), TcpListener::bind(("host", 1)), listener.accept()));
    send((uvrt::net::lookup_host("host:1"), stream.read(&mut [])));
};

/// Runs `body` on another thread while `event_loop` runs here.
fn beside<T: Send + 'static>(event_loop: &Loop, body: impl FnOnce() -> T + Send + 'static) -> T {
    let remote = event_loop.remote();
    let _sleeper = uvrt::handle::Async::new(event_loop, |_| {});
    let thread = thread::spawn(move || {
        let _stop = crate::on_drop(|| remote.stop());
        body()
    });
    event_loop.run(uvrt::RunMode::Default);
    thread.join().unwrap()
}

/// Reads a byte that the peer sends only once the read is waiting.
async fn wait_for_byte(socket: &mut TcpStream, peer: &mut std::net::TcpStream) {
    let mut byte = [0];
    let mut read = socket.read_exact(&mut byte);
    assert!(poll_once(&mut read).await.is_none());
    peer.write_all(b"x").unwrap();
    read.await.unwrap();
}

#[test]
fn waits_move_to_another_loop_whether_the_first_is_parked_or_gone() {
    for gone in [false, true] {
        with_loop(move |second, _| {
            let (first, (mut socket, mut peer)) = (Loop::new().unwrap(), socket_pair());
            let mut nap = time::sleep(ms(5));
            first.block_on(poll_once(future::zip(&mut nap, socket.read(&mut [0]))));
            let _parked = (!gone).then_some(first);
            beside(second, move || {
                uvrt::block_on(future::zip(nap, wait_for_byte(&mut socket, &mut peer)))
            });
        });
    }
}

#[test]
fn a_socket_that_has_moved_stops_waking_its_old_loop() {
    with_loop(|old, _| {
        let (new, (mut socket, mut peer)) = (Loop::new().unwrap(), socket_pair());
        old.block_on(poll_once(socket.read(&mut [0])));
        new.block_on(poll_once(socket.read(&mut [0])));
        peer.write_all(b"x").unwrap();
        let cpu = thread_cpu_time();
        let iterations = Iterations::of(old);
        old.block_on(time::sleep(ms(200)));
        assert!(iterations.get() <= 2, "{} iterations", iterations.get());
        assert!(thread_cpu_time() - cpu < ms(50));
        assert_eq!(new.block_on(socket.read(&mut [0])).unwrap(), 1);
    });
}

#[test]
fn a_thread_with_no_loop_uses_the_one_that_made_the_future() {
    with_loop(|event_loop, _| {
        let start = std::time::Instant::now();
        let ((mut socket, mut peer), nap, mut ticks) = event_loop
            .block_on(async { (socket_pair(), time::sleep(ms(3)), time::interval(ms(1))) });
        beside(event_loop, move || {
            future::block_on(async {
                nap.await;
                assert!(start.elapsed() >= ms(3));
                assert_eq!(ticks.tick().await + ms(1), ticks.tick().await);
                task::yield_now().await;
                wait_for_byte(&mut socket, &mut peer).await;
                Batched::new(socket).write_all(b"y").await.unwrap();
                peer.read_exact(&mut [0]).unwrap();
            })
        });
    });
}

#[test]
fn a_thread_with_no_loop_fails_once_that_loop_is_gone() {
    for waits_first in [false, true] {
        uvrt_tests::support::watchdog(move || {
            let event_loop = Loop::new().unwrap();
            let ((mut socket, _peer), nap) =
                event_loop.block_on(async { (socket_pair(), time::sleep(HOUR)) });
            let alive = waits_first.then_some(event_loop);
            let reader = thread::spawn(move || future::block_on(socket.read(&mut [0])));
            let sleeper = thread::spawn(move || future::block_on(nap));
            alive.into_iter().for_each(|event_loop| event_loop.block_on(time::sleep(ms(10))));
            assert!(reader.join().unwrap().unwrap_err().to_string().contains("has shut down"));
            assert!(sleeper.join().is_err());
        });
    }
}

#[test]
fn the_halves_of_a_socket_work_on_two_loops_at_once() {
    const SIZE: u64 = 8 << 20;
    let (socket, peer) = socket_pair();
    let echo = thread::spawn(move || std::io::copy(&mut &peer, &mut &peer).unwrap());
    let (reader, writer) = socket.into_split();
    thread::spawn(|| uvrt::block_on(uvrt::io::copy(uvrt::io::repeat(7).take(SIZE), writer)));
    run(async |_| assert_eq!(uvrt::io::copy(reader, uvrt::io::sink()).await.unwrap(), SIZE));
    assert_eq!(echo.join().unwrap(), SIZE);
}

#[test]
fn a_socket_or_sleep_may_be_dropped_on_another_thread() {
    // Alone, since a process that another test starts holds the port until it has been executed.
    uvrt_tests::support::Child::new().run(|| {
        let event_loop = &Loop::new().unwrap();
        let _sleeper = uvrt::handle::Async::new(event_loop, |_| {});
        let listener = event_loop.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, mut nap) = (listener.local_addr().unwrap(), time::sleep(HOUR));
        event_loop.block_on(poll_once(future::zip(listener.accept(), &mut nap)));
        assert!(event_loop.backend_timeout().is_some());
        thread::spawn(move || drop((listener, nap))).join().unwrap();
        std::net::TcpListener::bind(address).expect("the port is free before the loop runs");
        event_loop.run(uvrt::RunMode::NoWait);
        assert_eq!(event_loop.backend_timeout(), None);
    });
}
