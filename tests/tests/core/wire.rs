//! A writer that records each call, and takes only as much as the test allows.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};

use uvrt::io::AsyncWrite;

#[derive(Clone, Default)]
pub struct Wire(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    calls: Vec<String>,
    room: usize,
    broken: bool,
    writer: Option<Waker>,
    reader: Option<Waker>,
}

impl Wire {
    pub fn with_room(room: usize) -> Self {
        Self(Arc::new(Mutex::new(State { room, ..State::default() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        let writer = self.state().writer.take();
        writer.into_iter().for_each(Waker::wake);
    }

    pub fn make_room(&self, bytes: usize) {
        self.change(|state| state.room += bytes);
    }

    pub fn sever(&self) {
        self.change(|state| state.broken = true);
    }

    /// What each write has carried since the last call. A close is `END`.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.state().calls)
    }

    /// [`Self::take`], once there is something.
    pub async fn next(&self) -> Vec<String> {
        std::future::poll_fn(|cx| {
            self.state().reader = Some(cx.waker().clone());
            Some(self.take()).filter(|calls| !calls.is_empty()).map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Whether the copy that was given away has been dropped.
    pub fn is_dropped(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

impl AsyncWrite for Wire {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut state = self.state();
        if state.broken {
            return Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()));
        }
        if state.room == 0 {
            state.writer = Some(cx.waker().clone());
            return Poll::Pending;
        }
        let bytes: Vec<_> =
            bufs.iter().flat_map(|buf| buf.iter().copied()).take(state.room).collect();
        let count = bytes.len();
        state.room -= count;
        state.calls.push(String::from_utf8(bytes).unwrap());
        state.reader.take().into_iter().for_each(Waker::wake);
        Poll::Ready(Ok(count))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.state().calls.push("END".to_owned());
        Poll::Ready(Ok(()))
    }
}

/// More than a loopback socket holds, in a pattern that shows loss and reordering.
pub fn flood() -> Vec<u8> {
    (0..=250).collect::<Vec<u8>>().repeat(64 * 1024)
}

/// Reads to the end on another thread, and says whether that was the [`flood`].
pub fn receive_flood(mut peer: std::net::TcpStream) -> std::thread::JoinHandle<bool> {
    std::thread::spawn(move || {
        let mut received = Vec::new();
        io::Read::read_to_end(&mut peer, &mut received).unwrap();
        received == flood()
    })
}
