//! tokio's I/O traits in terms of those of `futures-io`. Without feature `tokio` these add nothing.

/// `tokio_read!([generics] Type)`.
macro_rules! tokio_read {
    ([$($generics:tt)*] $type:ty) => {
        #[cfg(feature = "tokio")]
        impl<$($generics)*> tokio::io::AsyncRead for $type {
            fn poll_read(
                self: std::pin::Pin<&mut Self>,
                cx: &mut std::task::Context<'_>,
                buf: &mut tokio::io::ReadBuf<'_>,
            ) -> std::task::Poll<std::io::Result<()>> {
                futures_io::AsyncRead::poll_read(self, cx, buf.initialize_unfilled()).map_ok(|count| buf.advance(count))
            }
        }
    };
}

/// `tokio_write!([generics] Type)`, for a type whose vectored write is worth using.
macro_rules! tokio_write {
    ([$($generics:tt)*] $type:ty) => {
        #[cfg(feature = "tokio")]
        const _: () = {
            use std::io::{IoSlice, Result};
            use std::pin::Pin;
            use std::task::{Context, Poll};

            impl<$($generics)*> tokio::io::AsyncWrite for $type {
                #[inline]
                fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &[u8]) -> Poll<Result<usize>> {
                    futures_io::AsyncWrite::poll_write(self, cx, buf)
                }

                fn poll_write_vectored(self: Pin<&mut Self>, cx: &mut Context<'_>, bufs: &[IoSlice<'_>]) -> Poll<Result<usize>> {
                    futures_io::AsyncWrite::poll_write_vectored(self, cx, bufs)
                }

                fn is_write_vectored(&self) -> bool {
                    true
                }

                fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
                    futures_io::AsyncWrite::poll_flush(self, cx)
                }

                fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
                    futures_io::AsyncWrite::poll_close(self, cx)
                }
            }
        };
    };
}

pub(crate) use {tokio_read, tokio_write};
