//! UDP: datagrams, batches, groups and options.

use std::io::ErrorKind;
use std::net::Ipv4Addr;

use uvrt::net::udp::{Batch, BindOptions};

use crate::*;

const LOOPBACK: Ipv4Addr = Ipv4Addr::LOCALHOST;

async fn unconnected_pair() -> io::Result<(UdpSocket, UdpSocket)> {
    Ok((UdpSocket::bind(ANY_PORT).await?, UdpSocket::bind(ANY_PORT).await?))
}

async fn next(socket: &UdpSocket) -> io::Result<Vec<u8>> {
    let mut buf = [0; 100];
    let length = socket.recv(&mut buf).await?;
    Ok(buf[..length].to_vec())
}

#[test]
fn a_reply_reaches_the_sender_in_either_family() {
    run(async || {
        for address in [ANY_PORT, "[::1]:0"] {
            let (client, server) =
                (UdpSocket::bind(address).await?, UdpSocket::bind(address).await?);
            client.send_to(b"ping", server.local_addr()?).await?;
            let expected = (4, client.local_addr()?);
            assert_eq!(server.peek_sender().await?, expected.1);
            assert_eq!(server.peek_from(&mut [0; 9]).await?, expected);
            assert_eq!(server.try_peek(&mut [0; 9])?, 4);
            assert_eq!(server.recv_from(&mut [0; 9]).await?, expected);
            assert_eq!(kind(server.try_recv_from(&mut [0; 9])), ErrorKind::WouldBlock);
            assert_eq!(server.try_send_to(b"pong", expected.1)?, 4);
            assert_eq!(next(&client).await?, b"pong");
        }
        Ok(())
    });
}

#[test]
fn of_several_addresses_the_one_in_the_sockets_family_is_used() {
    run(async || {
        let (v4, v6) = (UdpSocket::bind(ANY_PORT).await?, UdpSocket::bind("[::1]:0").await?);
        let both = [v6.local_addr()?, v4.local_addr()?];
        v4.send_to(b"four", &both[..]).await?;
        v6.send_to(b"six", &both[..]).await?;
        assert_eq!((next(&v4).await?, next(&v6).await?), (b"four".into(), b"six".into()));
        Ok(())
    });
}

#[test]
fn datagrams_keep_their_bounds_when_empty_or_too_long() {
    run(async || {
        let (sender, receiver) = udp_pair().await?;
        assert_eq!(errno(sender.send(&[0; 65536]).await), libc::EMSGSIZE);
        for datagram in [&b""[..], &[7; 200], b"last"] {
            assert_eq!(sender.try_send(datagram)?, datagram.len());
        }
        for expected in [&b""[..], &[7; 100], b"last"] {
            assert_eq!(next(&receiver).await?, expected);
        }
        Ok(())
    });
}

#[test]
fn a_connected_socket_hears_only_its_peer_until_it_disconnects() {
    run(async || {
        let ((socket, peer), stranger) =
            (unconnected_pair().await?, UdpSocket::bind(ANY_PORT).await?);
        assert_eq!(errno(socket.send(b"where").await), libc::EDESTADDRREQ);
        assert_eq!(kind(socket.disconnect()), ErrorKind::NotConnected);
        socket.connect(peer.local_addr()?).await?;
        assert_eq!(socket.peer_addr()?, peer.local_addr()?);
        stranger.send_to(b"stranger", socket.local_addr()?).await?;
        peer.send_to(b"peer", socket.local_addr()?).await?;
        assert_eq!(next(&socket).await?, b"peer");

        socket.disconnect()?;
        assert_eq!(kind(socket.peer_addr()), ErrorKind::NotConnected);
        socket.send_to(b"hello", stranger.local_addr()?).await?;
        stranger.send_to(b"heard", stranger.peek_sender().await?).await?;
        assert_eq!(next(&socket).await?, b"heard");
        Ok(())
    });
}

#[test]
fn only_a_connected_socket_hears_that_nobody_listens() {
    run(async || {
        // Connected elsewhere, it turns datagrams away while keeping the port from anyone else.
        let ((deaf, _its_peer), socket) = (udp_pair().await?, UdpSocket::bind(ANY_PORT).await?);
        socket.send_to(b"anyone", deaf.local_addr()?).await?;
        waits_idly(next(&socket)).await;
        socket.connect(deaf.local_addr()?).await?;
        socket.send(b"anyone").await?;
        assert_eq!(kind(next(&socket).await), ErrorKind::ConnectionRefused);
        waits_idly(next(&socket)).await;
        Ok(())
    });
}

#[test]
fn batches_carry_every_datagram_in_order() {
    run(async || {
        let (sender, receiver) = unconnected_pair().await?;
        let target = Some(receiver.local_addr()?);
        let datagrams: Vec<_> =
            (0..70).map(|length| (vec![length as u8; length], target)).collect();
        let (mut counts, mut batch, mut received) = (Vec::new(), Batch::new(20, 60), Vec::new());
        while let left @ [_, ..] = &datagrams[counts.iter().sum()..] {
            counts.push(sender.send_batch(left).await?);
        }
        assert_eq!(counts, [32, 32, 6]);
        while received.len() < 70 {
            assert_eq!(receiver.recv_batch(&mut batch).await?, batch.iter().len());
            received
                .extend(batch.iter().map(|got| (got.bytes.to_vec(), got.truncated, got.sender)));
        }
        for (length, got) in received.into_iter().enumerate() {
            assert_eq!(
                got,
                (vec![length as u8; length.min(60)], length > 60, sender.local_addr()?)
            );
        }
        assert_eq!(kind(receiver.try_recv_batch(&mut batch)), ErrorKind::WouldBlock);
        assert_eq!(batch.iter().len(), 0);
        Ok(())
    });
}

