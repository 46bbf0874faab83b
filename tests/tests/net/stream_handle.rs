//! `handle::Stream` over TCP: the order of its callbacks.

use std::io::{ErrorKind, Write};

use uvrt::handle::Stream;
use uvrt::{Loop, RunMode};
use uvrt_tests::support::Order;

use crate::*;

/// Runs `test` with a stream, and its peer in blocking mode.
fn with_stream(test: fn(&Loop, Stream, std::net::TcpStream, Order) -> io::Result<()>) {
    let result = watchdog(move || {
        let (event_loop, (ours, peer)) = (Loop::new()?, support::tcp_pair());
        test(&event_loop, Stream::new(&event_loop, TcpStream::from_std(ours)?), peer, Order::new())
    });
    result.unwrap();
}

fn outcome(order: &Order, name: &'static str) -> impl FnOnce(&Stream, io::Result<()>) + use<> {
    let order = order.clone();
    move |_, result| order.push(format!("{name} {:?}", result.map_err(|error| error.kind())))
}

#[test]
fn the_end_is_reported_after_a_great_many_writes_have_arrived() {
    with_stream(|event_loop, stream, mut peer, order| {
        let reader = std::thread::spawn(move || io::copy(&mut peer, &mut io::sink()));
        for _ in 0..4096 {
            stream.write([0; 8192], outcome(&order, "write"))?;
        }
        stream.end(outcome(&order, "end"))?;
        assert!(stream.write("late", |_, _| {}).is_err() && stream.end(|_, _| {}).is_err());
        event_loop.run(RunMode::Default);
        assert_eq!(order.take(), [vec!["write Ok(())"; 4096], vec!["end Ok(())"]].concat());
        assert_eq!(reader.join().unwrap()?, 4096 * 8192);
        Ok(())
    });
}

#[test]
fn closing_amid_writes_reports_each_once_and_then_the_close() {
    with_stream(|event_loop, stream, _peer, order| {
        for _ in 0..10_000 {
            stream.write([0; 4096], outcome(&order, "write"))?;
        }
        event_loop.run(RunMode::NoWait);
        let stalled = stream.queued_bytes();
        stream.write("small", outcome(&order, "write"))?;
        assert_eq!(stream.queued_bytes(), stalled + 5);
        stream.end(outcome(&order, "end"))?;
        stream.close(order.note("closed"));
        event_loop.run(RunMode::Default);
        let mut events = order.take();
        assert_eq!(events.len(), 10_003);
        events.dedup();
        let cancelled = ["write Err(ConnectionAborted)", "end Err(ConnectionAborted)"];
        assert_eq!(events, ["write Ok(())", cancelled[0], cancelled[1], "closed"]);
        Ok(())
    });
}

#[test]
fn reading_stops_and_starts_inside_its_callback_and_outlasts_the_end_of_writing() {
    with_stream(|event_loop, stream, mut peer, order| {
        stream.end(|_, result| result.unwrap())?;
        peer.write_all(b"first")?;
        let log = order.clone();
        stream.read_start(move |stream, bytes| {
            let bytes = bytes.unwrap();
            log.push(bytes.unwrap_or(b"the end").escape_ascii());
            if bytes.is_some() {
                stream.pause();
                peer.shutdown(std::net::Shutdown::Write).unwrap();
                stream.resume();
            }
        });
        event_loop.run(RunMode::Default);
        assert_eq!(order.take(), ["first", "the end"]);
        assert!(!stream.is_closing());
        Ok(())
    });
}

#[test]
fn a_reset_is_reported_once_and_ends_writing_too() {
    with_stream(|event_loop, stream, peer, order| {
        TcpStream::from_std(peer)?.reset()?;
        let log = order.clone();
        stream.read_start(move |_, bytes| log.push(bytes.unwrap_err().kind()));
        event_loop.run(RunMode::Default);
        assert_eq!(order.take(), [ErrorKind::ConnectionReset.to_string()]);
        assert!(stream.write("late", |_, _| {}).is_err());
        Ok(())
    });
}
