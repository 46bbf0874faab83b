//! Waiting for a console event, whose handler wakes the listeners itself.

use std::ffi::c_int;
use std::io;
use std::task::{Context, Poll};

use crate::sys::signal::Listener;

#[derive(Debug)]
pub(crate) struct SignalWait(Listener);

impl SignalWait {
    pub(crate) fn new(signal: c_int) -> io::Result<Self> {
        Listener::new(signal).map(Self)
    }

    pub(crate) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.0.poll(cx.waker())
    }
}
