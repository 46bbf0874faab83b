//! The writing side of a stream: its queue, and one callback for each request, in order.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use super::{Duplex, Stream, StreamHandle};
use crate::event_loop::current::{self, Defer};
use crate::event_loop::pending::Writer;
use crate::event_loop::task_info::Kind;
use crate::event_loop::write_queue::{HIGH_WATER_MARK, WriteQueue, copy_of};
use crate::event_loop::{Origin, Stage, coop};
use crate::io::linger;
use crate::task::raw;

type OnDone = Box<dyn FnOnce(&Stream, io::Result<()>)>;

struct Request {
    /// How many bytes must have been sent. `None` is the end of the stream.
    goal: Option<u64>,
    origin: Origin,
    callback: OnDone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    NotAsked,
    Asked,
    Sent,
}

pub(super) struct Output {
    queue: WriteQueue,
    requests: VecDeque<Request>,
    end: End,
    failure: Option<io::Error>,
    /// Refuses new writes. Those already queued are still tried.
    pub(super) read_failure: Option<io::Error>,
    /// The writer will wake the stream when it has room.
    blocked: bool,
    high_water_mark: usize,
    owes_drain: bool,
}

impl Default for Output {
    fn default() -> Self {
        Self {
            queue: WriteQueue::default(),
            requests: VecDeque::new(),
            end: End::NotAsked,
            failure: None,
            read_failure: None,
            blocked: false,
            high_water_mark: HIGH_WATER_MARK,
            owes_drain: false,
        }
    }
}

impl Output {
    pub(super) fn has_requests(&self) -> bool {
        !self.requests.is_empty()
    }

    fn has_unsent(&self) -> bool {
        self.failure.is_none() && (!self.queue.is_settled() || self.end == End::Asked)
    }

    #[inline]
    fn poll_send(
        &mut self,
        mut io: Pin<&mut dyn Duplex>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<()>> {
        ready!(self.queue.poll_send(io.as_mut(), cx))?;
        if self.end == End::Asked {
            ready!(io.poll_close(cx))?;
            self.end = End::Sent;
        }
        Poll::Ready(Ok(()))
    }

    fn fail(&mut self, error: io::Error) {
        self.queue.discard();
        self.failure.get_or_insert(error);
    }

    fn result_of(&self, request: &Request) -> Option<io::Result<()>> {
        let done = request.goal.map_or(self.end == End::Sent, |goal| goal <= self.queue.flushed());
        if done { Some(Ok(())) } else { self.failure.as_ref().map(|error| Err(copy_of(error))) }
    }
}

impl StreamHandle {
    #[inline]
    pub(super) fn send(&self) {
        // What a forked child finds queued is for its parent to send.
        if !self.state.core.shared.process.is_current() {
            return;
        }
        let (mut io, mut output) = (self.io.borrow_mut(), self.output.borrow_mut());
        let Some(io) = io.as_mut().filter(|_| output.has_unsent()) else { return };
        let cx = &mut Context::from_waker(&self.waker);
        // A close may come from a task that has spent its budget, and gets no second try.
        let send = || coop::with_budget(None, || output.poll_send(io.as_mut(), cx));
        let sent =
            current::working_for(Some(self.state.core.id()), Some(&self.state.core.shared), send);
        output.blocked = sent.is_pending();
        if let Poll::Ready(Err(error)) = sent {
            output.fail(error);
        }
    }

    fn queue_for_pending_phase(&self) {
        if !self.in_pending_queue.replace(true) {
            self.state.core.queue_pending(Writer::Handle(self.state.key));
        }
    }

    /// At a close: tries one send, and cancels the rest, except that teardown gives it time.
    #[inline]
    pub(super) fn cancel_writes(self: &Rc<Self>) {
        self.send();
        if self.state.core.stage.get() == Stage::Draining {
            self.linger();
        }
        let mut output = self.output.borrow_mut();
        if output.has_unsent() && (self.io.borrow().is_some() || self.state.core.is_open()) {
            output.fail(io::Error::new(
                io::ErrorKind::ConnectionAborted,
                "cancelled: the stream was closed first",
            ));
        }
    }

