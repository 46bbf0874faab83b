//! Making TCP connections, and their options.

use std::io::ErrorKind;
use std::time::Instant;

use uvrt::prelude::*;

use crate::*;

#[test]
fn a_refusal_is_an_error() {
    run(async || {
        let ((address, _held), (second, _also)) = (refusing()?, refusing()?);
        assert_eq!(kind(TcpStream::connect(address).await), ErrorKind::ConnectionRefused);
        let both = TcpStream::connect(&[address, second][..]).await;
        assert_eq!(kind(both), ErrorKind::ConnectionRefused);
        assert_eq!(kind(TcpStream::connect(&[][..]).await), ErrorKind::InvalidInput);
        Ok(())
    });
}

#[test]
fn a_refused_address_gives_way_to_the_next_without_delay() {
    run(async || {
        let (listener, refuser) = (TcpListener::bind(ANY_PORT).await?, TcpSocket::new_v6()?);
        refuser.bind("[::1]:0".parse().unwrap())?;
        let addresses = [refuser.local_addr()?, listener.local_addr()?];
        uvrt::time::pause();
        let started = uvrt::time::Instant::now();
        assert_eq!(TcpStream::connect(&addresses[..]).await?.peer_addr()?, addresses[1]);
        assert!(started.elapsed() < Duration::from_millis(250));
        Ok(())
    });
}

#[test]
fn a_silent_address_gets_a_head_start_and_then_the_other_family_has_its_turn() {
    run_alone(async || {
        let (silent, _held) = silent().await?;
        let (v4, v6) = (TcpListener::bind(ANY_PORT).await?, TcpListener::bind("[::1]:0").await?);
        let (started, descriptors) = (Instant::now(), open_descriptors());
        let stream = TcpStream::connect(&[silent, v4.local_addr()?, v6.local_addr()?][..]).await?;
        assert!(started.elapsed() >= Duration::from_millis(250));
        assert_eq!(stream.peer_addr()?, v6.local_addr()?);
        assert_eq!(open_descriptors(), descriptors + 1, "the loser is closed");
        Ok(())
    });
}

#[test]
fn a_slow_attempt_still_wins_when_the_later_ones_fail() {
    run(async || {
        let ((slow, listener), (refused, _held)) = (silent().await?, refusing()?);
        let addresses = [slow, refused];
        let mut connect = pin!(TcpStream::connect(&addresses[..]));
        waits_idly(&mut connect).await;
        listener.accept().await?;
        assert_eq!(connect.await?.peer_addr()?, slow);
        Ok(())
    });
}

#[test]
fn a_reset_reaches_the_peer_and_ends_both_directions() {
    run_alone(async || {
        let (client, mut server) = tcp_pair()?;
        client.reset()?;
        assert_eq!(kind(server.read(&mut [0; 1]).await), ErrorKind::ConnectionReset);
        assert_eq!(kind(server.write(b"late").await), ErrorKind::BrokenPipe);
        assert_eq!(kind(server.try_write(b"late")), ErrorKind::BrokenPipe);
        Ok(())
    });
}

#[test]
fn options_that_are_set_before_connecting_hold_afterwards() {
    run(async || {
        let (listener, socket) = (TcpListener::bind(ANY_PORT).await?, TcpSocket::new_v4()?);
        assert!(!socket.nodelay()? && !socket.keepalive()?);
        socket.set_nodelay(true)?;
        socket.set_keepalive(true)?;
        socket.set_send_buffer_size(20_000)?;
        socket.set_recv_buffer_size(30_000)?;
        socket.set_tos_v4(0x10)?;
        socket.bind_device(Some(b"lo"))?;
        assert_eq!((socket.tos_v4()?, socket.device()?), (0x10, Some(b"lo".to_vec())));
        let stream = socket.connect(listener.local_addr()?).await?;
        assert!(stream.nodelay()? && stream.keepalive()? && stream.take_error()?.is_none());
        assert_eq!((stream.send_buffer_size()?, stream.recv_buffer_size()?), (40_000, 60_000));
        stream.set_ttl(7)?;
        assert_eq!(stream.ttl()?, 7);
        Ok(())
    });
}

#[test]
fn keep_alive_takes_its_timing_and_refuses_zeros() {
    let ((stream, _peer), seconds) = (tcp_pair().unwrap(), Duration::from_secs);
    for (idle, interval, probes) in [(0, 1, 1), (1, 0, 1), (1, 1, 0)] {
        let result = stream.set_keepalive_timing(seconds(idle), seconds(interval), probes);
        assert_eq!(kind(result), ErrorKind::InvalidInput);
    }
    assert!(!stream.keepalive().unwrap());
    stream.set_keepalive_timing(seconds(30), seconds(5), 3).unwrap();
    assert!(stream.keepalive().unwrap());
    let socket = socket2::SockRef::from(&stream);
    assert_eq!(socket.tcp_keepalive_time().unwrap(), seconds(30));
    assert_eq!(socket.tcp_keepalive_interval().unwrap(), seconds(5));
    assert_eq!(socket.tcp_keepalive_retries().unwrap(), 3);
}

#[test]
fn a_linger_is_never_cut_down_to_a_reset() {
    let socket = TcpSocket::new_v4().unwrap();
    for (asked, seconds) in [(Duration::from_millis(1), 1), (Duration::from_secs(1 << 32), 65535)] {
        socket.set_linger(Some(asked)).unwrap();
        assert_eq!(socket.linger().unwrap(), Some(Duration::from_secs(seconds)));
    }
}
