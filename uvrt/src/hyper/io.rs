//! Between hyper's I/O traits and everybody else's.
#![allow(unsafe_code)]

use std::io::{IoSlice, Result};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use hyper::rt;

use crate::io::tokio_traits::{tokio_read, tokio_write};

/// Adapts a stream to hyper, or one of hyper's to other crates.
///
/// - Round a stream with tokio's traits, as all of uvrt's have, it has hyper's.
/// - Round one with hyper's, such as an [upgraded connection](hyper::upgrade::Upgraded), it has
///   those of `futures-io` and tokio.
#[derive(Debug)]
pub struct Io<T>(pub T);

impl<T: tokio::io::AsyncRead + Unpin> rt::Read for Io<T> {
    #[inline]
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        mut cursor: rt::ReadBufCursor<'_>,
    ) -> Poll<Result<()>> {
        // SAFETY: `ReadBuf` lets safe code initialize bytes, and never the reverse.
        let mut buf = tokio::io::ReadBuf::uninit(unsafe { cursor.as_mut() });
        let start = buf.filled().as_ptr();
        ready!(Pin::new(&mut self.0).poll_read(cx, &mut buf))?;
        assert_eq!(start, buf.filled().as_ptr(), "the reader swapped its buffer for another");
        let count = buf.filled().len();
        // SAFETY: `buf` still starts at the cursor, and its filled bytes are initialized.
        unsafe { cursor.advance(count) };
        Poll::Ready(Ok(()))
    }
}

impl<T: tokio::io::AsyncWrite + Unpin> rt::Write for Io<T> {
    #[inline]
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, buf)
    }

    #[inline]
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<Result<usize>> {
        Pin::new(&mut self.0).poll_write_vectored(cx, bufs)
    }

    fn is_write_vectored(&self) -> bool {
        self.0.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}

impl<T: rt::Read + Unpin> futures_io::AsyncRead for Io<T> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<Result<usize>> {
        let mut buf = rt::ReadBuf::new(buf);
        Pin::new(&mut self.0).poll_read(cx, buf.unfilled()).map_ok(|()| buf.filled().len())
    }
}

impl<T: rt::Write + Unpin> futures_io::AsyncWrite for Io<T> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, buf)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<Result<usize>> {
        Pin::new(&mut self.0).poll_write_vectored(cx, bufs)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}

tokio_read!([T: rt::Read + Unpin] Io<T>);
tokio_write!([T: rt::Write + Unpin] Io<T>);
