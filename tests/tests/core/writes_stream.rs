//! Queued writes, and reads, as callbacks.

use std::io::{Read, Write};
use std::time::Duration;

use uvrt::handle::Stream;
use uvrt::task::coop;
use uvrt::{Loop, Phase, RunMode, io, time};
use uvrt_tests::support::{Order, watchdog};

use crate::wire::{Wire, flood, receive_flood};
use crate::{Iterations, ms, noting, noting_phase, run, socket_pair, with_loop, with_paused_loop};

fn stream_with_room(event_loop: &Loop, room: usize) -> (Stream, Wire) {
    let wire = Wire::with_room(room);
    (Stream::from_halves(event_loop, io::empty(), wire.clone()), wire)
}

/// A request's callback, which notes its name and any error.
fn outcome(order: &Order, name: &'static str) -> impl FnOnce(&Stream, io::Result<()>) + use<> {
    let order = order.clone();
    move |_, result| match result {
        Ok(()) => order.push(name),
        Err(error) => order.push(format!("{name} {:?}", error.kind())),
    }
}

fn write_each(stream: &Stream, order: &Order, pieces: &[&'static str]) -> Vec<bool> {
    pieces.iter().map(|piece| stream.write(piece, outcome(order, piece)).unwrap()).collect()
}

#[test]
fn writes_go_in_one_call_and_the_end_follows_them() {
    with_loop(|event_loop, order| {
        let (stream, wire) = stream_with_room(event_loop, 100);
        write_each(&stream, order, &["a", "", "b"]);
        stream.end(outcome(order, "end")).unwrap();
        assert!(stream.write("late", outcome(order, "late")).is_err());
        assert!(stream.end(outcome(order, "twice")).is_err());
        assert_eq!((stream.queued_bytes(), wire.take().len()), (2, 0));
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(wire.take(), ["ab", "END"]);
        assert_eq!(order.take(), ["a", "", "b", "end"]);
    });
}

#[test]
fn a_reply_to_a_read_is_sent_before_the_check_phase() {
    with_loop(|event_loop, order| {
        let (stream, log) = (Stream::from_halves(event_loop, &b"x"[..], io::sink()), order.clone());
        stream.read_start(move |stream, _| {
            let note = noting_phase(&log);
            note();
            stream.pause();
            stream.write("reply", move |_, _| note()).unwrap();
        });
        let _check = crate::phases::once_in(event_loop, Phase::Check, noting_phase(order));
        event_loop.run(RunMode::Once);
        assert_eq!(order.take(), ["poll", "pending", "check"]);
    });
}

#[test]
fn an_endless_chain_of_writes_gets_nine_passes_in_an_iteration() {
    fn chain(stream: &Stream, _: io::Result<()>) {
        stream.write("x", chain).unwrap();
    }
    with_loop(|event_loop, _| {
        let (stream, wire) = stream_with_room(event_loop, 100);
        chain(&stream, Ok(()));
        event_loop.run(RunMode::Once);
        assert_eq!(wire.take().len(), 9 + 1, "and one send on return");
    });
}

#[test]
fn a_full_queue_asks_for_a_pause_and_drains_once() {
    with_loop(|event_loop, order| {
        let (stream, wire) = stream_with_room(event_loop, 3);
        stream.set_high_water_mark(4);
        stream.on_drain(noting(order, "drain"));
        assert_eq!(write_each(&stream, order, &["ab", "cd", "ef"]), [true, false, false]);
        assert!(event_loop.run(RunMode::NoWait));
        assert_eq!((order.take(), stream.queued_bytes()), (vec!["ab".to_owned()], 3));
        wire.make_room(100);
        event_loop.run(RunMode::Default);
        write_each(&stream, order, &["g"]);
        event_loop.run(RunMode::Default);
        assert_eq!(order.take(), ["cd", "ef", "drain", "g"]);
    });
}

#[test]
fn a_task_that_a_partial_write_wakes_is_run() {
    run(async |order| {
        let (stream, wire) = stream_with_room(&Loop::current(), 0);
        write_each(&stream, order, &["abc"]);
        for byte in ["a", "b", "c"] {
            uvrt::task::yield_now().await;
            wire.make_room(1);
            assert_eq!(wire.next().await, [byte]);
        }
    });
}

#[test]
fn close_tries_one_send_and_cancels_the_rest_before_its_callback() {
    with_loop(|event_loop, order| {
        let (stream, wire) = stream_with_room(event_loop, 3);
        write_each(&stream, order, &["ab", "cd"]);
        stream.end(outcome(order, "end")).unwrap();
        stream.close(order.note("closed"));
        assert_eq!((wire.take(), wire.is_dropped()), (vec!["abc".to_owned()], true));
        assert!(order.take().is_empty());
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["ab", "cd ConnectionAborted", "end ConnectionAborted", "closed"]);
    });
}

