//! A buffered writer that nobody has to flush.

use std::io::{self, IoSlice, IoSliceMut};
use std::panic::Location;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker, ready};
use std::{fmt, mem};

use futures_io::{AsyncRead, AsyncWrite};

use super::linger;
use super::tokio_traits::{tokio_read, tokio_write};
use crate::Loop;
use crate::event_loop::pending::{Batch, Writer};
use crate::event_loop::task_info::Kind;
use crate::event_loop::write_queue::{HIGH_WATER_MARK, WriteQueue, copy_of};
use crate::event_loop::{Core, LoopId, Origin, Shared, current};
use crate::sys::sync::Mutex;
use crate::task::raw;

/// Gathers writes, and sends them in one system call in the loop's pending phase.
///
/// A write returns as soon as its bytes are queued, and waits only at the high-water mark. Only
/// `flush` or `close` confirms that the kernel has them. If a send fails, every later call fails.
/// Reads pass straight through.
///
/// Dropped with bytes queued, it goes on sending as a request of its loop, and gives up after 30
/// seconds without progress. If every loop that it knew is gone, the drop itself blocks to do so.
///
/// # Cancel safety
///
/// A write that is dropped while pending has queued nothing, and a dropped flush loses nothing.
///
/// ```
/// use uvrt::{io::Batched, net::TcpStream, prelude::*};
///
/// async fn reply_to_all(socket: TcpStream, requests: usize) -> std::io::Result<()> {
///     let mut socket = Batched::new(socket);
///     for _ in 0..requests {
///         socket.write_all(b"+OK\r\n").await?; // One system call for them all.
///     }
///     Ok(())
/// }
/// ```
pub struct Batched<W: AsyncWrite + Unpin + Send + 'static> {
    inner: Arc<Inner<W>>,
    origin: Origin,
}

struct Inner<W> {
    state: Mutex<State<W>>,
    /// Apart from the state, since the writer may wake while that is locked.
    waiting: Mutex<Waiting>,
}

struct State<W> {
    /// `None` once dropped.
    writer: Option<W>,
    queue: WriteQueue,
    high_water_mark: usize,
    failure: Option<io::Error>,
    /// The loop that will send next, in its pending phase or when the writer has room.
    sender: Option<LoopId>,
}

/// Who hears when the writer has room.
#[derive(Default)]
struct Waiting {
    task: Option<Waker>,
    last_loop: Option<LoopId>,
}

impl<W: AsyncWrite + Unpin> State<W> {
    fn writer(&mut self) -> Pin<&mut W> {
        Pin::new(self.writer.as_mut().expect("it is taken only when dropped"))
    }

    fn check(&self) -> io::Result<()> {
        self.failure.as_ref().map_or(Ok(()), |error| Err(copy_of(error)))
    }

    /// Writes past the empty queue.
    fn poll_bypass(
        &mut self,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let result = ready!(self.writer().poll_write_vectored(cx, bufs));
        match &result {
            Ok(count) => self.queue.bypassed(*count),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => self.failure = Some(copy_of(error)),
        }
        Poll::Ready(result)
    }

    fn poll_send(&mut self, waker: &Waker) -> Poll<io::Result<()>> {
        if let Some(writer) = self.writer.as_mut().filter(|_| self.failure.is_none()) {
            self.failure =
                ready!(self.queue.poll_send(Pin::new(writer), &mut Context::from_waker(waker)))
                    .err();
        }
        self.sender = None;
        Poll::Ready(self.check())
    }
}

impl<W: AsyncWrite + Unpin + Send + 'static> Inner<W> {
    fn wake_task(&self) {
        let task = self.waiting.lock().task.take();
        task.into_iter().for_each(Waker::wake);
    }

    /// Sends now, for a task that is to be woken if that takes time.
    fn poll_send(self: &Arc<Self>, state: &mut State<W>, cx: &Context<'_>) -> Poll<io::Result<()>> {
        if state.queue.is_settled() {
            return Poll::Ready(state.check());
        }
        let task = Some(cx.waker().clone());
        let replaced = mem::replace(&mut self.waiting.lock().task, task);
        drop(replaced);
        let sent = ready!(state.poll_send(&self.clone().into()));
        let unneeded = self.waiting.lock().task.take();
        drop(unneeded);
        Poll::Ready(sent)
    }

    #[inline]
    fn send_soon(self: &Arc<Self>, state: &mut State<W>, core: &Core) {
        if state.sender.replace(core.id()) != Some(core.id()) {
            self.waiting.lock().last_loop = Some(core.id());
            core.queue_pending(Writer::Future(self.clone()));
        }
    }
}

impl<W: AsyncWrite + Unpin + Send + 'static> Batch for Inner<W> {
    fn send(self: Arc<Self>) {
        let sent = self.state.lock().poll_send(&self.clone().into());
        if sent.is_ready() {
            self.wake_task();
        }
    }
}

