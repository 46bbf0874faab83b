//! The bytes that a stream has accepted and not yet sent.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_io::AsyncWrite;

/// The size at which a queue asks its producer to wait, as Node's streams do.
pub(crate) const HIGH_WATER_MARK: usize = 64 * 1024;

#[derive(Debug, Default)]
pub(crate) struct WriteQueue {
    bytes: VecDeque<u8>,
    /// How many bytes the writer has taken, ever.
    taken: u64,
    /// How many of those it has flushed. A writer may buffer too, as TLS does.
    flushed: u64,
}

impl WriteQueue {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Whether every byte has been sent and flushed.
    #[inline]
    pub(crate) fn is_settled(&self) -> bool {
        self.bytes.is_empty() && self.flushed == self.taken
    }

    pub(crate) fn taken(&self) -> u64 {
        self.taken
    }

    pub(crate) fn flushed(&self) -> u64 {
        self.flushed
    }

    /// Returns the value of [`Self::flushed`] at which these bytes will have been sent.
    #[inline]
    pub(crate) fn push(&mut self, bytes: &[u8]) -> u64 {
        self.bytes.extend(bytes);
        self.taken + self.bytes.len() as u64
    }

    /// Counts bytes that went to the writer directly, past the empty queue.
    pub(crate) fn bypassed(&mut self, count: usize) {
        self.taken += count as u64;
    }

    /// Sends and flushes everything. After an error the queue is empty, and what it held is lost.
    pub(crate) fn poll_send<W: AsyncWrite + ?Sized>(
        &mut self,
        mut writer: Pin<&mut W>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<()>> {
        let written = self.poll_write_all(writer.as_mut(), cx);
        // Flushed even after a partial write, so that earlier requests finish under steady load.
        if self.flushed < self.taken && !matches!(written, Poll::Ready(Err(_))) {
            ready!(writer.poll_flush(cx)).inspect_err(|_| self.discard())?;
            self.flushed = self.taken;
        }
        written
    }

    fn poll_write_all<W: AsyncWrite + ?Sized>(
        &mut self,
        mut writer: Pin<&mut W>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<()>> {
        while !self.bytes.is_empty() {
            let result = ready!(match self.bytes.as_slices() {
                (all, []) => writer.as_mut().poll_write(cx, all),
                (a, b) =>
                    writer.as_mut().poll_write_vectored(cx, &[IoSlice::new(a), IoSlice::new(b)]),
            });
            match result {
                Ok(count @ 1..) => {
                    self.bytes.drain(..count);
                    self.taken += count as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                failed => {
                    if let Poll::Ready(Ok(())) = writer.poll_flush(cx) {
                        self.flushed = self.taken;
                    }
                    self.discard();
                    return Poll::Ready(failed.and(Err(io::ErrorKind::WriteZero.into())));
                }
            }
        }
        // Clearing rewinds the ring, so that the next batch is one slice.
        self.bytes.clear();
        self.bytes.shrink_to(2 * HIGH_WATER_MARK);
        Poll::Ready(Ok(()))
    }

    pub(crate) fn discard(&mut self) {
        self.bytes = VecDeque::new();
        self.taken = self.flushed;
    }
}

/// An `io::Error` cannot be cloned, but one failure is reported to every write that it hit.
pub(crate) fn copy_of(error: &io::Error) -> io::Error {
    match error.raw_os_error() {
        Some(code) => io::Error::from_raw_os_error(code),
        None => io::Error::new(error.kind(), error.to_string()),
    }
}
