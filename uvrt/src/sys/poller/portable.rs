//! `polling`'s own wait. `--cfg uvrt_portable` selects it on Linux too, so that it is tested.

use std::io;
use std::time::Duration;

use super::{BATCH, Conditions, Event, Timeout};

#[derive(Debug)]
pub(super) struct Wait;

pub(crate) struct Events {
    fetched: polling::Events,
    converted: Vec<Event>,
}

impl Wait {
    pub(super) fn new(_: &polling::Poller) -> io::Result<Self> {
        Ok(Self)
    }

    pub(super) fn wait(
        &self,
        poller: &polling::Poller,
        events: &mut Events,
        timeout: Timeout,
    ) -> io::Result<()> {
        events.fetched.clear();
        match timeout {
            Timeout::Zero => poller.wait(&mut events.fetched, Some(Duration::ZERO)),
            Timeout::Until(deadline) => poller.wait_deadline(&mut events.fetched, deadline),
            Timeout::Never => poller.wait(&mut events.fetched, None),
        }?;
        events.converted.clear();
        events.converted.extend(events.fetched.iter().map(|event| Event {
            key: event.key,
            ready: [event.readable, event.writable],
            conditions: Conditions {
                priority: event.is_priority(),
                hang_up: event.is_interrupt(),
                error: event.is_err().unwrap_or(false),
            },
        }));
        Ok(())
    }

    pub(super) fn notify(&self, poller: &polling::Poller) {
        // No back end can refuse this on a poller that is open.
        let _ = poller.notify();
    }
}

impl Events {
    pub(crate) fn new() -> Self {
        let fetched =
            polling::Events::with_capacity(const { std::num::NonZero::new(BATCH).unwrap() });
        Self { fetched, converted: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.converted.len()
    }

    /// Whether more may have been ready than fitted.
    pub(crate) fn is_full(&self) -> bool {
        self.converted.len() + 2 >= BATCH
    }

    pub(crate) fn get(&self, index: usize) -> Event {
        self.converted[index]
    }
}
