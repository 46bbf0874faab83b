//! A blocking write, and the rule for who may take the credit for it.

use std::io::{self, IoSlice};
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::task::blocking::Blocking;

#[derive(Default)]
pub(crate) struct Writer {
    state: State,
    /// Whether the write in `state` can still be claimed.
    is_claimable: bool,
    /// The last write's buffer, for the next.
    spare: Vec<u8>,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Writing(Blocking<Receipt>),
    Unclaimed(Receipt),
}

/// A copy of the caller's bytes, on its way to another thread.
pub(crate) struct Chunk(Vec<u8>);

pub(crate) struct Receipt {
    offered: Vec<u8>,
    written: io::Result<usize>,
}

impl Chunk {
    pub(crate) fn write(self, write: impl FnOnce(&[u8]) -> io::Result<usize>) -> Receipt {
        Receipt { written: write(&self.0), offered: self.0 }
    }
}

impl Receipt {
    #[inline]
    fn is_for(&self, bufs: &[IoSlice<'_>]) -> bool {
        let mut rest = &self.offered[..self.written.as_ref().map_or(self.offered.len(), |&n| n)];
        for buf in bufs {
            let (ours, later) = rest.split_at(rest.len().min(buf.len()));
            if !buf.starts_with(ours) {
                return false;
            }
            rest = later;
        }
        rest.is_empty()
    }
}

impl Writer {
    /// Writes up to `limit` bytes with the job that `start` makes. It is ready when they are written.
    pub(crate) fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
        limit: usize,
        start: impl Fn(Chunk) -> Blocking<Receipt>,
    ) -> Poll<io::Result<usize>> {
        if bufs.iter().all(|buf| buf.is_empty()) {
            return Poll::Ready(Ok(0));
        }
        loop {
            if let Some(receipt) = ready!(self.poll_receipt(cx))? {
                let is_ours = self.is_claimable && receipt.is_for(bufs);
                self.spare = receipt.offered;
                if is_ours {
                    return Poll::Ready(receipt.written);
                }
            }
            let chunk = gather(bufs, limit, mem::take(&mut self.spare));
            self.state = State::Writing(start(Chunk(chunk)));
            self.is_claimable = true;
        }
    }

    /// Waits for the write in flight, and reports its failure. Its success can still be claimed,
    /// since an adapter may flush between two polls of one write.
    #[inline]
    pub(crate) fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match ready!(self.poll_receipt(cx))? {
            Some(Receipt { written: Err(error), .. }) => return Poll::Ready(Err(error)),
            Some(receipt) => self.state = State::Unclaimed(receipt),
            None => {}
        }
        Poll::Ready(Ok(()))
    }

    /// Credits the write in flight to nobody: the same bytes would now belong somewhere else.
    pub(crate) fn disown(&mut self) {
        self.is_claimable = false;
    }

    #[inline]
    fn poll_receipt(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Option<Receipt>>> {
        match mem::take(&mut self.state) {
            State::Idle => Poll::Ready(Ok(None)),
            State::Unclaimed(receipt) => Poll::Ready(Ok(Some(receipt))),
            State::Writing(mut job) => {
                let receipt = Pin::new(&mut job).poll(cx);
                if receipt.is_pending() {
                    self.state = State::Writing(job);
                }
                receipt.map_ok(Some)
            }
        }
    }
}

/// Refills `buffer` with the first `limit` bytes of `bufs`.
pub(crate) fn gather(bufs: &[IoSlice<'_>], limit: usize, mut buffer: Vec<u8>) -> Vec<u8> {
    buffer.clear();
    for buf in bufs {
        buffer.extend_from_slice(&buf[..buf.len().min(limit - buffer.len())]);
    }
    buffer
}
