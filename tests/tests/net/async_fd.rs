//! `AsyncFd` and its guards.

use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use uvrt::io::unix::AsyncFd;
use uvrt::io::{Interest, Ready};

use crate::*;

fn watched_pair() -> io::Result<(AsyncFd<UnixStream>, UnixStream)> {
    let (ours, peer) = UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((AsyncFd::new(ours)?, peer))
}

#[test]
fn readiness_lasts_until_a_guard_clears_it() {
    run(async || {
        let (mut fd, mut peer) = watched_pair()?;
        peer.write_all(b"ab")?;
        let mut guard = fd.readable().await?;
        assert_eq!(guard.try_io(|fd| fd.get_ref().read(&mut [0; 9])).unwrap()?, 2);
        let mut guard = poll_once(fd.readable_mut()).await.expect("it is still ready")?;
        assert!(guard.try_io(|fd| fd.get_mut().read(&mut [0; 9])).is_err());
        assert!(guard.ready().is_empty());
        waits_idly(fd.readable()).await;
        Ok(())
    });
}

#[test]
fn clearing_too_early_loses_no_bytes() {
    run(async || {
        let (fd, mut peer) = watched_pair()?;
        peer.write_all(b"unread")?;
        fd.readable().await?.clear_ready();
        assert_eq!(fd.readable().await?.get_inner().read(&mut [0; 9])?, 6);
        Ok(())
    });
}

#[test]
fn one_direction_can_be_cleared_alone() {
    run(async || {
        let (fd, mut peer) = watched_pair()?;
        peer.write_all(b"x")?;
        drop((fd.readable().await?, fd.writable().await?));
        let mut guard = fd.ready(Interest::READABLE | Interest::WRITABLE).await?;
        guard.get_inner().read_exact(&mut [0])?;
        guard.clear_ready_matching(Ready::READABLE);
        assert_eq!(guard.ready(), Ready::WRITABLE);
        assert!(poll_once(fd.writable()).await.is_some());
        abandon(fd.readable()).await;
        Ok(())
    });
}

#[test]
fn dropped_waits_lose_no_readiness() {
    run(async || {
        let ((mut fd, mut peer), mut buf) = (watched_pair()?, [0; 9]);
        let filled = fill(|bytes| fd.try_io(Interest::WRITABLE, |mut io| io.write(bytes)));
        abandon(fd.readable_mut()).await;
        abandon(fd.writable()).await;
        abandon(fd.writable_mut()).await;
        abandon(fd.ready_mut(Interest::READABLE | Interest::WRITABLE)).await;
        abandon(fd.async_io(Interest::READABLE, |mut io| io.read(&mut buf))).await;
        abandon(fd.async_io_mut(Interest::WRITABLE, |io| io.write(b"lost"))).await;
        peer.read_exact(&mut vec![0; filled])?;
        fd.async_io_mut(Interest::WRITABLE, |io| io.write(b"kept")).await?;
        assert_eq!((peer.read(&mut buf)?, &buf[..4]), (4, &b"kept"[..]));
        Ok(())
    });
}

#[test]
fn what_cannot_be_polled_is_given_back_with_an_error() {
    run(async || {
        for file in [tempfile::tempfile()?, std::fs::File::open("/dev/null")?] {
            let number = file.as_raw_fd();
            let (file, error) = AsyncFd::try_new(file).unwrap_err().into_parts();
            assert_eq!((file.as_raw_fd(), error.kind()), (number, ErrorKind::PermissionDenied));
        }
        Ok(())
    });
}

#[test]
#[allow(unsafe_code)]
fn one_descriptor_can_be_watched_twice_and_is_left_open() {
    run(async || {
        let (first, mut peer) = watched_pair()?;
        // SAFETY: `first` keeps the descriptor open.
        let second = unsafe { AsyncFd::register(first.as_raw_fd()) }?;
        abandon(first.readable()).await;
        abandon(second.readable()).await;
        peer.write_all(b"x")?;
        drop((first.readable().await?, second.readable().await?));
        drop(second);
        assert_eq!(first.into_inner().read(&mut [0; 9])?, 1);
        Ok(())
    });
}
