//! What holds for every descriptor: its flags, its number's reuse, and no `SIGPIPE`.

use std::io::{ErrorKind, IoSlice, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use rustix::fs::{OFlags, fcntl_getfl};
use rustix::io::{FdFlags, fcntl_getfd};
use uvrt::io::unix::AsyncFd;
use uvrt::net::unix::pipe;
use uvrt::net::{UnixDatagram, UnixListener, UnixSocket, UnixStream, tcp, udp, unix};
use uvrt::prelude::*;

use crate::*;

#[track_caller]
fn assert_ready_for_a_loop(descriptors: &[&dyn AsFd]) {
    for (index, fd) in descriptors.iter().enumerate() {
        assert!(fcntl_getfd(fd).unwrap().contains(FdFlags::CLOEXEC), "{index} is inherited");
        assert!(fcntl_getfl(fd).unwrap().contains(OFlags::NONBLOCK), "{index} blocks");
    }
}

#[test]
fn every_new_descriptor_is_close_on_exec_and_non_blocking() {
    run(async || {
        let listener = TcpListener::bind(ANY_PORT).await?;
        let client = TcpStream::connect(listener.local_addr()?).await?;
        assert_ready_for_a_loop(&[&listener, &client, &listener.accept().await?.0]);
        let listener = UnixListener::bind("")?;
        let client = UnixStream::connect_addr(&listener.local_addr()?).await?;
        assert_ready_for_a_loop(&[&listener, &client, &listener.accept().await?.0]);
        assert_ready_for_a_loop(&[&TcpSocket::new_v6()?, &UnixSocket::new_stream()?]);
        assert_ready_for_a_loop(&[&UdpSocket::bind(ANY_PORT).await?, &UnixDatagram::unbound()?]);
        let (streams, datagrams, pipe) =
            (UnixStream::pair()?, UnixDatagram::pair()?, pipe::pipe()?);
        assert_ready_for_a_loop(&[&streams.0, &streams.1, &datagrams.0, &datagrams.1]);
        assert_ready_for_a_loop(&[&pipe.0, &pipe.1, &AsyncFd::new(&pipe.1)?]);
        Ok(())
    });
}

/// A stream, and a blocking peer whose writes wake it.
fn stream_and_peer() -> (UnixStream, std::os::unix::net::UnixStream) {
    let (ours, peer) = std::os::unix::net::UnixStream::pair().unwrap();
    (UnixStream::from_std(ours).unwrap(), peer)
}

#[test]
fn a_descriptor_leaves_its_old_loop_unless_somebody_waits_there() {
    for is_awaited in [false, true] {
        let (old, new) = (uvrt::Loop::new().unwrap(), uvrt::Loop::new().unwrap());
        let (stream, mut peer) = stream_and_peer();
        let is_in = |event_loop: &uvrt::Loop| {
            let poller = event_loop.backend_fd().unwrap();
            let path = format!("/proc/self/fdinfo/{}", poller.as_raw_fd());
            let info = std::fs::read_to_string(path).unwrap();
            let mut watched = info.lines().filter_map(|line| line.strip_prefix("tfd:"));
            let ours = stream.as_raw_fd().to_string();
            watched.any(|line| line.split_whitespace().next() == Some(&ours))
        };
        let begin_to_read = async || assert!(poll_once((&stream).read(&mut [0])).await.is_none());
        old.block_on(async {
            begin_to_read().await;
            if !is_awaited {
                peer.write_all(b"x").unwrap();
                stream.readable().await.unwrap();
                (&stream).read_exact(&mut [0]).await.unwrap();
            }
        });
        assert!(is_in(&old));
        new.block_on(begin_to_read());
        assert_eq!((is_in(&old), is_in(&new)), (is_awaited, true));
    }
}

#[test]
fn a_waker_that_panics_does_not_strand_the_other_waiters() {
    struct Panics;
    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            panic!("in a waker");
        }
    }
    let event_loop = uvrt::Loop::new().unwrap();
    let (stream, mut peer) = stream_and_peer();
    let reader = event_loop.block_on(async {
        let waker = Waker::from(Arc::new(Panics));
        let read = Pin::new(&mut &stream).poll_read(&mut Context::from_waker(&waker), &mut [0]);
        assert!(read.is_pending());
        let reader = uvrt::spawn(async move { (&stream).read(&mut [0]).await });
        uvrt::task::yield_now().await;
        Some(reader)
    });
    peer.write_all(b"x").unwrap();
    catch_unwind(AssertUnwindSafe(|| event_loop.run(uvrt::RunMode::Default))).unwrap_err();
    let read = async { uvrt::time::timeout(Duration::from_secs(10), reader.unwrap()).await };
    assert_eq!(event_loop.block_on(read).unwrap().unwrap().unwrap(), 1);
}

