//! Queued writes as futures.

use std::io::ErrorKind;

use futures_lite::future::poll_once;
use uvrt::io::Batched;
use uvrt::prelude::*;
use uvrt::time::{self, Duration, Instant};
use uvrt::{Loop, Phase, RunMode, task};
use uvrt_tests::support::watchdog;

use crate::wire::{Wire, flood, receive_flood};
use crate::{hold, run, socket_pair, with_loop, with_paused_loop};

#[test]
fn what_has_gathered_is_sent_in_one_call_in_the_pending_phase() {
    run(async |_| {
        let wire = Wire::with_room(100);
        let mut batched = Batched::new(wire.clone());
        for _ in 0..2 {
            for piece in ["a", "b", "c"] {
                batched.write_all(piece.as_bytes()).await.unwrap();
            }
            assert_eq!(batched.queued_bytes(), 3);
            assert_eq!(wire.next().await, ["abc"]);
            assert_eq!(Phase::current(), Some(Phase::Pending));
        }
        batched.write_all(b"d").await.unwrap();
        batched.close().await.unwrap();
        assert_eq!(wire.take(), ["d", "END"]);
    });
}

#[test]
fn a_write_waits_at_the_high_water_mark_and_a_cancelled_one_queues_nothing() {
    run(async |_| {
        let wire = Wire::with_room(0);
        let mut batched = Batched::with_high_water_mark(4, wire.clone());
        batched.write_all(b"abcd").await.unwrap();
        assert!(poll_once(batched.write(b"lost")).await.is_none());
        assert!(poll_once(batched.flush()).await.is_none());
        wire.make_room(2);
        assert_eq!(wire.next().await, ["ab"], "sending goes on with nobody waiting");
        let room = wire.clone();
        uvrt::node::set_immediate(move || room.make_room(100));
        batched.write_all(b"larger than the mark").await.unwrap();
        assert_eq!(wire.take(), ["cd", "larger than the mark"]);
    });
}

#[test]
fn a_failed_send_is_reported_by_every_later_call() {
    for first in [&b"x"[..], b"larger than the mark"] {
        run(async move |_| {
            let wire = Wire::with_room(0);
            let mut batched = Batched::with_high_water_mark(4, wire.clone());
            wire.sever();
            assert_eq!(batched.write_all(first).await.is_ok(), first.len() == 1);
            task::yield_now().await;
            let results =
                [batched.write_all(b"y").await, batched.flush().await, batched.close().await];
            assert_eq!(
                results.map(|result| result.unwrap_err().kind()),
                [ErrorKind::ConnectionReset; 3]
            );
        });
    }
}

#[test]
fn a_return_tries_one_send_but_what_is_left_does_not_keep_the_loop_alive() {
    with_loop(|event_loop, _| {
        let wire = Wire::with_room(2);
        let mut batched = Batched::new(wire.clone());
        event_loop.block_on(batched.write_all(b"abc")).unwrap();
        assert_eq!(wire.take(), ["ab"]);
        assert!(!event_loop.run(RunMode::Default));
        drop(batched);
        assert!(event_loop.run(RunMode::NoWait), "once dropped, it is a request");
        assert!(event_loop.close().is_err());
        wire.make_room(1);
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!((wire.take(), wire.is_dropped()), (vec!["c".to_owned()], true));
    });
}

#[test]
fn once_dropped_it_gives_up_after_30_seconds_without_progress() {
    with_paused_loop(|event_loop, _| {
        let wire = Wire::with_room(0);
        let start = event_loop.block_on(async {
            let start = Instant::now();
            Batched::new(wire.clone()).write_all(b"abc").await.unwrap();
            time::sleep(Duration::from_secs(29)).await;
            wire.make_room(1);
            start
        });
        event_loop.run(RunMode::Default);
        assert_eq!(event_loop.block_on(async { start.elapsed() }), Duration::from_secs(59));
        assert_eq!((wire.take(), wire.is_dropped()), (vec!["a".to_owned()], true));
    });
}

#[test]
fn a_paused_clock_leaves_a_real_peer_time_to_read() {
    with_paused_loop(|event_loop, _| {
        let wire = Wire::with_room(0);
        event_loop.block_on(async { Batched::new(wire.clone()).write_all(b"abc").await }).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for _ in 0..3 {
                    std::thread::sleep(crate::ms(20));
                    wire.make_room(1);
                }
            });
            event_loop.run(RunMode::Default);
        });
        assert_eq!(wire.take().concat(), "abc");
    });
}

#[test]
fn no_byte_is_lost_however_it_is_let_go() {
    async fn filled(socket: uvrt::net::TcpStream) -> Batched<uvrt::net::TcpStream> {
        let mut batched = Batched::with_high_water_mark(usize::MAX, socket);
        batched.write_all(&flood()).await.unwrap();
        batched
    }
    let endings: [fn(uvrt::net::TcpStream); 5] = [
        |socket| uvrt::block_on(async { drop(filled(socket).await) }),
        |socket| uvrt::block_on(async { drop(uvrt::spawn(hold(filled(socket).await))) }),
        |socket| drop(uvrt::block_on(filled(socket))),
        |socket| drop(Loop::new().unwrap().block_on(filled(socket))),
        |socket| {
            uvrt::block_on(async {
                let batched = filled(socket).await;
                std::thread::spawn(|| drop(batched)).join().unwrap();
            })
        },
    ];
    for ending in endings {
        let (socket, peer) = socket_pair();
        let receiver = receive_flood(peer);
        assert!(watchdog(move || {
            ending(socket);
            receiver.join().unwrap()
        }));
    }
}
