//! The standard input.
//!
//! Its descriptor is shared with other processes, so it is left in blocking mode and read by a
//! thread. That is not one of the pool's: a read may never end, and nothing waits for this one.

use std::io::{self, IoSliceMut};
use std::pin::Pin;
use std::sync::mpsc::{self, Sender};
use std::task::{Context, Poll, Waker};

use futures_io::AsyncRead;

use super::blocking::{MAX_CHUNK, ReadAhead};
use super::tokio_traits::tokio_read;
use crate::event_loop::coop;
use crate::event_loop::waiters::Waiters;
use crate::sys::file as sys;
use crate::sys::fork::PerProcess;
use crate::sys::sync::Mutex;
use crate::sys::threads;

static INPUT: PerProcess<Input> = PerProcess::new(Input::default);

#[derive(Default)]
struct Input {
    ahead: ReadAhead,
    demand: Mutex<Demand>,
}

#[derive(Default)]
struct Demand {
    /// Tells the thread how many bytes to read. It starts at the first read.
    thread: Option<Sender<usize>>,
    is_reading: bool,
    waiters: Waiters,
}

impl Input {
    #[inline]
    fn poll_read(&'static self, cx: &mut Context<'_>, buf: &mut [u8]) -> Poll<io::Result<usize>> {
        let mut waker = Some(cx.waker().clone());
        let mut demand = self.demand.lock();
        if let Some(result) = self.ahead.take(&mut [IoSliceMut::new(buf)]) {
            return Poll::Ready(result);
        }
        if !demand.is_reading {
            let thread = demand.thread.take().map_or_else(|| self.start_thread(), Ok)?;
            thread.send(buf.len().min(MAX_CHUNK)).map_err(io::Error::other)?;
            (demand.thread, demand.is_reading) = (Some(thread), true);
        }
        let pushed_out = demand.waiters.add(&mut waker);
        drop(demand);
        pushed_out.into_iter().for_each(Waker::wake);
        Poll::Pending
    }

    #[inline]
    fn start_thread(&'static self) -> io::Result<Sender<usize>> {
        let (sender, requests) = mpsc::channel();
        let serve = || requests.into_iter().for_each(|wanted| self.fetch(wanted));
        threads::start("stdin", Box::new(serve))?;
        Ok(sender)
    }

    #[inline]
    fn fetch(&self, wanted: usize) {
        self.ahead.fill(wanted, sys::read_stdin);
        let mut demand = self.demand.lock();
        demand.is_reading = false;
        let mut waiters = Vec::new();
        demand.waiters.move_into(&mut waiters);
        drop(demand);
        waiters.into_iter().for_each(Waker::wake);
    }
}

/// The standard input, from [`stdin`].
#[derive(Debug)]
pub struct Stdin(io::Stdin);

/// The standard input, be it a terminal, pipe, socket, file or `/dev/null`.
///
/// All values read the same stream, and each byte goes to one of them. It carries on from where
/// [`std::io::stdin`] has got to. The descriptor's flags are never changed, and a read that is still
/// waiting does not hold up the program's exit.
///
/// ```no_run
/// # #[uvrt::main] async fn main() -> std::io::Result<()> {
/// use uvrt::{io, prelude::*};
///
/// let mut lines = io::BufReader::new(io::stdin()).lines();
/// while let Some(line) = lines.next().await {
///     println!("{}", line?.to_uppercase());
/// }
/// # Ok(()) }
/// ```
///
/// # Cancel safety
///
/// A cancelled read loses no bytes: it goes on in the background, and what it gets is kept for the
/// next read of any `Stdin`. So a child process that shares the input does not see those bytes. On a
/// terminal, `Tty` has no such background read.
pub fn stdin() -> Stdin {
    Stdin(io::stdin())
}

impl AsyncRead for Stdin {
    #[inline]
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        if buf.is_empty() {
            return Poll::Ready(Ok(0));
        }
        coop::poll(cx, |cx| INPUT.get().poll_read(cx, buf))
    }
}

tokio_read!([] Stdin);
sys::expose_file!(Stdin, |this| &this.0);
