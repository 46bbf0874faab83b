//! From a file to a socket.

use std::fs::File;
use std::io::{Seek, Write};

use futures_lite::future::try_zip;
use uvrt::net::UnixStream;
use uvrt::prelude::*;

use crate::*;

const SIZE: usize = 9_000_001;

fn file() -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(&pattern(SIZE))?;
    Ok(file)
}

#[test]
fn exactly_the_range_is_sent_and_the_position_stays() {
    run(async || {
        let (mut file, bytes) = (file()?, pattern(SIZE));
        for (offset, len, range) in [
            (0, u64::MAX, 0..SIZE),
            (4097, 300_000, 4097..304_097),
            (SIZE as u64 - 3, 10, SIZE - 3..SIZE),
            (SIZE as u64 + 1, 10, 0..0),
            (5, 0, 0..0),
        ] {
            let (mut stream, peer) = tcp_pair()?;
            let send = async {
                let sent = stream.send_file(&file, offset, len).await?;
                stream.close().await.map(|()| sent)
            };
            let (sent, received) = try_zip(send, read_all(peer)).await?;
            assert!(sent == range.len() as u64 && received == bytes[range], "from {offset}");
        }
        assert_eq!(file.stream_position()?, SIZE as u64);
        Ok(())
    });
}

#[test]
fn the_file_is_read_on_the_pool_alone() {
    run_with_busy_pool(async |release| {
        let ((stream, peer), file) = (tcp_pair()?, file()?);
        let mut send = pin!(stream.send_file(&file, 0, 100));
        waits_idly((&mut send).or(async { peer.readable().await.map(|()| 0) })).await;
        drop(release);
        assert_eq!(send.await?, 100);
        Ok(())
    });
}

#[test]
fn nothing_is_sent_after_the_future_is_dropped() {
    run(async || {
        let ((mut stream, peer), file) = (UnixStream::pair()?, file()?);
        let begun = async { peer.readable().await.map(|()| 0) };
        stream.send_file(&file, 0, u64::MAX).or(begun).await?;
        abandon(stream.send_file(&file, 0, u64::MAX)).await;
        let sent = fill(|_| peer.try_read(&mut [0; 4096]));
        assert!((1..SIZE).contains(&sent));
        waits_idly(peer.readable()).await;
        stream.write_all(b"next").await?;
        drop(stream);
        assert_eq!(read_all(peer).await?, b"next");
        Ok(())
    });
}

#[test]
fn what_cannot_be_read_is_an_error() {
    run(async || {
        let ((stream, _peer), named) = (tcp_pair()?, tempfile::NamedTempFile::new()?);
        assert_eq!(errno(stream.send_file(File::create(&named)?, 0, 9).await), libc::EBADF);
        assert_eq!(errno(stream.send_file(io::pipe()?.0, 0, 9).await), libc::ESPIPE);
        Ok(())
    });
}
