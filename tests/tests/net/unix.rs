//! Unix sockets: names, backlogs, credentials and descriptors in flight.

use std::fs;
use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::SocketAddr as StdAddress;
use std::process::Stdio;

use rustix::io::{FdFlags, fcntl_getfd};
use uvrt::net::unix::{Permissions, SocketAddr, pipe};
use uvrt::net::{UnixDatagram, UnixListener, UnixSocket, UnixStream};
use uvrt::prelude::*;

use crate::*;

#[test]
fn a_path_names_its_socket_and_outlasts_it() {
    run_alone(async || {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("a ü\n.sock");
        assert_eq!(kind(UnixStream::connect(&path).await), ErrorKind::NotFound);
        assert_eq!(kind(UnixListener::bind(path.join("below"))), ErrorKind::NotFound);
        let listener = UnixListener::bind(&path)?;
        let client = UnixStream::connect(&path).await?;
        assert_eq!(client.peer_addr()?.as_pathname(), Some(&*path));
        assert_eq!(StdAddress::from(client.peer_addr()?).as_pathname(), Some(&*path));
        let (_, peer) = listener.accept().await?;
        assert!(peer.is_unnamed() && StdAddress::from(peer).is_unnamed());
        drop(listener);
        assert_eq!(kind(UnixListener::bind(&path)), ErrorKind::AddrInUse);
        assert_eq!(kind(UnixStream::connect(&path).await), ErrorKind::ConnectionRefused);
        Ok(())
    });
}

#[test]
fn a_path_that_would_be_cut_short_is_refused() {
    run(async || {
        let directory = tempfile::tempdir()?;
        for (name, cause) in [(&*"x".repeat(200), "too long"), ("a\0b", "NUL")] {
            let path = directory.path().join(name);
            let error = UnixListener::bind(&path).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
            assert_eq!(kind(UnixStream::connect(&path).await), ErrorKind::InvalidInput);
            assert_eq!(kind(UnixDatagram::bind(&path)), ErrorKind::InvalidInput);
        }
        assert_eq!(fs::read_dir(&directory)?.count(), 0);
        Ok(())
    });
}

#[test]
fn abstract_names_come_back_exactly() {
    run(async || {
        let name = format!("uvrt\0{}\0", std::process::id());
        let listener = UnixListener::bind(format!("\0{name}"))?;
        let through_std = SocketAddr::from(StdAddress::from(listener.local_addr()?));
        let client = UnixStream::connect_addr(&through_std).await?;
        assert_eq!(client.peer_addr()?.as_abstract_name(), Some(name.as_bytes()));
        assert!(UnixListener::bind("")?.local_addr()?.as_abstract_name().is_some());
        Ok(())
    });
}

#[test]
fn permissions_apply_from_the_moment_of_binding() -> io::Result<()> {
    let (directory, socket) = (tempfile::tempdir()?, UnixSocket::new_stream()?);
    socket.set_permissions(Permissions::from_mode(0o600))?;
    socket.bind(directory.path().join("s"))?;
    assert_eq!(fs::metadata(directory.path().join("s"))?.mode() & 0o777, 0o600);
    assert_eq!(kind(socket.set_permissions(Permissions::from_mode(0))), ErrorKind::InvalidInput);
    assert_eq!(kind(socket.datagram()), ErrorKind::InvalidInput);
    Ok(())
}

#[test]
fn a_connect_waits_for_room_in_the_backlog() {
    run(async || {
        let socket = UnixSocket::new_stream()?;
        socket.bind("")?;
        let listener = socket.listen(0)?;
        let address = listener.local_addr()?;
        let _first = UnixStream::connect_addr(&address).await?;
        let mut second = pin!(UnixStream::connect_addr(&address));
        waits_idly(&mut second).await;
        listener.accept().await?;
        second.await?.write_all(b"second").await?;
        assert_eq!(read_all(listener.accept().await?.0).await?, b"second");
        Ok(())
    });
}

#[test]
fn a_send_to_a_full_receiver_waits_without_spinning() {
    run(async || {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("socket");
        let (receiver, sender) = (UnixDatagram::bind(&path)?, UnixDatagram::unbound()?);
        // Each datagram has a sender of its own, so that it is the receiver that is full.
        let queued = fill(|_| UnixDatagram::unbound()?.try_send_to(b"x", &path));
        let mut send = pin!(sender.send_to(b"last", &path));
        waits_idly(&mut send).await;
        assert_eq!(fill(|_| receiver.try_recv(&mut [0; 9])), queued);
        send.await?;
        let (length, from) = receiver.recv_from(&mut [0; 9]).await?;
        assert_eq!((length, from.is_unnamed()), (4, true));
        Ok(())
    });
}

