//! The poll phase: how long to sleep, the wait itself, and delivering what ended it.

use std::cell::{Cell, Ref, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::clock::Moment;
use super::hooks::Hook;
use super::inbox::Reason;
use super::observer::Event;
use super::shared::Message;
use super::spin::{Spin, WINDOW};
use super::{Core, Phase, RunMode};
use crate::sys::poller::{Events, Poller, Timeout};

/// Waits in one phase while each fills the batch, as in libuv.
const MAX_FULL_BATCHES: usize = 48;
const LEAD_STEP: Duration = Duration::from_micros(2);

pub(crate) struct PollState {
    /// `None` after teardown.
    poller: RefCell<Option<Arc<Poller>>>,
    events: RefCell<Events>,
    /// Taken from the inbox and not yet delivered.
    mail: RefCell<VecDeque<Message>>,
    /// How often the inbox has been emptied.
    collections: Cell<u64>,
    /// The bell announced async handles, and they have not all had their turn.
    asyncs_due: Cell<bool>,
    spin: RefCell<Spin>,
    alarm_lead: Cell<Duration>,
    in_step: Cell<bool>,
    /// Events and messages, ever.
    pub(super) delivered: Cell<usize>,
    /// Another loop waits on the poller's descriptor.
    embedded: Cell<bool>,
}

impl PollState {
    pub(super) fn new(poller: Arc<Poller>) -> Self {
        Self {
            poller: RefCell::new(Some(poller)),
            events: RefCell::new(Events::new()),
            mail: RefCell::default(),
            collections: Cell::new(0),
            asyncs_due: Cell::new(false),
            spin: RefCell::default(),
            in_step: Cell::new(false),
            alarm_lead: Cell::new(WINDOW / 2),
            delivered: Cell::new(0),
            embedded: Cell::new(false),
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

    #[inline]
    fn has_leftovers(&self) -> bool {
        self.asyncs_due.get() || !self.mail.borrow().is_empty()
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
    fn must_stay_awake(&self) -> bool {
        self.has_work_before_poll()
            || self.immediates.forbid_sleep()
            || self.stop.get()
            || self.closing.is_due()
            || self.handles.any_woken()
            || self.poll.has_leftovers()
            || !self.expects_events()
    }

    #[inline]
    pub(super) fn poll_io(&self, may_sleep: bool) {
        self.enter_phase(Phase::Poll);
        if may_sleep && !self.must_stay_awake() {
            self.sleep_until_something_happens();
        } else {
            self.poll_without_sleeping();
        }
    }

    /// Says whether anything was delivered.
    #[inline]
    fn poll_without_sleeping(&self) -> bool {
        let events = self.has_descriptors() && self.wait(Timeout::Zero) && self.deliver_events();
        self.deliver_wakes() || events
    }

    /// A host sees the descriptor as ready until the loop has asked the kernel why.
    #[inline]
    fn has_descriptors(&self) -> bool {
        !self.sources.is_empty() || self.poll.embedded.get()
    }

    #[inline(never)]
    fn sleep_until_something_happens(&self) {
        let clock = &self.shared.clock;
        loop {
            if clock.is_paused() {
                if self.poll_without_sleeping() || self.skip_to_next_timer() {
                    return;
                }
                continue;
            }
            let wake_at = self.timers.next_wake();
            let delivered = match wake_at {
                Moment::NEVER => self.sleep(Timeout::Never),
                _ if wake_at > clock.now() => self.sleep_until(wake_at),
                _ => self.poll_without_sleeping(),
            };
            // The deadline may have been that of a timer since cancelled.
            if delivered
                || wake_at != Moment::NEVER
                    && wake_at <= clock.now()
                    && self.timers.any_due(clock.now())
            {
                return;
            }
        }
    }

    /// Waking up takes tens of microseconds. For a short timer the alarm is set early by about that
    /// much, as learnt from the last ones, and what is left is spun away.
    fn sleep_until(&self, wake_at: Moment) -> bool {
        let (clock, lead) = (&self.shared.clock, &self.poll.alarm_lead);
        if !(self.timers.is_exact(wake_at) && self.shared.spins.load(Relaxed)) {
            return self.sleep(Timeout::Until(clock.real_time_of(wake_at)));
        }
        let (deadline, alarm) =
            (clock.real_time_of(wake_at), clock.real_time_of(wake_at) - lead.get());
        if Instant::now() < alarm {
            let delivered = self.sleep(Timeout::Until(alarm));
            match Instant::now() {
                now if delivered || now < alarm => return delivered,
                now if now > deadline => lead.set((lead.get() + 3 * LEAD_STEP).min(WINDOW)),
                _ => lead.set(lead.get().saturating_sub(2 * LEAD_STEP)),
            }
        }
        self.observe(Event::Sleep);
        let mut fetched = false;
        while !(fetched || self.shared.bell.has_rung() || Instant::now() >= deadline) {
            fetched = self.has_descriptors() && self.wait(Timeout::Zero);
        }
        self.wake_and_deliver(fetched)
    }

    /// With the clock paused and nothing ready: jumps to the next timer if no pool job could end
    /// first, and else sleeps. Says whether the phase is over.
    fn skip_to_next_timer(&self) -> bool {
        let clock = &self.shared.clock;
        if self.timers.any_due(clock.now()) {
            return true;
        }
        let next = self.timers.next_deadline();
        if next == Moment::NEVER || self.shared.jobs.watch() != (0, 0) {
            return self.sleep(Timeout::Never);
        }
        // A job posts its result before it leaves the count.
        if !self.shared.bell.has_rung() {
            clock.pause_at(next);
            return self.timers.any_due(next);
        }
        false
    }

    /// Spins or sleeps once, and says whether anything was delivered.
    fn sleep(&self, timeout: Timeout) -> bool {
        let bell = &self.shared.bell;
        let mut fetched = false;
        self.observe(Event::Sleep);
        let found = self.spin(timeout, || {
            fetched = self.has_descriptors() && self.wait(Timeout::Zero);
            fetched || bell.has_rung()
        });
        self.poll.in_step.set(found && !fetched);
        if !found {
            let timeout = if bell.fall_asleep() { timeout } else { Timeout::Zero };
            fetched = (timeout != Timeout::Zero || self.has_descriptors()) && self.wait(timeout);
            bell.wake_up();
        }
        self.wake_and_deliver(fetched)
    }

    fn wake_and_deliver(&self, fetched: bool) -> bool {
        self.observe(Event::Wake);
        let events = fetched && self.deliver_events();
        self.deliver_wakes() || events
    }

    fn spin(&self, timeout: Timeout, found: impl FnMut() -> bool) -> bool {
        let limit = if let Timeout::Until(deadline) = timeout { Some(deadline) } else { None };
        let (mut spin, delivered) = (self.poll.spin.borrow_mut(), self.poll.delivered.get());
        self.shared.spins.load(Relaxed) && spin.is_due() && spin.run(limit, delivered, found)
    }

    /// Whether the last wait was a spin that another thread ended.
    pub(crate) fn is_in_step(&self) -> bool {
        self.poll.in_step.get()
    }

    /// A spinning worker has just been given a job, whose result will come soon.
    pub(crate) fn join_in_spin(&self) {
        self.poll.spin.borrow_mut().join_in();
    }

    /// Says whether it fetched any event.
    fn wait(&self, timeout: Timeout) -> bool {
        let mut events = self.poll.events.borrow_mut();
        if let Err(error) = self.poll.poller().wait(&mut events, timeout) {
            // The kernel refuses a wait only on a poller that is not ours any more.
            panic!("uvrt cannot poll: {error}");
        }
        events.len() > 0
    }

    /// Says whether any event had somebody waiting for it.
    fn deliver_events(&self) -> bool {
        self.timers.forget_now();
        let mut delivered = false;
        for batch in 1.. {
            loop {
                let Some(event) = self.poll.events.borrow_mut().pop() else { break };
                delivered |= self.dispatch(&event);
            }
            let more = batch < MAX_FULL_BATCHES && self.poll.events.borrow().is_full();
            if !(more && self.wait(Timeout::Zero)) {
                break;
            }
        }
        delivered
    }

    /// Delivers all that does not come through a descriptor, and says whether there was any.
    #[inline]
    fn deliver_wakes(&self) -> bool {
        let any =
            self.shared.bell.has_rung() || self.poll.has_leftovers() || self.handles.any_woken();
        if any {
            self.answer_bell();
        }
        any
    }

    /// Pool results come before async handles, as in libuv.
    #[inline(never)]
    fn answer_bell(&self) {
        self.timers.forget_now();
        let reasons = self.shared.bell.answer();
        if reasons.has(Reason::Async) {
            self.poll.asyncs_due.set(true);
        }
        if reasons.has(Reason::Mail) {
            self.poll.collections.set(self.poll.collections.get() + 1);
            self.shared.inbox.move_into(&mut self.poll.mail.borrow_mut());
        }
        self.deliver_mail();
        if self.poll.asyncs_due.get() {
            self.run_asyncs();
            self.poll.asyncs_due.set(false);
        }
        self.fire_woken_handles(0);
    }

    /// Changes whenever a poll phase takes in what other threads have sent.
    pub(crate) fn mail_round(&self) -> (super::LoopId, u64) {
        (self.id(), self.poll.collections.get())
    }

    pub(crate) fn deliver_mail(&self) {
        loop {
            let Some(message) = self.poll.mail.borrow_mut().pop_front() else { return };
            self.run_woken_by(|| match message {
                Message::Woken(task) => self.run_queue.push(task),
                Message::Spawned(task) => self.receive(task),
                Message::Call(call) => call(self),
            });
        }
    }

    /// Refuses further messages. Those already accepted are left for `deliver_mail`.
    pub(crate) fn close_inbox(&self) {
        self.poll.mail.borrow_mut().append(&mut self.shared.inbox.close());
    }

    /// Takes the tasks out of the undelivered mail.
    pub(super) fn take_mailed_tasks(&self) -> Vec<super::tasks::Runnable> {
        let mail = self.poll.mail.take();
        let (mut tasks, mut calls) = (Vec::new(), VecDeque::new());
        for message in mail {
            match message {
                Message::Woken(task) | Message::Spawned(task) => tasks.push(task),
                call => calls.push_back(call),
            }
        }
        self.poll.mail.replace(calls);
        tasks
    }

    /// How long a host may sleep before it must run the loop again. `None` is for ever.
    pub(crate) fn sleep_limit(&self) -> Option<Duration> {
        let clock = &self.shared.clock;
        if self.must_stay_awake() || self.run_queue.has_ready() || self.shared.bell.has_rung() {
            return Some(Duration::ZERO);
        }
        let wake_at = self.timers.next_wake();
        (wake_at != Moment::NEVER).then(|| wake_at.since(clock.now()))
    }

    /// From now on, whatever gives the loop work between runs makes its descriptor ready.
    pub(crate) fn embed(&self) {
        self.poll.embedded.set(true);
        if !self.is_running() {
            self.doze_for_host();
        }
    }

    pub(super) fn doze_for_host(&self) {
        if self.poll.embedded.get() && !self.shared.bell.fall_asleep() {
            self.shared.notify();
        }
    }

    /// Tells a host that the timeout which it was given may be too long by now.
    #[inline]
    pub(crate) fn wake_host(&self) {
        if self.poll.embedded.get() && !self.is_running() {
            self.shared.ring(Reason::Review);
        }
    }
}
