//! Learning that a child may have exited.

use std::io;
use std::os::fd::OwnedFd;
use std::task::{Context, Poll};

use crate::event_loop::readiness::{Side, Watched};
use crate::signal::wait::SignalWait;
use crate::sys::process::pidfd;

#[derive(Debug)]
pub(super) enum ExitWatch {
    Pidfd(Watched<OwnedFd>),
    Signal(SignalWait),
}

impl ExitWatch {
    /// An exit that came before this call may go unreported.
    pub(super) fn new(pid: u32) -> io::Result<Self> {
        match pidfd::open(pid) {
            Some(pidfd) => Ok(Self::Pidfd(Watched::new(pidfd))),
            None => SignalWait::essential(libc::SIGCHLD).map(Self::Signal),
        }
    }

    /// Ready when it is worth looking at the child again.
    #[inline]
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self {
            Self::Pidfd(pidfd) => {
                pidfd.poll_ready(Side::Read, cx).map_ok(|()| pidfd.mark_blocked(Side::Read))
            }
            Self::Signal(signal) => signal.poll(cx),
        }
    }
}