impl<W: AsyncWrite + Unpin + Send + 'static> Wake for Inner<W> {
    fn wake(self: Arc<Self>) {
        self.wake_task();
        let Some(last_loop) = self.waiting.lock().last_loop else { return };
        // With that loop gone, the next call or the drop goes on sending.
        let _ = current::on_loop(last_loop, |core| core.queue_pending(Writer::Future(self)));
    }
}

impl<W: AsyncWrite + Unpin + Send + 'static> Batched<W> {
    /// Wraps `writer`, with a high-water mark of 64 KiB.
    #[track_caller]
    pub fn new(writer: W) -> Self {
        Self::with_high_water_mark(HIGH_WATER_MARK, writer)
    }

    /// Wraps `writer`, and queues at most `bytes` before a write waits.
    #[track_caller]
    pub fn with_high_water_mark(bytes: usize, writer: W) -> Self {
        let queue = WriteQueue::default();
        let state = State {
            writer: Some(writer),
            queue,
            high_water_mark: bytes,
            failure: None,
            sender: None,
        };
        Self {
            inner: Arc::new(Inner { state: Mutex::new(state), waiting: Mutex::default() }),
            origin: Location::caller(),
        }
    }

    /// How many bytes are queued and not yet sent.
    pub fn queued_bytes(&self) -> usize {
        self.inner.state.lock().queue.len()
    }

    /// Lends the writer to `f`, say to ask for its address. `f` must not use this `Batched`.
    pub fn with_ref<R>(&self, f: impl FnOnce(&W) -> R) -> R {
        f(&self.inner.state.lock().writer())
    }

    /// Flushes, and returns the writer.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future is dropping the `Batched`.
    pub async fn into_inner(mut self) -> io::Result<W> {
        futures_lite::AsyncWriteExt::flush(&mut self).await?;
        Ok(self.inner.state.lock().writer.take().expect("it is taken only when dropped"))
    }
}

impl<W: AsyncWrite + Unpin + Send + 'static> AsyncWrite for Batched<W> {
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
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let state = &mut *self.inner.state.lock();
        state.check()?;
        let size = bufs.iter().fold(0usize, |size, buf| size.saturating_add(buf.len()));
        current::with(|core| {
            // With no loop here there is no pending phase, so nothing may be left queued.
            let limit = core.map_or(0, |_| state.high_water_mark);
            if size > limit.saturating_sub(state.queue.len()) {
                ready!(self.inner.poll_send(state, cx))?;
            }
            let count = if size <= limit {
                bufs.iter().for_each(|buf| _ = state.queue.push(buf));
                size
            } else {
                ready!(state.poll_bypass(cx, bufs))?
            };
            core.inspect(|core| self.inner.send_soon(state, core));
            Poll::Ready(Ok(count))
        })
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.inner.poll_send(&mut self.inner.state.lock(), cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.as_mut().poll_flush(cx))?;
        self.inner.state.lock().writer().poll_close(cx)
    }
}

impl<W: AsyncRead + AsyncWrite + Unpin + Send + 'static> AsyncRead for Batched<W> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        self.inner.state.lock().writer().poll_read(cx, buf)
    }

    fn poll_read_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &mut [IoSliceMut<'_>],
    ) -> Poll<io::Result<usize>> {
        self.inner.state.lock().writer().poll_read_vectored(cx, bufs)
    }
}

tokio_read!([W: AsyncRead + AsyncWrite + Unpin + Send + 'static] Batched<W>);
tokio_write!([W: AsyncWrite + Unpin + Send + 'static] Batched<W>);

impl<W: AsyncWrite + Unpin + Send + 'static> Drop for Batched<W> {
    fn drop(&mut self) {
        let mut state = self.inner.state.lock();
        let (writer, mut queue) = (state.writer.take(), mem::take(&mut state.queue));
        drop(state);
        let Some(mut writer) = writer.filter(|_| !queue.is_settled()) else { return };
        // Nobody is left to tell of a failure.
        let send_the_rest = async move {
            let _ = linger::while_progressing(|cx| {
                (queue.poll_send(Pin::new(&mut writer), cx), queue.taken())
            })
            .await;
        };
        let last_loop = self.inner.waiting.lock().last_loop;
        current::with(|core| match (core, last_loop.and_then(Shared::find)) {
            (Some(core), _) => drop(raw::spawn(core, Kind::Write, self.origin, send_the_rest)),
            (None, Some(home)) => {
                drop(raw::spawn_remote(&home, Kind::Write, self.origin, || send_the_rest))
            }
            (None, None) => drop(Loop::new().map(|spare| spare.block_on(send_the_rest))),
        });
    }
}

impl<W: AsyncWrite + Unpin + Send + 'static> fmt::Debug for Batched<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batched")
            .field("queued_bytes", &self.queued_bytes())
            .finish_non_exhaustive()
    }
}
