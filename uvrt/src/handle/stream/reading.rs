//! The reading side of a stream.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::task::{Context, Poll};

use super::Stream;
use crate::event_loop::coop;
use crate::event_loop::current::Defer;
use crate::event_loop::write_queue::copy_of;

const CHUNK: usize = 64 * 1024;

thread_local! {
    /// One for all streams, so that an idle one holds no buffer.
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl Stream {
    /// Calls `callback` with each chunk that arrives, with `None` at the end of the input, or with
    /// an error. The last two pause the stream, but do not close it; after an error it takes no
    /// more writes. Replaces an earlier callback.
    ///
    /// # Panics
    ///
    /// If the stream is closed.
    #[track_caller]
    pub fn read_start(&self, callback: impl FnMut(&Self, io::Result<Option<&[u8]>>) + 'static) {
        self.0.state.starting();
        self.0.on_read.set(Rc::new(RefCell::new(callback)));
        self.resume();
    }

    /// Stops reading at once. What arrives meanwhile waits in the kernel.
    pub fn pause(&self) {
        self.0.state.set_active(false);
    }

    /// Reads again. It does nothing on a stream that is closed, or has no read callback.
    pub fn resume(&self) {
        if self.0.on_read.is_set() && !self.is_active() && !self.is_closing() {
            self.0.state.set_active(true);
            self.0.waker.wake_by_ref();
        }
    }

    #[inline]
    pub(super) fn read_some(&self) {
        let mut buffer = BUFFER.try_with(Cell::take).unwrap_or_default();
        buffer.resize(CHUNK, 0);
        // The reads use up no wake, unless they end in `Pending`. So after the last allowed one, or
        // a callback's panic, the stream must wake itself.
        let waits = Cell::new(false);
        let _come_back = Defer(|| {
            if self.is_active() && !waits.get() {
                self.0.waker.wake_by_ref();
            }
        });
        for _ in 0..coop::OPERATIONS {
            let Poll::Ready(result) = self.poll_read(&mut buffer) else {
                waits.set(true);
                break;
            };
            let chunk = match result {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result.map(|count| (count > 0).then(|| &buffer[..count])),
            };
            if let Err(error) = &chunk {
                self.0.output.borrow_mut().read_failure = Some(copy_of(error));
            }
            if !matches!(chunk, Ok(Some(_))) {
                self.pause();
            }
            self.0.on_read.call(&self.0.state, |callback| callback(self, chunk));
        }
        let _ = BUFFER.try_with(|shared| shared.set(buffer));
    }

    fn poll_read(&self, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        match &mut *self.0.io.borrow_mut() {
            Some(io) if self.is_active() => {
                io.as_mut().poll_read(&mut Context::from_waker(&self.0.waker), buffer)
            }
            _ => Poll::Pending,
        }
    }
}
