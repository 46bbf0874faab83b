//! tokio's traits and buffers.

use std::future::poll_fn;
use std::mem::MaybeUninit;

use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use uvrt::net::UnixStream;
use uvrt::net::unix::pipe::pipe;

use crate::*;

async fn transfer(
    mut writer: impl AsyncWrite + Unpin,
    mut reader: impl AsyncReadExt + Unpin,
) -> io::Result<()> {
    let (bytes, mut received) = (pattern(500_000), Vec::new());
    assert!(writer.is_write_vectored());
    let write = async {
        writer.write_all(&bytes).await?;
        writer.shutdown().await.map(|()| drop(writer))
    };
    futures_lite::future::try_zip(write, reader.read_to_end(&mut received)).await?;
    assert!(received == bytes);
    Ok(())
}

#[test]
fn streams_halves_and_pipes_have_tokios_traits() {
    run(async || {
        let (mut one, mut other) = tcp_pair()?;
        transfer(one.split().1, other.split().0).await?;
        transfer(&mut other, &mut one).await?;
        let (one, other) = UnixStream::pair()?;
        transfer(&one, &other).await?;
        transfer(other.into_split().1, one.into_split().0).await?;
        let (sender, receiver) = pipe()?;
        transfer(sender, receiver).await
    });
}

#[test]
fn reads_append_to_a_buffer() {
    run(async || {
        let ((client, server), (sender, receiver)) = (tcp_pair()?, pipe()?);
        client.try_write(b"tcp ")?;
        sender.try_write(b"pipe")?;
        let mut room = [MaybeUninit::uninit(); 9];
        let mut peeked = ReadBuf::uninit(&mut room);
        assert_eq!(poll_fn(|cx| server.poll_peek(cx, &mut peeked)).await?, 4);
        let mut buf = peeked.filled().to_vec();
        assert_eq!((server.try_read_buf(&mut buf)?, receiver.try_read_buf(&mut buf)?), (4, 4));
        assert_eq!(buf, b"tcp tcp pipe");
        Ok(())
    });
}

#[test]
fn datagrams_append_to_a_buffer() {
    run(async || {
        let (sender, receiver) = udp_pair().await?;
        for datagram in [b"a", b"b", b"c", b"d"] {
            sender.send(datagram).await?;
        }
        let mut room = [MaybeUninit::uninit(); 9];
        let (mut buf, from) = (ReadBuf::uninit(&mut room), sender.local_addr()?);
        poll_fn(|cx| receiver.poll_peek(cx, &mut buf)).await?;
        poll_fn(|cx| receiver.poll_recv(cx, &mut buf)).await?;
        assert_eq!(poll_fn(|cx| receiver.poll_peek_from(cx, &mut buf)).await?, from);
        assert_eq!(poll_fn(|cx| receiver.poll_recv_from(cx, &mut buf)).await?, from);
        let mut buf = buf.filled().to_vec();
        assert_eq!(receiver.recv_buf(&mut buf).await?, 1);
        assert_eq!(receiver.recv_buf_from(&mut buf).await?, (1, from));
        assert_eq!(buf, b"aabbcd");
        Ok(())
    });
}