    /// Has a request send what is queued, and close the stream afterwards. Says whether any was.
    #[inline]
    pub(super) fn linger(self: &Rc<Self>) -> bool {
        let Some(mut io) = self.io.borrow_mut().take_if(|_| self.output.borrow().has_unsent())
        else {
            return false;
        };
        self.state.set_active(false);
        let this = self.clone();
        raw::spawn(&self.state.core, Kind::Write, self.state.origin.get(), async move {
            let sent = linger::while_progressing(|cx| {
                let mut output = this.output.borrow_mut();
                (output.poll_send(io.as_mut(), cx), output.queue.taken())
            });
            if let Err(error) = sent.await {
                this.output.borrow_mut().fail(error);
            }
            this.state.core.close(this.clone(), None);
        });
        true
    }
}

impl Stream {
    /// Queues a copy of `bytes`. `callback` runs once the kernel has them all, or with the error
    /// that prevented it: [`ConnectionAborted`](io::ErrorKind::ConnectionAborted) after a close.
    ///
    /// Returns whether the queue is still under its high-water mark. If not, stop writing until
    /// [the drain callback](Self::on_drain).
    ///
    /// # Errors
    ///
    /// If the stream has ended, closed or failed. The callback does not run then.
    #[track_caller]
    pub fn write(
        &self,
        bytes: impl AsRef<[u8]>,
        callback: impl FnOnce(&Self, io::Result<()>) + 'static,
    ) -> io::Result<bool> {
        self.request(Some(bytes.as_ref()), Box::new(callback))?;
        let mut output = self.0.output.borrow_mut();
        let has_room = output.queue.len() < output.high_water_mark;
        output.owes_drain |= !has_room;
        Ok(has_room)
    }

    /// Shuts down the writing side after the queued writes, and then runs `callback`. Reading goes on.
    ///
    /// # Errors
    ///
    /// As [`Self::write`].
    #[track_caller]
    pub fn end(&self, callback: impl FnOnce(&Self, io::Result<()>) + 'static) -> io::Result<()> {
        self.request(None, Box::new(callback))
    }

    /// How many bytes are queued and not yet sent.
    pub fn queued_bytes(&self) -> usize {
        self.0.output.borrow().queue.len()
    }

    /// Sets the size of the queue at which [`Self::write`] returns `false`. It starts at 64 KiB.
    pub fn set_high_water_mark(&self, bytes: usize) {
        self.0.output.borrow_mut().high_water_mark = bytes;
    }

    /// Calls `callback` whenever the queue has emptied after [`Self::write`] returned `false`.
    pub fn on_drain(&self, callback: impl FnMut(&Self) + 'static) {
        if !self.is_closing() {
            self.0.on_drain.set(Rc::new(RefCell::new(callback)));
        }
    }

    #[track_caller]
    #[inline]
    fn request(&self, bytes: Option<&[u8]>, callback: OnDone) -> io::Result<()> {
        let mut output = self.0.output.borrow_mut();
        if self.is_closing() || output.end != End::NotAsked {
            return Err(io::Error::new(
                io::ErrorKind::BrokenPipe,
                "the stream has been ended or closed",
            ));
        }
        if let Some(error) = output.failure.as_ref().or(output.read_failure.as_ref()) {
            return Err(copy_of(error));
        }
        let goal = bytes.map(|bytes| output.queue.push(bytes));
        if goal.is_none() {
            output.end = End::Asked;
        }
        output.requests.push_back(Request { goal, origin: Location::caller(), callback });
        self.0.state.core.handles.hold();
        if !output.blocked {
            self.0.queue_for_pending_phase();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn resume_blocked_writes(&self) {
        if self.0.output.borrow().blocked {
            self.send_and_report();
        }
    }

    #[inline]
    pub(super) fn send_and_report(&self) {
        if self.is_closing() {
            return;
        }
        self.0.send();
        // After a callback's panic, the rest are reported by the next run.
        let _come_back = Defer(|| {
            if std::thread::panicking() {
                self.0.queue_for_pending_phase();
                self.0.waker.wake_by_ref();
            }
        });
        self.report_writes();
        let mut output = self.0.output.borrow_mut();
        if output.owes_drain && output.queue.len() == 0 && output.failure.is_none() {
            output.owes_drain = false;
            drop(output);
            self.0.on_drain.call(&self.0.state, |callback| callback(self));
        }
    }

    /// Runs the callbacks of the requests that had ended before this call. In teardown, drops all.
    #[inline]
    pub(super) fn report_writes(&self) {
        let core = &self.0.state.core;
        let output = self.0.output.borrow();
        let has_ended = |request: &&Request| !core.is_open() || output.result_of(request).is_some();
        let ended = output.requests.iter().take_while(has_ended).count();
        drop(output);
        for _ in 0..ended {
            let mut output = self.0.output.borrow_mut();
            let Some(request) = output.requests.pop_front() else { return };
            let result = output.result_of(&request);
            drop(output);
            core.handles.let_go();
            if let Some(result) = result {
                core.call(request.origin, || (request.callback)(self, result));
            }
        }
    }
}