#[test]
fn a_datagram_tells_its_senders_path() {
    run(async || {
        let directory = tempfile::tempdir()?;
        let [here, there] = ["here", "there"].map(|name| directory.path().join(name));
        let (sender, receiver) = (UnixDatagram::bind(&here)?, UnixDatagram::bind(&there)?);
        sender.send_to(b"ping", &there).await?;
        assert_eq!(receiver.recv_from(&mut [0; 9]).await?.1.as_pathname(), Some(&*here));
        Ok(())
    });
}

#[test]
fn a_peer_has_the_credentials_of_its_process() -> io::Result<()> {
    let (peer, own_file) = (UnixStream::pair()?.0.peer_cred()?, tempfile::tempfile()?.metadata()?);
    assert_eq!((peer.uid(), peer.gid()), (own_file.uid(), own_file.gid()));
    assert_eq!(peer.pid(), Some(std::process::id() as i32));
    Ok(())
}

#[test]
fn four_descriptors_arrive_in_order_and_close_on_exec() {
    run(async || {
        let pipes = [(); 4].map(|()| pipe::pipe().unwrap());
        let senders = pipes.each_ref().map(|(sender, _)| sender.as_fd());
        let (streams, datagrams) = (UnixStream::pair()?, UnixDatagram::pair()?);
        streams.0.send_with_fds(b"abc", &senders[..3]).await?;
        datagrams.0.send_with_fds(b"", &senders[3..]).await?;
        let mut fds = Vec::new();
        assert_eq!(streams.1.recv_with_fds(&mut [0; 9], &mut fds).await?, 3);
        assert_eq!(datagrams.1.recv_with_fds(&mut [0; 9], &mut fds).await?, 0);
        assert_eq!(fds.len(), 4);
        for (index, (fd, (_, receiver))) in (0..).zip(fds.into_iter().zip(pipes)) {
            assert!(fcntl_getfd(&fd)?.contains(FdFlags::CLOEXEC));
            pipe::Sender::from_owned_fd(fd)?.write_all(&[index]).await?;
            assert_eq!(read_all(receiver.take(1)).await?, [index]);
        }
        Ok(())
    });
}

#[test]
fn descriptors_are_never_lost_in_silence() {
    run_alone(async || {
        let ((here, there), mut fds) = (UnixStream::pair()?, Vec::new());
        let many = [here.as_fd(); 254];
        assert_eq!(kind(here.send_with_fds(b"", &many[..1]).await), ErrorKind::InvalidInput);
        assert_eq!(kind(here.send_with_fds(b"x", &many).await), ErrorKind::InvalidInput);
        for _ in 0..2 {
            here.send_with_fds(b"x", &many[..253]).await?;
        }
        there.recv_with_fds(&mut [0], &mut fds).await?;
        assert_eq!(fds.len(), 253);
        let _hoard = exhaust_descriptors();
        let error = there.recv_with_fds(&mut [0], &mut fds).await.unwrap_err();
        assert!(error.to_string().contains("descriptors were lost"), "{error}");
        Ok(())
    });
}

#[test]
fn a_listener_and_a_connection_go_on_working_in_another_process() -> io::Result<()> {
    let ((here, there), (client, server)) = (UnixStream::pair()?, tcp_pair()?);
    let listener = uvrt::block_on(TcpListener::bind(ANY_PORT))?;
    let waiting = uvrt::block_on(TcpStream::connect(listener.local_addr()?))?;
    uvrt::block_on(here.send_with_fds(b"x", &[listener.as_fd(), server.as_fd()]))?;
    drop((listener, server));
    let stdin = Stdio::from(std::os::fd::OwnedFd::from(there.into_std()?));
    support::Child::new().stdin(stdin).run(|| {
        run(async || {
            let parent = UnixStream::from_std(io::stdin().as_fd().try_clone_to_owned()?.into())?;
            let mut fds = Vec::new();
            parent.recv_with_fds(&mut [0], &mut fds).await?;
            TcpStream::from_std(fds.remove(1).into())?.write_all(b"connection").await?;
            let listener = TcpListener::from_std(fds.remove(0).into())?;
            listener.accept().await?.0.write_all(b"listener").await
        });
    });
    assert_eq!(uvrt::block_on(read_all(client))?, b"connection");
    assert_eq!(uvrt::block_on(read_all(waiting))?, b"listener");
    Ok(())
}

#[test]
fn a_send_to_a_full_receiver_pauses_as_long_however_often_it_was_polled() {
    run(async || {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("full");
        let (receiver, sender) = (UnixDatagram::bind(&path)?, UnixDatagram::unbound()?);
        fill(|_| sender.try_send_to(b"x", &path));
        let mut sending = pin!(sender.send_to(b"last", &path));
        waits_idly_after_many_polls(&mut sending).await;
        receiver.recv(&mut [0]).await?;
        assert_eq!(sending.await?, 4);
        Ok(())
    });
}
