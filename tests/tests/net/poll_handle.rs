//! `handle::Poll` on real descriptors.

use std::cell::{Cell, RefCell};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::rc::Rc;

use uvrt::handle::Poll;
use uvrt::io::{Interest, Ready};
use uvrt::{Loop, RunMode};

use crate::*;

const SIZE: usize = 2_000_000;

fn or_nothing(result: io::Result<usize>) -> usize {
    result.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::WouldBlock)).unwrap_or(0)
}

/// Sends the pattern and receives as much, on callbacks alone.
fn exchange(event_loop: &Loop, socket: UnixStream) -> (Poll, Rc<RefCell<Vec<u8>>>) {
    let (socket, received) = (Rc::new(socket), Rc::new(RefCell::new(Vec::new())));
    let poll = Poll::new(event_loop, socket.clone()).unwrap();
    let (bytes, mut sent, mut buf, inbox) = (pattern(SIZE), 0, [0; 65536], received.clone());
    let on_ready = move |poll: &Poll, ready: io::Result<Ready>| {
        let ready = ready.unwrap();
        if ready.is_writable() {
            sent += or_nothing((&*socket).write(&bytes[sent..]));
        }
        if ready.is_readable() {
            let count = or_nothing((&*socket).read(&mut buf));
            inbox.borrow_mut().extend(&buf[..count]);
        }
        if (sent, inbox.borrow().len()) == (SIZE, SIZE) {
            poll.stop();
        }
    };
    poll.start(Interest::READABLE | Interest::WRITABLE, on_ready).unwrap();
    (poll, received)
}

#[test]
fn traffic_flows_both_ways_on_callbacks_alone() {
    watchdog(|| {
        let (event_loop, sockets) = (Loop::new().unwrap(), UnixStream::pair().unwrap());
        let ends = [exchange(&event_loop, sockets.0), exchange(&event_loop, sockets.1)];
        event_loop.run(RunMode::Default);
        assert!(ends.iter().all(|(_, received)| *received.borrow() == pattern(SIZE)));
    });
}

#[test]
fn a_directory_cannot_be_polled() -> io::Result<()> {
    let event_loop = Loop::new()?;
    let poll = Poll::new(&event_loop, std::fs::File::open(".")?)?;
    assert_eq!(errno(poll.start(Interest::READABLE, |_, _| {})), libc::EPERM);
    assert!(!poll.is_active());
    Ok(())
}

#[test]
fn a_second_handle_on_a_descriptor_is_refused_until_the_first_stops() -> io::Result<()> {
    let (event_loop, socket) = (Loop::new()?, Rc::new(UnixStream::pair()?.0));
    let (first, second) =
        (Poll::new(&event_loop, socket.clone())?, Poll::new(&event_loop, socket)?);
    first.start(Interest::READABLE, |_, _| {})?;
    assert_eq!(errno(second.start(Interest::READABLE, |_, _| {})), libc::EEXIST);
    first.stop();
    second.start(Interest::READABLE, |_, _| {})
}

#[test]
fn urgent_data_shows_as_priority() {
    watchdog(|| {
        let (event_loop, (client, server)) = (Loop::new().unwrap(), support::tcp_pair());
        let (poll, seen) =
            (Poll::new(&event_loop, server).unwrap(), Rc::new(Cell::new(Ready::EMPTY)));
        let note = seen.clone();
        let on_ready = move |poll: &Poll, ready: io::Result<Ready>| {
            note.set(ready.unwrap());
            poll.stop();
        };
        poll.start(Interest::READABLE, on_ready).unwrap();
        socket2::SockRef::from(&client).send_out_of_band(b"!").unwrap();
        event_loop.run(RunMode::Default);
        assert!(seen.get().is_priority());
    });
}
