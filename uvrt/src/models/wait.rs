//! The poller's wait as the models see it: no descriptor is ever ready, and no deadline ever comes.

use std::io;

use super::{Event, Timeout};
use crate::sys::sync::thread::Thread;

#[derive(Debug)]
pub(super) struct Wait(Thread);

impl Wait {
    pub(super) fn new(_: &polling::Poller) -> io::Result<Self> {
        Ok(Self(Thread::default()))
    }

    pub(super) fn wait(
        &self,
        _: &polling::Poller,
        _: &mut Events,
        until: Timeout,
    ) -> io::Result<()> {
        match until {
            Timeout::Zero => self.0.glance(),
            Timeout::Until(_) | Timeout::Never => self.0.wait(),
        }
        Ok(())
    }

    pub(super) fn notify(&self, _: &polling::Poller) {
        self.0.unpark();
    }
}

pub(crate) struct Events(Vec<Event>);

impl Events {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.len() >= super::BATCH
    }

    pub(crate) fn get(&self, index: usize) -> Event {
        self.0[index]
    }
}
