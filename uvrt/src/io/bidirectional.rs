//! Copying both ways between two streams.

use std::future::poll_fn;
use std::io;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_io::{AsyncRead, AsyncWrite};

const BUFFER_SIZE: usize = 16 * 1024;

/// Copies from `a` to `b` and from `b` to `a` at once, and returns those two counts.
///
/// When one stream ends, the other is closed for writing, and the opposite direction carries on
/// until it ends too.
///
/// # Errors
///
/// The first error in either direction ends both.
///
/// # Cancel safety
///
/// Dropping the future, like an error, loses the bytes that were read and not yet written.
///
/// ```no_run
/// use uvrt::net::TcpStream;
///
/// async fn forward(mut client: TcpStream) -> std::io::Result<(u64, u64)> {
///     let mut server = TcpStream::connect("localhost:8080").await?;
///     uvrt::io::copy_bidirectional(&mut client, &mut server).await
/// }
/// ```
pub async fn copy_bidirectional<A, B>(a: &mut A, b: &mut B) -> io::Result<(u64, u64)>
where
    A: AsyncRead + AsyncWrite + Unpin + ?Sized,
    B: AsyncRead + AsyncWrite + Unpin + ?Sized,
{
    copy_bidirectional_with_sizes(a, b, BUFFER_SIZE, BUFFER_SIZE).await
}

/// [`copy_bidirectional`] with buffers of these sizes instead of 16 KiB.
///
/// # Errors
///
/// Also `InvalidInput` if a size is zero.
///
/// # Cancel safety
///
/// Dropping the future, like an error, loses the bytes that were read and not yet written.
pub async fn copy_bidirectional_with_sizes<A, B>(
    a: &mut A,
    b: &mut B,
    a_to_b_buf_size: usize,
    b_to_a_buf_size: usize,
) -> io::Result<(u64, u64)>
where
    A: AsyncRead + AsyncWrite + Unpin + ?Sized,
    B: AsyncRead + AsyncWrite + Unpin + ?Sized,
{
    let (mut there, mut back) = (Flow::new(a_to_b_buf_size)?, Flow::new(b_to_a_buf_size)?);
    let mut back_first = true;
    poll_fn(|cx| {
        // They take turns to go first, or a flood one way would use up the task's every budget.
        back_first = !back_first;
        let mut done = true;
        for is_back in [back_first, !back_first] {
            done &= if is_back { back.poll(b, a, cx) } else { there.poll(a, b, cx) }?.is_ready();
        }
        if done { Poll::Ready(Ok((there.copied, back.copied))) } else { Poll::Pending }
    })
    .await
}

/// One direction.
struct Flow {
    buffer: Box<[u8]>,
    unwritten: Range<usize>,
    unflushed: bool,
    copied: u64,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    Copying,
    Closing,
    Closed,
}

impl Flow {
    #[inline]
    fn new(size: usize) -> io::Result<Self> {
        if size == 0 {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a buffer's size is zero"));
        }
        let buffer = vec![0; size].into();
        Ok(Self { buffer, unwritten: 0..0, unflushed: false, copied: 0, stage: Stage::Copying })
    }

    fn poll(
        &mut self,
        reader: &mut (impl AsyncRead + Unpin + ?Sized),
        writer: &mut (impl AsyncWrite + Unpin + ?Sized),
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<()>> {
        let (mut reader, mut writer) = (Pin::new(reader), Pin::new(writer));
        while self.stage == Stage::Copying {
            while !self.unwritten.is_empty() {
                let bytes = &self.buffer[self.unwritten.clone()];
                let count = ready!(writer.as_mut().poll_write(cx, bytes))?;
                if count == 0 {
                    return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
                }
                self.unwritten.start += count;
                self.copied += count as u64;
                self.unflushed = true;
            }
            match reader.as_mut().poll_read(cx, &mut self.buffer)? {
                Poll::Ready(0) => self.stage = Stage::Closing,
                Poll::Ready(count) => self.unwritten = 0..count,
                Poll::Pending => {
                    // The reader's peer may be waiting for an answer to what the writer holds back.
                    self.unflushed = self.unflushed && writer.poll_flush(cx)?.is_pending();
                    return Poll::Pending;
                }
            }
        }
        if self.stage == Stage::Closing {
            ready!(writer.poll_close(cx))?;
            self.stage = Stage::Closed;
        }
        Poll::Ready(Ok(()))
    }
}
