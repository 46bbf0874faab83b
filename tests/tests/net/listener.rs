//! Listening and accepting.

use std::cell::Cell;
use std::io::ErrorKind;
use std::rc::Rc;

use uvrt::handle::Check;
use uvrt::prelude::*;

use crate::*;

fn clients(address: SocketAddr, count: usize) -> io::Result<Vec<std::net::TcpStream>> {
    (0..count).map(|_| std::net::TcpStream::connect(address)).collect()
}

#[test]
fn a_port_is_taken_until_the_very_moment_its_listener_is_dropped() {
    run_alone(async || {
        let listener = TcpListener::bind(ANY_PORT).await?;
        let address = listener.local_addr()?;
        assert_eq!(kind(TcpListener::bind(address).await), ErrorKind::AddrInUse);
        abandon(listener.accept()).await;
        drop(listener);
        std::net::TcpListener::bind(address).map(drop)
    });
}

#[test]
fn every_task_that_waits_on_one_listener_gets_a_connection() {
    run(async || {
        let listener = Rc::new(TcpListener::bind(ANY_PORT).await?);
        let accept =
            |listener: Rc<TcpListener>| uvrt::spawn(async move { listener.accept().await });
        let tasks: Vec<_> = std::iter::repeat_n(listener.clone(), 5).map(accept).collect();
        yield_now().await;
        let clients = clients(listener.local_addr()?, 5)?;
        let mut waiting: Vec<_> =
            clients.iter().map(|client| client.local_addr().unwrap()).collect();
        for task in tasks {
            let (_, peer) = task.await??;
            waiting.retain(|address| *address != peer);
        }
        assert_eq!(waiting, []);
        Ok(())
    });
}

#[test]
fn a_burst_is_accepted_in_a_few_turns_but_not_in_one() {
    run(async || {
        let listener = TcpListener::bind(ANY_PORT).await?;
        let _clients = clients(listener.local_addr()?, 100)?;
        let (turns, check) = (Rc::new(Cell::new(0)), Check::new(&uvrt::default_loop()));
        let counter = turns.clone();
        check.start(move |_| counter.set(counter.get() + 1));
        assert_eq!(listener.incoming().take(100).filter(Result::is_ok).count().await, 100);
        assert!((2..=10).contains(&turns.get()), "{} turns", turns.get());
        Ok(())
    });
}

#[test]
fn a_listener_without_descriptors_rests_and_then_serves_its_backlog() {
    run_alone(async || {
        let listener = TcpListener::bind(ANY_PORT).await?;
        let _clients = clients(listener.local_addr()?, 3)?;
        let (hoard, mut failures) = (exhaust_descriptors(), 0);
        waits_idly(async {
            while errno(listener.accept().await) == libc::EMFILE {
                failures += 1;
            }
        })
        .await;
        assert!(failures > 0);
        drop(hoard);
        for _ in 0..3 {
            listener.accept().await?;
        }
        Ok(())
    });
}

#[test]
fn a_connection_that_was_reset_in_the_backlog_does_not_fail_the_listener() {
    run(async || {
        let listener = TcpListener::bind(ANY_PORT).await?;
        TcpStream::connect(listener.local_addr()?).await?.reset()?;
        let client = TcpStream::connect(listener.local_addr()?).await?;
        while listener.accept().await?.1 != client.local_addr()? {}
        Ok(())
    });
}

#[test]
fn loops_that_share_a_port_both_get_connections() {
    let listen = |address| {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseport(true).unwrap();
        socket.bind(address).unwrap();
        socket.listen(128).unwrap()
    };
    let first = listen(ANY_PORT.parse().unwrap());
    let address = first.local_addr().unwrap();
    let loops = [first, listen(address)].map(|listener| {
        std::thread::spawn(|| uvrt::block_on(async move { (listener.accept().await, listener) }))
    });
    let _clients = clients(address, 64).unwrap();
    for (accepted, _) in watchdog(|| loops.map(|thread| thread.join().unwrap())) {
        accepted.unwrap();
    }
}

#[test]
fn an_ipv6_socket_takes_ipv4_unless_told_otherwise() {
    run(async || {
        let (mapped, socket) = ("[::ffff:127.0.0.1]:0".parse().unwrap(), TcpSocket::new_v6()?);
        socket.set_only_v6(true)?;
        assert_eq!(kind(socket.bind(mapped)), ErrorKind::InvalidInput);
        socket.set_only_v6(false)?;
        socket.bind(mapped)?;
        let listener = socket.listen(1)?;
        let client = TcpStream::connect(("127.0.0.1", listener.local_addr()?.port())).await?;
        assert_eq!(listener.accept().await?.1.port(), client.local_addr()?.port());
        Ok(())
    });
}

#[test]
fn a_starved_accept_loop_rests_as_long_however_often_it_was_polled() {
    run_alone(async || {
        let listener = TcpListener::bind(ANY_PORT).await?;
        let _client = TcpStream::connect(listener.local_addr()?).await?;
        let taken = exhaust_descriptors();
        let mut accepting = pin!(async { while listener.accept().await.is_err() {} });
        waits_idly_after_many_polls(&mut accepting).await;
        drop(taken);
        accepting.await;
        Ok(())
    });
}
