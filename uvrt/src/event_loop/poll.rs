//! The poll phase: whether it may sleep, the wait itself, and delivering its events.

use std::cell::{Cell, Ref, RefCell};
use std::sync::Arc;

use super::hooks::Hook;
use super::{Core, Phase, RunMode};
use crate::sys::poller::{Events, Poller, Timeout};

/// Waits in one phase while each fills the batch, as in libuv.
const MAX_FULL_BATCHES: usize = 48;
/// Events whose memory is asked for together.
const PREFETCH: usize = 8;

pub(crate) struct PollState {
    /// `None` after teardown.
    poller: RefCell<Option<Arc<Poller>>>,
    events: RefCell<Events>,
    /// Events and messages, ever.
    pub(crate) delivered: Cell<usize>,
}

impl PollState {
    pub(super) fn new(poller: Arc<Poller>) -> Self {
        Self {
            poller: RefCell::new(Some(poller)),
            events: RefCell::new(Events::new()),
            delivered: Cell::new(0),
        }
    }

    #[track_caller]
    pub(crate) fn poller(&self) -> Ref<'_, Arc<Poller>> {
        let poller = Ref::filter_map(self.poller.borrow(), Option::as_ref);
        poller.expect("this loop has shut down: make a new one")
    }

    pub(crate) fn release_poller(&self) {
        if let Some(poller) = self.poller.take() {
            poller.release();
        }
    }
}

impl Core {
    /// Decided before the iteration's first callback: `Once` does not sleep after it has had work.
    #[inline]
    pub(super) fn may_sleep(&self, mode: RunMode) -> bool {
        match mode {
            RunMode::Default => true,
            RunMode::Once => !self.has_work_before_poll(),
            RunMode::NoWait => false,
        }
    }

    #[inline]
    fn has_work_before_poll(&self) -> bool {
        !self.hooks[Hook::Idle].is_empty() || self.has_pending() || self.run_queue.has_deferred()
    }

    #[inline]
    pub(super) fn must_stay_awake(&self) -> bool {
        self.has_work_before_poll()
            || self.immediates.forbid_sleep()
            || self.stop.get()
            || self.closing.is_due()
            || self.handles.any_woken()
            || self.mail.has_leftovers()
            || !self.expects_events()
    }

    #[inline(always)]
    pub(super) fn poll_io(&self, may_sleep: bool) {
        self.enter_phase(Phase::Poll);
        if may_sleep && !self.must_stay_awake() {
            self.sleep_until_something_happens();
        } else {
            self.sleep.in_step.set(false);
            self.poll_without_sleeping();
        }
    }

    /// Says whether anything was delivered.
    #[inline(always)]
    pub(super) fn poll_without_sleeping(&self) -> bool {
        let events = self.has_descriptors() && self.wait(Timeout::Zero) && self.deliver_events();
        self.deliver_wakes() || events
    }

    /// A host sees the descriptor as ready until the loop has asked the kernel why.
    #[inline]
    pub(super) fn has_descriptors(&self) -> bool {
        !self.watches.is_empty() || self.embedded.get()
    }

    /// Says whether it fetched any event.
    #[inline(always)]
    pub(super) fn wait(&self, timeout: Timeout) -> bool {
        let mut events = self.poll.events.borrow_mut();
        if let Err(error) = self.poll.poller().wait(&mut events, timeout) {
            // The kernel refuses a wait only on a poller that is not ours any more.
            panic!("uvrt cannot poll: {error}");
        }
        events.len() > 0
    }

    /// Says whether any event had somebody waiting for it.
    #[inline(never)]
    pub(super) fn deliver_events(&self) -> bool {
        self.timers.forget_now();
        let (events, mut delivered) = (&self.poll.events, false);
        for batch in 1.. {
            let count = events.borrow().len();
            let event = |index| events.borrow().get(index);
            for index in 0..count {
                if index % PREFETCH == 0 && count > 1 {
                    self.watches.prefetch((index..count.min(index + PREFETCH)).map(event));
                }
                delivered |= self.dispatch(event(index));
            }
            let more = batch < MAX_FULL_BATCHES && events.borrow().is_full();
            if !(more && self.wait(Timeout::Zero)) {
                break;
            }
        }
        delivered
    }
}
