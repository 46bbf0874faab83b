//! The one callback wrapper, over any byte stream.

mod reading;
mod writing;

use std::cell::{Cell, RefCell};
use std::io::{self, IoSlice};
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use futures_io::{AsyncRead, AsyncWrite};

use super::owner::{Owner, Slot};
use crate::event_loop::handles::{HandleState, Resource};
use crate::{Loop, Phase};

type OnRead = dyn FnMut(&Stream, io::Result<Option<&[u8]>>);

/// Callbacks over a socket, a pipe or any other byte stream, with Node's flow control.
///
/// Reads are delivered in the poll phase. Writes are queued, and the pending phase sends all that
/// have gathered in one system call. The stream is active while it reads, and a queued write keeps
/// the loop alive even if the stream is unreferenced.
///
/// [`close`](Self::close) tries one last send, and cancels what is left. Dropping the stream goes
/// on sending instead, and gives up after 30 seconds without progress.
///
/// ```
/// use uvrt::{Loop, handle::Stream, net::TcpStream};
///
/// /// Echoes, and reads no faster than the peer does.
/// fn echo(socket: TcpStream) -> Stream {
///     let stream = Stream::new(&Loop::current(), socket);
///     stream.on_drain(Stream::resume);
///     stream.read_start(|stream, chunk| match chunk {
///         Ok(Some(bytes)) => {
///             if !stream.write(bytes, |_, _| {}).unwrap_or(false) {
///                 stream.pause();
///             }
///         }
///         Ok(None) => drop(stream.end(|stream, _| stream.close(|| {}))),
///         Err(_) => stream.close(|| {}),
///     });
///     stream
/// }
/// ```
pub struct Stream(Owner<StreamHandle>);

trait Duplex: AsyncRead + AsyncWrite {}

impl<T: AsyncRead + AsyncWrite> Duplex for T {}

struct StreamHandle {
    state: HandleState,
    waker: Waker,
    /// `None` once closed, or handed over to finish its writes.
    io: RefCell<Option<Pin<Box<dyn Duplex>>>>,
    on_read: Slot<OnRead>,
    on_drain: Slot<dyn FnMut(&Stream)>,
    output: RefCell<writing::Output>,
    in_pending_queue: Cell<bool>,
}

impl Resource for StreamHandle {
    fn state(&self) -> &HandleState {
        &self.state
    }

    #[inline]
    fn fire(self: Rc<Self>) {
        let stream = Stream(Owner::view(self));
        if Phase::current() == Some(Phase::Pending) {
            stream.0.in_pending_queue.set(false);
            stream.send_and_report();
        } else {
            stream.resume_blocked_writes();
            stream.read_some();
        }
    }

    fn waker(&self) -> Option<&Waker> {
        Some(&self.waker)
    }

    #[inline]
    fn release(self: Rc<Self>) {
        self.cancel_writes();
        self.io.take();
        self.on_read.clear();
        self.on_drain.clear();
    }

    #[inline]
    fn outlives_owner(self: Rc<Self>) -> bool {
        self.linger()
    }

    #[inline]
    fn send_queued(&self) {
        self.send();
    }

    fn has_requests(&self) -> bool {
        self.output.borrow().has_requests()
    }

    #[inline]
    fn settle(self: Rc<Self>) {
        Stream(Owner::view(self)).report_writes();
    }
}

impl Stream {
    /// Wraps `io`, which is dropped when the stream closes. Panics if the loop has shut down.
    #[track_caller]
    pub fn new(event_loop: &Loop, io: impl AsyncRead + AsyncWrite + 'static) -> Self {
        Self(Owner::new(event_loop.core.open("stream", Location::caller(), |state| StreamHandle {
            waker: state.waker(),
            state,
            io: RefCell::new(Some(Box::pin(io))),
            on_read: Slot::default(),
            on_drain: Slot::default(),
            output: RefCell::default(),
            in_pending_queue: Cell::new(false),
        })))
    }

    /// Wraps a reader and a writer, such as a child's output and input. For one direction alone,
    /// pass [`empty`](crate::io::empty) or [`sink`](crate::io::sink) for the other.
    #[track_caller]
    pub fn from_halves(
        event_loop: &Loop,
        reader: impl AsyncRead + 'static,
        writer: impl AsyncWrite + 'static,
    ) -> Self {
        Self::new(event_loop, Halves { reader, writer })
    }
}

common_methods!(Stream);

pin_project_lite::pin_project! {
    struct Halves<R, W> {
        #[pin]
        reader: R,
        #[pin]
        writer: W,
    }
}

impl<R: AsyncRead, W> AsyncRead for Halves<R, W> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        self.project().reader.poll_read(cx, buf)
    }
}

impl<R, W: AsyncWrite> AsyncWrite for Halves<R, W> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.project().writer.poll_write(cx, buf)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.project().writer.poll_write_vectored(cx, bufs)
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.project().writer.poll_flush(cx)
    }

    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.project().writer.poll_close(cx)
    }
}
