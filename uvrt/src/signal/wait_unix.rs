//! Waiting for a signal on a loop, which watches the doorbell meanwhile.

use std::ffi::c_int;
use std::io::{self, PipeReader};
use std::sync::OnceLock;
use std::task::{Context, Poll, Waker};

use crate::event_loop::current::{self, LoopGone};
use crate::event_loop::readiness::{Side, Watched};
use crate::event_loop::{LoopId, coop};
use crate::sys::fork::PerProcess;
use crate::sys::signal::handler::Claim;
use crate::sys::signal::{Listener, doorbell};

static DOORBELL: PerProcess<OnceLock<Watched<&PipeReader>>> = PerProcess::new(OnceLock::new);

#[derive(Debug)]
pub(crate) struct SignalWait {
    listener: Listener,
    /// Kept here because the doorbell's own last loop may be any other listener's.
    last_loop: Option<LoopId>,
    /// Whether the last poll was ready.
    just_heard: bool,
    _claim: Option<Claim>,
}

impl SignalWait {
    pub(crate) fn new(signal: c_int) -> io::Result<Self> {
        Ok(Self {
            listener: Listener::new(signal)?,
            last_loop: current::ambient_id(),
            just_heard: false,
            _claim: None,
        })
    }

    /// A wait that `reset` may not leave stranded.
    pub(crate) fn essential(signal: c_int) -> io::Result<Self> {
        let claim = Claim::new(signal);
        Ok(Self { _claim: Some(claim), ..Self::new(signal)? })
    }

    #[inline]
    pub(crate) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        // Only a run of signals is budgeted. Otherwise busy I/O that is polled first in the same
        // task would keep Ctrl-C from ever being heard.
        let heard =
            if self.just_heard { coop::poll(cx, |cx| self.listen(cx)) } else { self.listen(cx) };
        self.just_heard = heard.is_ready();
        heard
    }

    #[inline]
    fn listen(&mut self, cx: &Context<'_>) -> Poll<io::Result<()>> {
        doorbell::answer();
        let heard = self.listener.poll(cx.waker());
        if heard.is_pending() {
            self.watch_doorbell(cx.waker())?;
        }
        heard
    }

    #[inline]
    fn watch_doorbell(&mut self, waker: &Waker) -> io::Result<()> {
        let pipe = doorbell::open()?;
        let bell = DOORBELL.get().get_or_init(|| Watched::new(pipe));
        current::with(|core| {
            if let Some(core) = core {
                self.last_loop = Some(core.id());
                return bell.wait_on(core, Side::Read, waker);
            }
            let waker = waker.clone();
            let id = self.last_loop.or_else(current::ambient_id).ok_or(LoopGone)?;
            Ok(current::on_loop(id, move |core| {
                // The next poll tries again, or finds that the loop is gone.
                if !core.is_open() || bell.wait_on(core, Side::Read, &waker).is_err() {
                    waker.wake();
                }
            })?)
        })
    }
}
