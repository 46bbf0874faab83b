//! A server's stream: which protocol it speaks, whether it is in use, and when it closes.

use std::io::{IoSlice, Result};
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::sync::oneshot;

/// What every HTTP/2 client sends first (RFC 9113, section 3.4).
const PREFACE: &[u8; 24] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

/// A stream whose first bytes have been looked at, and are read again.
pub(super) struct Wire<T> {
    stream: T,
    first: [u8; PREFACE.len()],
    unread: Range<usize>,
    /// Set at each write that makes progress.
    pub(super) wrote: Arc<AtomicBool>,
    _until_closed: oneshot::Sender<()>,
}

impl<T: AsyncRead + Unpin> Wire<T> {
    /// Reads just enough to tell the protocols apart. `until_closed` is dropped with the stream.
    pub(super) async fn open(mut stream: T, until_closed: oneshot::Sender<()>) -> Result<Self> {
        let (mut first, mut count) = ([0; PREFACE.len()], 0);
        while count < PREFACE.len() && PREFACE.starts_with(&first[..count]) {
            match stream.read(&mut first[count..]).await? {
                0 => break,
                more => count += more,
            }
        }
        let wrote = Arc::default();
        Ok(Self { stream, first, unread: 0..count, wrote, _until_closed: until_closed })
    }

    pub(super) fn is_http2(&self) -> bool {
        self.first == *PREFACE
    }
}

impl<T> Wire<T> {
    #[inline]
    fn note(&self, written: Poll<Result<usize>>) -> Poll<Result<usize>> {
        if written.is_ready() {
            self.wrote.store(true, Relaxed);
        }
        written
    }
}

impl<T: AsyncRead + Unpin> AsyncRead for Wire<T> {
    #[inline]
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<Result<()>> {
        if self.unread.is_empty() {
            return Pin::new(&mut self.stream).poll_read(cx, buf);
        }
        let count = self.unread.len().min(buf.remaining());
        buf.put_slice(&self.first[self.unread.start..][..count]);
        self.unread.start += count;
        Poll::Ready(Ok(()))
    }
}

impl<T: AsyncWrite + Unpin> AsyncWrite for Wire<T> {
    #[inline]
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(cx, buf);
        self.note(written)
    }

    #[inline]
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(cx, bufs);
        self.note(written)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
