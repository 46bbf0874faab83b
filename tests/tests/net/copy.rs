//! `copy_bidirectional`.

use std::io::ErrorKind;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_lite::future::try_zip;
use uvrt::io::{BufWriter, copy_bidirectional, copy_bidirectional_with_sizes};
use uvrt::net::UnixStream;
use uvrt::prelude::*;

use crate::*;

/// A reader and a writer as one stream.
struct Duplex<R, W>(R, W);

impl<R: AsyncRead + Unpin, W: Unpin> AsyncRead for Duplex<R, W> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_read(cx, buf)
    }
}

impl<R: Unpin, W: AsyncWrite + Unpin> AsyncWrite for Duplex<R, W> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.1).poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.1).poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.1).poll_close(cx)
    }
}

#[test]
fn one_direction_goes_on_after_the_other_has_ended() {
    run(async || {
        let ((mut client, mut a), (mut b, mut server)) = (tcp_pair()?, UnixStream::pair()?);
        let copy = uvrt::spawn(async move { copy_bidirectional(&mut a, &mut b).await });
        client.write_all(b"request").await?;
        client.close().await?;
        assert_eq!(read_all(&server).await?, b"request");
        uvrt::spawn(async move { server.write_all(&pattern(3_000_000)).await });
        assert!(read_all(client).await? == pattern(3_000_000));
        assert_eq!(copy.await??, (7, 3_000_000));
        Ok(())
    });
}

#[test]
fn a_buffered_writer_is_flushed_when_the_reader_has_no_more() {
    run(async || {
        let ((mut client, mut a), (b, server)) = (tcp_pair()?, tcp_pair()?);
        client.write_all(b"ping").await?;
        let mut b = Duplex(&b, BufWriter::new(&b));
        let copy = async { copy_bidirectional(&mut a, &mut b).await.map(|_| Vec::new()) };
        assert_eq!(copy.or(read_all(server.take(4))).await?, b"ping");
        Ok(())
    });
}

#[test]
fn a_flood_one_way_does_not_starve_the_other() {
    run(async || {
        let ((client, a), (mut b, mut server)) = (UnixStream::pair()?, UnixStream::pair()?);
        let (flood, _) = (fill(|bytes| client.try_write(bytes)), server.write_all(b"x").await?);
        let relay = uvrt::spawn(async move {
            let mut b = Duplex(&mut b, uvrt::io::sink());
            copy_bidirectional_with_sizes(&mut &a, &mut b, 1, 1).await
        });
        let mut turns = 0;
        while client.try_read(&mut [0]).is_err() {
            turns += 1;
            yield_now().await;
        }
        assert!(turns < 10 && flood > 10 * 32, "{turns} turns beside {flood} bytes");
        relay.abort();
        Ok(())
    });
}

#[test]
fn an_error_ends_both_directions() {
    run(async || {
        let ((client, mut a), (mut b, _server)) = (tcp_pair()?, tcp_pair()?);
        let no_room = copy_bidirectional_with_sizes(&mut a, &mut b, 1, 0).await;
        assert_eq!(kind(no_room), ErrorKind::InvalidInput);
        abandon(copy_bidirectional(&mut a, &mut b)).await;
        let result = try_zip(copy_bidirectional(&mut a, &mut b), async { client.reset() }).await;
        assert_eq!(kind(result), ErrorKind::ConnectionReset);
        Ok(())
    });
}
