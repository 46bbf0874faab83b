//! The poll phase of a loop that has nothing to do: spinning, sleeping, or skipping paused time.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::Core;
use super::clock::Moment;
use super::observer::Event;
use super::spin::{Spin, WINDOW};
use super::timers::Alarm;
use crate::sys::poller::Timeout;

const LEAD_STEP: Duration = Duration::from_micros(2);

pub(super) struct Sleep {
    spin: RefCell<Spin>,
    /// How early the alarm for a short timer is set.
    alarm_lead: Cell<Duration>,
    pub(super) in_step: Cell<bool>,
}

impl Default for Sleep {
    fn default() -> Self {
        Self {
            spin: RefCell::default(),
            alarm_lead: Cell::new(WINDOW / 2),
            in_step: Cell::new(false),
        }
    }
}

impl Core {
    #[inline(never)]
    pub(super) fn sleep_until_something_happens(&self) {
        let clock = &self.shared.clock;
        loop {
            if clock.is_paused() {
                if self.poll_without_sleeping() || self.skip_to_next_timer() {
                    return;
                }
                continue;
            }
            let Alarm { at: wake_at, is_exact } = self.timers.next_alarm();
            let delivered = match wake_at {
                Moment::NEVER => self.sleep(Timeout::Never),
                _ if wake_at <= clock.now() => self.poll_without_sleeping(),
                _ if is_exact && self.shared.spins.load(Relaxed) => {
                    self.sleep_exactly_until(clock.real_time_of(wake_at))
                }
                _ => self.sleep(Timeout::Until(clock.real_time_of(wake_at))),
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
    fn sleep_exactly_until(&self, deadline: Instant) -> bool {
        let lead = &self.sleep.alarm_lead;
        let alarm = deadline - lead.get();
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
        while !self.finds_work(&mut fetched) && Instant::now() < deadline {}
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
        if !self.shared.inbox.bell.has_rung() {
            clock.pause_at(next);
            return self.timers.any_due(next);
        }
        false
    }

    /// Spins or sleeps once, and says whether anything was delivered.
    fn sleep(&self, timeout: Timeout) -> bool {
        let bell = &self.shared.inbox.bell;
        let mut fetched = false;
        self.observe(Event::Sleep);
        let found = self.spin(timeout, || self.finds_work(&mut fetched));
        self.sleep.in_step.set(found && !fetched);
        if !found {
            let timeout = if bell.fall_asleep() { timeout } else { Timeout::Zero };
            fetched = (timeout != Timeout::Zero || self.has_descriptors()) && self.wait(timeout);
            bell.wake_up();
        }
        self.wake_and_deliver(fetched)
    }

    /// One look for events, which sets `fetched`, and at the bell.
    #[inline(always)]
    fn finds_work(&self, fetched: &mut bool) -> bool {
        *fetched = self.has_descriptors() && self.wait(Timeout::Zero);
        *fetched || self.shared.inbox.bell.has_rung()
    }

    fn wake_and_deliver(&self, fetched: bool) -> bool {
        self.observe(Event::Wake);
        let events = fetched && self.deliver_events();
        self.deliver_wakes() || events
    }

    fn spin(&self, timeout: Timeout, found: impl FnMut() -> bool) -> bool {
        let limit = if let Timeout::Until(deadline) = timeout { Some(deadline) } else { None };
        let (mut spin, delivered) = (self.sleep.spin.borrow_mut(), self.poll.delivered.get());
        self.shared.spins.load(Relaxed) && spin.is_due() && spin.run(limit, delivered, found)
    }

    /// Whether the last wait was a spin that another thread ended.
    pub(crate) fn is_in_step(&self) -> bool {
        self.sleep.in_step.get()
    }

    /// A spinning worker has just been given a job, whose result will come soon.
    pub(crate) fn join_in_spin(&self) {
        self.sleep.spin.borrow_mut().join_in();
    }
}
