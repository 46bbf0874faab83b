//! Reading and writing at an offset, which leaves the cursor alone.

use std::future::poll_fn;
use std::io::{self, IoSlice, IoSliceMut};
use std::task::Poll;

use super::{File, Open};
use crate::event_loop::coop;
use crate::io::blocking::{capacity, gather, scatter};
use crate::sys::file as sys;
use crate::task::blocking::{self, Class};

impl File {
    /// Reads from `offset`, and leaves the cursor alone. The count can be short, and is 0 at the
    /// end of the file. Several such reads can run at once. Fails if the file cannot seek.
    ///
    /// Dropping the future has no effect.
    pub async fn read_at(&self, buf: &mut [u8], offset: u64) -> io::Result<usize> {
        self.read_vectored_at(&mut [IoSliceMut::new(buf)], offset).await
    }

    /// Like [`Self::read_at`], but fills all of `buf` or fails with `UnexpectedEof`.
    ///
    /// If the future is dropped, `buf` may be partly filled.
    pub async fn read_exact_at(&self, mut buf: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buf.is_empty() {
            let count = self.read_at(buf, offset).await?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            (buf, offset) = (&mut buf[count..], offset + count as u64);
        }
        Ok(())
    }

    /// Like [`Self::read_at`], into one buffer after another.
    ///
    /// Dropping the future has no effect.
    pub async fn read_vectored_at(
        &self,
        bufs: &mut [IoSliceMut<'_>],
        offset: u64,
    ) -> io::Result<usize> {
        if let Some(count) = poll_fn(|cx| coop::poll(cx, |_| self.cached_at(bufs, offset))).await {
            return Ok(count);
        }
        let wanted = capacity(bufs).min(self.max_buf_size);
        let read = move |open: &Open| {
            let mut bytes = vec![0; wanted];
            let count = sys::read_at(&open.file, &mut bytes, offset)?;
            bytes.truncate(count);
            Ok(bytes)
        };
        let bytes = if sys::OFFSETS_MOVE_CURSOR || !self.sequence.is_idle() {
            self.in_turn(Class::Expendable, read).await?
        } else {
            let open = self.open.clone();
            blocking::run(Class::Expendable, move || read(&open)).await?
        };
        Ok(scatter(&bytes, bufs))
    }

    #[inline]
    fn cached_at(&self, bufs: &mut [IoSliceMut<'_>], offset: u64) -> Poll<Option<usize>> {
        let Open { file, cached, is_seekable, .. } = &*self.open;
        let is_possible = *is_seekable && self.sequence.is_idle();
        Poll::Ready(is_possible.then(|| cached.read(file, bufs, Some(offset))).flatten())
    }

    /// Writes at `offset`, and leaves the cursor alone. The count can be short. Fails if the file
    /// cannot seek. On Linux, a file that was opened to append ignores the offset.
    ///
    /// If the future is dropped, the write may still land, before any later operation.
    pub async fn write_at(&self, buf: &[u8], offset: u64) -> io::Result<usize> {
        self.write_vectored_at(&[IoSlice::new(buf)], offset).await
    }

    /// Like [`Self::write_at`], but writes all of `buf`.
    ///
    /// If the future is dropped, or fails, the start of `buf` may have been written.
    pub async fn write_all_at(&self, mut buf: &[u8], mut offset: u64) -> io::Result<()> {
        while !buf.is_empty() {
            let count = self.write_at(buf, offset).await?;
            if count == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            (buf, offset) = (&buf[count..], offset + count as u64);
        }
        Ok(())
    }

    /// Like [`Self::write_at`], from one buffer after another.
    ///
    /// If the future is dropped, the write may still land, before any later operation.
    pub async fn write_vectored_at(&self, bufs: &[IoSlice<'_>], offset: u64) -> io::Result<usize> {
        let bytes = gather(bufs, self.max_buf_size, Vec::new());
        self.rearrange(move |file| sys::write_at(file, &bytes, offset)).await
    }
}
