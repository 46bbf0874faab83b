//! What a blocking read has fetched and no caller has taken yet.

use std::io::{self, IoSliceMut};
use std::mem;
use std::ops::Range;

use crate::sys::sync::Mutex;

#[derive(Default)]
pub(crate) struct ReadAhead(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// The end of the input, or an error. A terminal says either only once.
    stop: Option<io::Result<()>>,
}

impl ReadAhead {
    /// Calls `read` for up to `wanted` bytes, unless there is something to take already. Only one
    /// thread at a time may do this.
    pub(crate) fn fill(&self, wanted: usize, read: impl FnOnce(&mut [u8]) -> io::Result<usize>) {
        let mut stock = self.0.lock();
        if !stock.unread.is_empty() || stock.stop.is_some() {
            return;
        }
        let mut buffer = mem::take(&mut stock.buffer);
        drop(stock);
        if buffer.len() < wanted {
            buffer = vec![0; wanted];
        }
        *self.0.lock() = match read(&mut buffer[..wanted]) {
            Ok(count @ 1..) => Stock { buffer, unread: 0..count, stop: None },
            stop => Stock { buffer, unread: 0..0, stop: Some(stop.map(drop)) },
        };
    }

    /// The result of a read into `bufs`, if there is one to be had.
    #[inline]
    pub(crate) fn take(&self, bufs: &mut [IoSliceMut<'_>]) -> Option<io::Result<usize>> {
        let mut stock = self.0.lock();
        if stock.unread.is_empty() {
            return stock.stop.take().map(|stop| stop.map(|()| 0));
        }
        let count = scatter(&stock.buffer[stock.unread.clone()], bufs);
        stock.unread.start += count;
        Some(Ok(count))
    }

    /// Forgets everything, and says how many bytes that was.
    #[inline]
    pub(crate) fn discard(&self) -> usize {
        let mut stock = self.0.lock();
        stock.stop = None;
        mem::take(&mut stock.unread).len()
    }

    pub(crate) fn has_bytes(&self) -> bool {
        !self.0.lock().unread.is_empty()
    }
}

pub(crate) fn capacity(bufs: &[IoSliceMut<'_>]) -> usize {
    bufs.iter().map(|buf| buf.len()).sum()
}

/// Copies as much of `bytes` as fits.
#[inline]
pub(crate) fn scatter(mut bytes: &[u8], bufs: &mut [IoSliceMut<'_>]) -> usize {
    io::Read::read_vectored(&mut bytes, bufs).expect("reading a slice cannot fail")
}