#[test]
fn adopted_sockets_become_non_blocking() {
    use std::os::unix::net as std_unix;
    run(async || {
        let listener = TcpListener::from_std(std::net::TcpListener::bind(ANY_PORT)?)?;
        let _client = TcpStream::connect(listener.local_addr()?).await?;
        listener.accept().await?;
        waits_idly(listener.accept()).await;
        let directory = tempfile::tempdir()?;
        assert_ready_for_a_loop(&[
            &tcp_pair()?.0,
            &TcpSocket::from_std_stream(support::tcp_pair().0),
            &UdpSocket::from_std(std::net::UdpSocket::bind(ANY_PORT)?)?,
            &UnixStream::from_std(std_unix::UnixStream::pair()?.0)?,
            &UnixDatagram::from_std(std_unix::UnixDatagram::unbound()?)?,
            &UnixListener::from_std(std_unix::UnixListener::bind(directory.path().join("s"))?)?,
        ]);
        Ok(())
    });
}

#[test]
fn a_socket_can_go_to_std_and_come_back() {
    run(async || {
        let (client, server) = tcp_pair()?;
        abandon(server.readable()).await;
        let server = TcpStream::from_std(server.into_std()?)?;
        abandon(server.readable()).await;
        client.into_std()?.write_all(b"again")?;
        assert_eq!(read_all(server).await?, b"again");
        Ok(())
    });
}

#[test]
fn a_reused_number_inherits_no_event() {
    run_alone(async || {
        let pairs = [UnixStream::pair()?, UnixStream::pair()?];
        let [(first, first_peer), (second, second_peer)] = pairs;
        abandon(first.readable()).await;
        abandon(second.readable()).await;
        let (fresh, _fresh_peer) = std::os::unix::net::UnixStream::pair()?;
        drop((first_peer, second_peer));
        // Both hang-ups are in one batch, and this runs between the two.
        first.readable().await?;
        let number = second.as_raw_fd();
        drop(second);
        let reused = UnixStream::from_std(rustix::io::fcntl_dupfd_cloexec(fresh, number)?.into())?;
        assert_eq!(reused.as_raw_fd(), number);
        waits_idly(reused.readable()).await;
        Ok(())
    });
}

#[test]
#[allow(unsafe_code)]
fn no_write_to_a_socket_raises_sigpipe() {
    run_alone(async || {
        // SAFETY: the default action needs no handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        let mut file = tempfile::tempfile()?;
        file.write_all(b"file")?;
        let (mut tcp, mut unix) = (tcp_pair()?.0, UnixStream::pair()?.0);
        while tcp.write(b"x").await.is_ok() {}
        let slices = [IoSlice::new(b"x")];
        macro_rules! every_write {
            ($stream:ident) => {
                assert_eq!(kind($stream.write(b"x").await), ErrorKind::BrokenPipe);
                assert_eq!(kind($stream.write_vectored(&slices).await), ErrorKind::BrokenPipe);
                assert_eq!(kind($stream.try_write(b"x")), ErrorKind::BrokenPipe);
                assert_eq!(kind($stream.try_write_vectored(&slices)), ErrorKind::BrokenPipe);
                assert_eq!(kind($stream.send_file(&file, 0, 4).await), ErrorKind::BrokenPipe);
            };
        }
        every_write!(tcp);
        every_write!(unix);
        assert_eq!(kind(unix.send_with_fds(b"x", &[file.as_fd()]).await), ErrorKind::BrokenPipe);
        let status = std::fs::read_to_string("/proc/thread-self/status")?;
        assert!(status.contains("SigBlk:\t0000000000000000"), "a signal is left blocked");
        Ok(())
    });
}

#[test]
fn every_type_can_be_shared_between_threads() {
    fn shared<T: Send + Sync + Unpin>() {}
    shared::<(TcpListener, TcpSocket, TcpStream, tcp::OwnedReadHalf, tcp::OwnedWriteHalf)>();
    shared::<(UnixListener, UnixSocket, UnixStream, UnixDatagram, unix::SocketAddr)>();
    shared::<(UdpSocket, udp::Batch, pipe::Sender, pipe::Receiver, AsyncFd<std::fs::File>)>();

    let (mut client, server) = tcp_pair().unwrap();
    uvrt::block_on(abandon(server.readable()));
    let reader = std::thread::spawn(|| uvrt::block_on(read_all(server)));
    uvrt::block_on(client.write_all(b"across")).unwrap();
    drop(client);
    assert_eq!(watchdog(|| reader.join()).unwrap().unwrap(), b"across");
}
