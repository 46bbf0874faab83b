//! Reading, writing and seeking at the cursor.

use std::io::{self, IoSlice, IoSliceMut, Seek, SeekFrom};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_io::{AsyncRead, AsyncSeek, AsyncWrite};

use super::{File, Open};
use crate::event_loop::coop;
use crate::io::blocking::{Chunk, Writer, capacity, write_class};
use crate::io::tokio_traits::{tokio_read, tokio_write};
use crate::sys::file as sys;
use crate::task::blocking::{Blocking, Class};

/// The operations that have been polled and have not returned. Any may have been cancelled.
#[derive(Default)]
pub(super) struct InFlight {
    pub(super) writer: Writer,
    fill: Option<Blocking<()>>,
    /// Finds where a seek leads, without going there.
    pub(super) seek: Option<(SeekFrom, Blocking<io::Result<u64>>)>,
    /// From tokio's `start_seek`, which promises that the seek will happen.
    pub(super) promised_seek: Option<SeekFrom>,
}

impl Open {
    #[inline]
    fn locate(&self, target: SeekFrom) -> io::Result<u64> {
        let mut file = self.rewound()?;
        let cursor = file.stream_position()?;
        let found = file.seek(target)?;
        file.seek(SeekFrom::Start(cursor)).map(|_| found)
    }
}

impl File {
    #[inline]
    fn poll_fetch(
        &mut self,
        cx: &mut Context<'_>,
        bufs: &mut [IoSliceMut<'_>],
    ) -> Poll<io::Result<usize>> {
        let wanted = capacity(bufs).min(self.max_buf_size);
        if wanted == 0 {
            return Poll::Ready(Ok(0));
        }
        let in_flight = self.in_flight.get_mut();
        in_flight.seek = None;
        if self.open.is_seekable {
            in_flight.writer.disown();
        }
        loop {
            if let Some(fill) = &mut in_flight.fill {
                let filled = ready!(Pin::new(fill).poll(cx));
                in_flight.fill = None;
                filled?;
            }
            let open = &self.open;
            if self.read_sequence.is_idle()
                && let Some(result) = open
                    .ahead
                    .take(bufs)
                    .or_else(|| open.cached.read(&open.file, bufs, None).map(Ok))
            {
                return Poll::Ready(result);
            }
            let open = open.clone();
            let fill = move || open.ahead.fill(wanted, |buf| sys::read(&open.file, buf));
            in_flight.fill = Some(Blocking::after(&self.read_sequence, Class::Expendable, fill));
        }
    }

    #[inline]
    fn poll_move(&mut self, cx: &mut Context<'_>, target: SeekFrom) -> Poll<io::Result<u64>> {
        if !self.open.is_seekable {
            return Poll::Ready(Err(io::ErrorKind::NotSeekable.into()));
        }
        let in_flight = self.in_flight.get_mut();
        in_flight.writer.disown();
        in_flight.seek.take_if(|(earlier, _)| *earlier != target);
        // Only the end of a file has to be asked of its file system.
        if in_flight.seek.is_none()
            && !matches!(target, SeekFrom::End(_))
            && self.sequence.is_idle()
        {
            return Poll::Ready(self.open.rewound()?.seek(target));
        }
        let (_, job) = in_flight.seek.get_or_insert_with(|| {
            let open = self.open.clone();
            (
                target,
                Blocking::after(&self.sequence, Class::Expendable, move || open.locate(target)),
            )
        });
        let found = ready!(Pin::new(job).poll(cx));
        in_flight.seek = None;
        Poll::Ready((&self.open.file).seek(SeekFrom::Start(found??)))
    }

    /// Carries out the promised seek, if there is one.
    #[inline]
    pub(super) fn poll_promise(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Option<u64>>> {
        let Some(target) = self.in_flight.get_mut().promised_seek else {
            return Poll::Ready(Ok(None));
        };
        let result = ready!(self.poll_move(cx, target));
        self.in_flight.get_mut().promised_seek = None;
        Poll::Ready(result.map(Some))
    }
}

impl AsyncRead for File {
    #[inline]
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_read_vectored(cx, &mut [IoSliceMut::new(buf)])
    }

    #[inline]
    fn poll_read_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &mut [IoSliceMut<'_>],
    ) -> Poll<io::Result<usize>> {
        ready!(self.poll_promise(cx))?;
        coop::poll(cx, |cx| self.poll_fetch(cx, bufs))
    }
}

impl AsyncWrite for File {
    #[inline]
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    #[inline]
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        ready!(self.poll_promise(cx))?;
        let Self { open, sequence, in_flight, max_buf_size, .. } = &mut *self;
        let start = |chunk: Chunk| {
            let open = open.clone();
            Blocking::after(sequence, write_class(open.is_seekable), move || {
                chunk.write(|bytes| sys::write(open.rewound()?, bytes))
            })
        };
        in_flight.get_mut().seek = None;
        in_flight.get_mut().writer.poll_write(cx, bufs, *max_buf_size, start)
    }

    #[inline]
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.in_flight.get_mut().writer.poll_flush(cx)
    }

    /// Only flushes. The descriptor stays open until the file is dropped.
    #[inline]
    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

impl AsyncSeek for File {
    #[inline]
    fn poll_seek(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pos: SeekFrom,
    ) -> Poll<io::Result<u64>> {
        ready!(self.poll_promise(cx))?;
        coop::poll(cx, |cx| self.poll_move(cx, pos))
    }
}

tokio_read!([] File);
tokio_write!([] File);

#[cfg(feature = "tokio")]
impl tokio::io::AsyncSeek for File {
    fn start_seek(mut self: Pin<&mut Self>, position: SeekFrom) -> io::Result<()> {
        let promised = &mut self.in_flight.get_mut().promised_seek;
        if promised.is_some() {
            return Err(io::Error::other("a seek is under way: call `poll_complete` first"));
        }
        *promised = Some(position);
        Ok(())
    }

    fn poll_complete(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        coop::poll(cx, |cx| match ready!(self.poll_promise(cx))? {
            Some(position) => Poll::Ready(Ok(position)),
            None => self.poll_move(cx, SeekFrom::Current(0)),
        })
    }
}
