//! Dropping a future does what its documentation says. `abandon` also holds each to being `Send`.

use std::io::{ErrorKind, IoSlice, IoSliceMut};
use std::os::fd::AsFd;

use uvrt::io::Interest;
use uvrt::net::unix::pipe;
use uvrt::net::{UnixDatagram, UnixListener, UnixSocket, UnixStream, udp};
use uvrt::prelude::*;

use crate::*;

macro_rules! abandon_reads {
    ($reader:ident) => {
        abandon($reader.read(&mut [0; 9])).await;
        abandon($reader.read_vectored(&mut [IoSliceMut::new(&mut [0; 9])])).await;
        abandon($reader.readable()).await;
        abandon($reader.ready(Interest::READABLE)).await;
    };
}

macro_rules! abandon_writes {
    ($writer:ident) => {
        abandon($writer.write(b"lost")).await;
        abandon($writer.write_vectored(&[IoSlice::new(b"lost")])).await;
        abandon($writer.writable()).await;
    };
}

macro_rules! abandon_receives {
    ($socket:ident) => {
        let mut buf = [0; 9];
        abandon($socket.recv(&mut buf)).await;
        abandon($socket.recv_from(&mut buf)).await;
        abandon($socket.recv_buf(&mut Vec::new())).await;
        abandon($socket.recv_buf_from(&mut Vec::new())).await;
        abandon($socket.peek(&mut buf)).await;
        abandon($socket.peek_from(&mut buf)).await;
        abandon($socket.peek_sender()).await;
        abandon($socket.readable()).await;
        abandon($socket.async_io(Interest::READABLE, || $socket.try_recv(&mut buf))).await;
    };
}

#[test]
fn dropped_reads_lose_no_bytes() {
    run(async || {
        let (mut tcp, mut unix, mut pipe) = (tcp_pair()?, UnixStream::pair()?, pipe::pipe()?);
        let (tcp_end, unix_end, pipe_end) = (&mut tcp.1, &mut unix.1, &mut pipe.1);
        abandon_reads!(tcp_end);
        abandon_reads!(unix_end);
        abandon_reads!(pipe_end);
        abandon(tcp_end.peek(&mut [0; 9])).await;
        abandon(unix_end.peek(&mut [0; 9])).await;
        abandon(unix_end.recv_with_fds(&mut [0; 9], &mut Vec::new())).await;
        for mut writer in [tcp.0.boxed_writer(), unix.0.boxed_writer(), pipe.0.boxed_writer()] {
            writer.write_all(b"kept").await?;
        }
        for reader in [tcp.1.boxed_reader(), unix.1.boxed_reader(), pipe.1.boxed_reader()] {
            assert_eq!(read_all(reader).await?, b"kept");
        }
        Ok(())
    });
}

#[test]
fn dropped_writes_send_nothing() {
    run(async || {
        let ((mut stream, peer), (mut sender, receiver)) = (UnixStream::pair()?, pipe::pipe()?);
        let filled = [fill(|bytes| stream.try_write(bytes)), fill(|bytes| sender.try_write(bytes))];
        abandon_writes!(stream);
        abandon_writes!(sender);
        abandon(stream.send_with_fds(b"lost", &[sender.as_fd()])).await;
        drop((stream, sender));
        assert_eq!([read_all(peer).await?.len(), read_all(receiver).await?.len()], filled);

        // TCP may find room at any moment, so this writes until one write has to wait.
        let ((mut stream, peer), mut accepted) = (tcp_pair()?, 0);
        loop {
            yield_now().await;
            let Some(count) = poll_once(stream.write(&[0; 65536])).await else { break };
            accepted += count?;
        }
        drop(stream);
        assert_eq!(read_all(peer).await?.len(), accepted);
        Ok(())
    });
}

#[test]
fn dropped_receives_lose_no_datagram() {
    run(async || {
        let ((udp_peer, udp), (unix_peer, unix)) = (udp_pair().await?, UnixDatagram::pair()?);
        abandon_receives!(udp);
        abandon_receives!(unix);
        abandon(udp.recv_batch(&mut udp::Batch::new(2, 9))).await;
        abandon(unix.recv_with_fds(&mut [0; 9], &mut Vec::new())).await;
        udp_peer.send(b"kept").await?;
        unix_peer.send(b"kept").await?;
        assert_eq!((udp.recv(&mut [0; 9]).await?, unix.recv(&mut [0; 9]).await?), (4, 4));
        Ok(())
    });
}