#[test]
fn a_datagram_that_fails_ends_its_batch_and_is_reported_next() {
    run(async || {
        let (sender, receiver) = udp_pair().await?;
        let datagrams = [&b"first"[..], &[0; 65536], b"third"].map(|bytes| (bytes, None));
        assert_eq!(sender.send_batch(&datagrams).await?, 1);
        assert_eq!(errno(sender.send_batch(&datagrams[1..]).await), libc::EMSGSIZE);
        assert_eq!(sender.try_send_batch(&datagrams[2..])?, 1);
        assert_eq!(sender.try_send_batch(&datagrams[3..])?, 0);
        assert_eq!([next(&receiver).await?, next(&receiver).await?], [b"first", b"third"]);
        Ok(())
    });
}

#[test]
fn a_port_is_shared_only_on_request() -> io::Result<()> {
    for sharing in [BindOptions::new().reuseaddr(true), BindOptions::new().reuseport(true)] {
        let first = sharing.bind("127.0.0.77:0".parse().unwrap())?;
        assert_eq!(kind(BindOptions::new().bind(first.local_addr()?)), ErrorKind::AddrInUse);
        sharing.bind(first.local_addr()?)?;
    }
    Ok(())
}

#[test]
fn an_ipv6_socket_takes_ipv4_unless_told_otherwise() {
    run(async || {
        let mapped = "[::ffff:127.0.0.1]:0".parse().unwrap();
        assert_eq!(kind(BindOptions::new().only_v6(true).bind(mapped)), ErrorKind::InvalidInput);
        let socket = BindOptions::new().only_v6(false).bind(mapped)?;
        let sender = UdpSocket::bind(ANY_PORT).await?;
        sender.send_to(b"four", (LOOPBACK, socket.local_addr()?.port())).await?;
        assert_eq!(next(&socket).await?, b"four");
        Ok(())
    });
}

#[test]
fn broadcasting_must_be_turned_on() {
    run(async || {
        let sender = UdpSocket::bind(ANY_PORT).await?;
        let receiver = UdpSocket::bind("127.255.255.255:0").await?;
        let everyone = receiver.local_addr()?;
        assert_eq!(kind(sender.send_to(b"all", everyone).await), ErrorKind::PermissionDenied);
        sender.set_broadcast(true)?;
        sender.send_to(b"all", everyone).await?;
        assert_eq!(next(&receiver).await?, b"all");
        Ok(())
    });
}

async fn loopback_multicaster(source: Ipv4Addr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((source, 0)).await?;
    socket.set_multicast_if_v4(LOOPBACK)?;
    socket.set_multicast_ttl_v4(0)?;
    assert_eq!((socket.multicast_if_v4()?, socket.multicast_loop_v4()?), (LOOPBACK, true));
    Ok(socket)
}

#[test]
fn a_group_is_heard_by_its_members_from_any_source_or_from_one() {
    run(async || {
        let (group, chosen) = (Ipv4Addr::new(239, 255, 80, 1), Ipv4Addr::new(127, 0, 0, 2));
        let member = UdpSocket::bind((group, 0)).await?;
        socket2::SockRef::from(&member).set_multicast_all_v4(false)?;
        let senders = [loopback_multicaster(LOOPBACK).await?, loopback_multicaster(chosen).await?];
        let announce = async || {
            senders[0].send_to(b"any", member.local_addr()?).await?;
            senders[1].send_to(b"chosen", member.local_addr()?).await
        };
        member.join_multicast_v4(group, LOOPBACK)?;
        announce().await?;
        assert_eq!([next(&member).await?, next(&member).await?], [&b"any"[..], b"chosen"]);
        member.leave_multicast_v4(group, LOOPBACK)?;

        member.join_source_multicast_v4(chosen, group, LOOPBACK)?;
        announce().await?;
        assert_eq!(next(&member).await?, b"chosen");
        member.leave_source_multicast_v4(chosen, group, LOOPBACK)?;
        announce().await?;
        abandon(next(&member)).await;
        Ok(())
    });
}

#[test]
fn an_ipv6_group_is_joined_and_left_once() {
    run(async || {
        let (socket, group, loopback) = (UdpSocket::bind("[::1]:0").await?, "ff01::80", 1);
        let group = group.parse().unwrap();
        socket.join_multicast_v6(&group, loopback)?;
        assert_eq!(kind(socket.join_multicast_v6(&group, loopback)), ErrorKind::AddrInUse);
        socket.leave_multicast_v6(&group, loopback)?;
        assert_eq!(kind(socket.leave_multicast_v6(&group, loopback)), ErrorKind::AddrNotAvailable);
        Ok(())
    });
}

#[test]
fn times_to_live_are_held_to_their_range() {
    run(async || {
        let socket = UdpSocket::bind(ANY_PORT).await?;
        socket.set_ttl(255)?;
        for refused in [socket.set_ttl(0), socket.set_ttl(256), socket.set_multicast_ttl_v4(256)] {
            assert_eq!(kind(refused), ErrorKind::InvalidInput);
        }
        assert_eq!((socket.ttl()?, socket.multicast_ttl_v4()?), (255, 1));
        Ok(())
    });
}
