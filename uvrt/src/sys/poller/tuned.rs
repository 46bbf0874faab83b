//! Linux's wait: one `epoll_wait`, where `polling`'s own makes three to five calls.
//!
//! The eventfd and the timerfd are edge-triggered. Each write or expiry is a new edge, so neither
//! is ever read.

use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::event::{EventfdFlags, Timespec, eventfd};
use rustix::io::Errno;
use rustix::time::{self, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags};

use super::{BATCH, Conditions, Event, Timeout};

const BELL_KEY: u64 = u64::MAX - 1;
const ALARM_KEY: u64 = u64::MAX - 2;

#[derive(Debug)]
pub(super) struct Wait {
    bell: OwnedFd,
    alarm: OwnedFd,
}

pub(crate) struct Events {
    fetched: Vec<epoll::Event>,
    /// When the timerfd will expire, if it is armed.
    alarm_at: Option<Instant>,
}

impl Wait {
    pub(super) fn new(poller: &polling::Poller) -> io::Result<Self> {
        let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let alarm = time::timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?;
        for (fd, key) in [(&bell, BELL_KEY), (&alarm, ALARM_KEY)] {
            epoll::add(poller, fd, EventData::new_u64(key), EventFlags::IN | EventFlags::ET)?;
        }
        Ok(Self { bell, alarm })
    }

    #[inline(always)]
    pub(super) fn wait(
        &self,
        poller: &polling::Poller,
        events: &mut Events,
        timeout: Timeout,
    ) -> io::Result<()> {
        // An alarm that is too early is left alone: one idle wake-up costs less than re-arming
        // for every timeout that is cancelled.
        if let Timeout::Until(deadline) = timeout
            && events.alarm_at.is_none_or(|armed| deadline < armed)
        {
            self.set_alarm(deadline)?;
            events.alarm_at = Some(deadline);
        }
        events.fetched.clear();
        let limit = (timeout == Timeout::Zero).then(Timespec::default);
        match epoll::wait(poller, spare_capacity(&mut events.fetched), limit.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        events.fetched.retain(|event| {
            let key = { event.data }.u64();
            if key == ALARM_KEY {
                events.alarm_at = None;
            }
            key != ALARM_KEY && key != BELL_KEY
        });
        Ok(())
    }

    fn set_alarm(&self, deadline: Instant) -> io::Result<()> {
        // Zero would disarm it.
        let delay = deadline.saturating_duration_since(Instant::now()).max(Duration::from_nanos(1));
        let it_value = Timespec::try_from(delay).map_err(io::Error::other)?;
        let once = Itimerspec { it_interval: Timespec::default(), it_value };
        time::timerfd_settime(&self.alarm, TimerfdTimerFlags::empty(), &once)?;
        Ok(())
    }

    pub(super) fn notify(&self, _: &polling::Poller) {
        // Fails only when the counter is full, after 2^64 writes.
        let _ = rustix::io::write(&self.bell, &1u64.to_ne_bytes());
    }
}

impl Events {
    pub(crate) fn new() -> Self {
        Self { fetched: Vec::with_capacity(BATCH), alarm_at: None }
    }

    pub(crate) fn len(&self) -> usize {
        self.fetched.len()
    }

    /// Whether more may have been ready than fitted.
    pub(crate) fn is_full(&self) -> bool {
        self.fetched.len() + 2 >= BATCH
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Event {
        let epoll::Event { flags, data, .. } = self.fetched[index];
        let ended = EventFlags::HUP | EventFlags::ERR;
        Event {
            key: data.u64() as usize,
            ready: [EventFlags::IN | EventFlags::PRI, EventFlags::OUT]
                .map(|side| flags.intersects(side | ended)),
            conditions: Conditions {
                priority: flags.contains(EventFlags::PRI),
                hang_up: flags.contains(EventFlags::HUP),
                error: flags.contains(EventFlags::ERR),
            },
        }
    }
}