#[test]
fn dropped_sends_send_no_datagram() {
    run(async || {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("socket");
        let (receiver, sender) = (UnixDatagram::bind(&path)?, UnixDatagram::unbound()?);
        sender.connect(&path)?;
        let filled = fill(|bytes| sender.try_send(bytes));
        abandon(sender.send(b"lost")).await;
        abandon(sender.send_to(b"lost", &path)).await;
        abandon(sender.send_with_fds(b"lost", &[])).await;
        assert_eq!(fill(|_| receiver.try_recv(&mut [0; 4096])), filled);

        // Loopback always has room for UDP, so these wait only when the task's budget is spent.
        let (sender, receiver) = udp_pair().await?;
        while poll_once(uvrt::task::coop::consume_budget()).await.is_some() {}
        assert!(poll_once(sender.send(b"lost")).await.is_none());
        assert!(poll_once(sender.send_to(b"lost", receiver.local_addr()?)).await.is_none());
        assert!(poll_once(sender.send_batch(&[("lost", None)])).await.is_none());
        abandon(receiver.readable()).await;
        Ok(())
    });
}

#[test]
fn dropped_accepts_lose_no_connection() {
    run(async || {
        let (tcp, unix) = (TcpListener::bind(ANY_PORT).await?, UnixListener::bind("")?);
        abandon(tcp.accept()).await;
        abandon(unix.accept()).await;
        TcpStream::connect(tcp.local_addr()?).await?.write_all(b"tcp").await?;
        UnixStream::connect_addr(&unix.local_addr()?).await?.write_all(b"unix").await?;
        assert_eq!(read_all(tcp.accept().await?.0).await?, b"tcp");
        assert_eq!(read_all(unix.accept().await?.0).await?, b"unix");
        Ok(())
    });
}

#[test]
fn dropped_connects_close_their_sockets() {
    run_alone(async || {
        let ((address, _held), directory) = (silent().await?, tempfile::tempdir()?);
        let (path, socket) = (directory.path().join("socket"), UnixSocket::new_stream()?);
        socket.bind(&path)?;
        let (listener, _first) = (socket.listen(0)?, UnixStream::connect(&path).await?);
        let descriptors = open_descriptors();
        abandon(TcpStream::connect(address)).await;
        abandon(TcpSocket::new_v4()?.connect(address)).await;
        waits_idly(TcpStream::connect(&[address, address][..])).await;
        abandon(UnixStream::connect(&path)).await;
        abandon(UnixStream::connect_addr(&listener.local_addr()?)).await;
        abandon(UnixSocket::new_stream()?.connect(&path)).await;
        assert_eq!(open_descriptors(), descriptors);
        Ok(())
    });
}

#[test]
fn futures_that_are_dropped_during_a_lookup_have_no_effect() {
    run_with_busy_pool(async |release| {
        let (socket, other) = (UdpSocket::bind(ANY_PORT).await?, UdpSocket::bind(ANY_PORT).await?);
        let (named, descriptors) = (("localhost", other.local_addr()?.port()), open_descriptors());
        abandon(uvrt::net::lookup_host(named)).await;
        abandon(uvrt::net::lookup_addr(other.local_addr()?)).await;
        abandon(TcpListener::bind("localhost:0")).await;
        abandon(UdpSocket::bind("localhost:0")).await;
        abandon(socket.connect(named)).await;
        abandon(socket.send_to(b"lost", named)).await;
        drop(release);
        assert_ne!(uvrt::net::lookup_host(named).await?.count(), 0);
        assert_eq!(open_descriptors(), descriptors);
        assert_eq!(kind(socket.peer_addr()), ErrorKind::NotConnected);
        assert_eq!(kind(other.try_recv(&mut [0; 9])), ErrorKind::WouldBlock);
        Ok(())
    });
}