#[test]
fn close_sends_even_from_a_task_that_has_no_budget_left() {
    run(async |order| {
        let (socket, mut peer) = socket_pair();
        let stream = Stream::new(&Loop::current(), socket);
        while coop::has_budget_remaining() {
            coop::consume_budget().await;
        }
        write_each(&stream, order, &["goodbye"]);
        stream.close(|| {});
        assert_eq!(std::io::read_to_string(&mut peer).unwrap(), "goodbye");
    });
}

#[test]
fn a_failure_reaches_every_unfinished_request_and_refuses_later_ones() {
    with_loop(|event_loop, order| {
        let (stream, wire) = stream_with_room(event_loop, 1);
        write_each(&stream, order, &["a", "b", "c"]);
        event_loop.run(RunMode::NoWait);
        wire.sever();
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(order.take(), ["a", "b ConnectionReset", "c ConnectionReset"]);
        assert_eq!(
            stream.write("d", |_, _| {}).unwrap_err().kind(),
            io::ErrorKind::ConnectionReset
        );
    });
}

#[test]
fn a_dropped_stream_goes_on_sending_until_30_seconds_pass_without_progress() {
    with_paused_loop(|event_loop, order| {
        let ((stream, wire), start) = (stream_with_room(event_loop, 0), event_loop.now());
        write_each(&stream, order, &["a", "b"]);
        drop(stream);
        event_loop.block_on(async { time::sleep(Duration::from_secs(29)).await });
        wire.make_room(1);
        assert!(!event_loop.run(RunMode::Default));
        assert_eq!(event_loop.now() - start, Duration::from_secs(59));
        assert_eq!(order.take(), ["a", "b TimedOut"]);
        assert!(wire.is_dropped());
    });
}

#[test]
fn teardown_drains_a_stream_whether_it_was_dropped_or_not() {
    for dropped in [false, true] {
        assert!(watchdog(move || {
            let (event_loop, (socket, peer)) = (Loop::new().unwrap(), socket_pair());
            let stream = Stream::new(&event_loop, socket);
            stream.write(flood(), |_, _| {}).unwrap();
            let _kept = (!dropped).then_some(stream);
            assert!(event_loop.run(RunMode::NoWait));
            let receiver = receive_flood(peer);
            drop(event_loop);
            receiver.join().unwrap()
        }));
    }
}

#[test]
fn a_paused_stream_reads_nothing_and_does_not_spin_the_loop() {
    with_loop(|event_loop, order| {
        let (socket, mut peer) = socket_pair();
        let (stream, log) = (Stream::new(event_loop, socket), order.clone());
        stream.read_start(move |_, chunk| {
            log.push(String::from_utf8_lossy(chunk.unwrap().unwrap_or(b"EOF")))
        });
        event_loop.run(RunMode::NoWait);
        stream.pause();
        peer.write_all(b"data").unwrap();
        peer.shutdown(std::net::Shutdown::Write).unwrap();
        let iterations = Iterations::of(event_loop);
        event_loop.block_on(time::sleep(ms(20)));
        assert!(iterations.get() <= 3 && order.take().is_empty());
        stream.resume();
        assert!(!event_loop.run(RunMode::Default));
        write_each(&stream, order, &["x"]);
        event_loop.run(RunMode::Default);
        assert_eq!(order.take(), ["data", "EOF", "x"]);
        peer.read_exact(&mut [0]).unwrap();
    });
}

#[test]
fn an_endless_reader_gets_32_reads_in_an_iteration() {
    with_loop(|event_loop, order| {
        let (stream, note) =
            (Stream::from_halves(event_loop, io::repeat(0), io::sink()), order.note("read"));
        stream.read_start(move |_, _| note());
        for _ in 0..2 {
            event_loop.run(RunMode::Once);
            assert_eq!(order.take().len(), 32);
        }
    });
}
