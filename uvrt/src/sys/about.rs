//! Describing a descriptor to a person.
#![allow(unsafe_code)]

use std::net::SocketAddr;

use socket2::SockRef;

use super::os::{self, RawDescriptor};

pub(crate) struct About {
    pub(crate) number: u64,
    /// Only an internet socket has addresses.
    pub(crate) local: Option<SocketAddr>,
    pub(crate) peer: Option<SocketAddr>,
}

impl About {
    /// # Safety
    ///
    /// `raw` must be open.
    pub(crate) unsafe fn descriptor(raw: RawDescriptor) -> Self {
        // SAFETY: the caller's promise.
        let descriptor = unsafe { os::borrow(raw) };
        let socket = SockRef::from(&descriptor);
        let [local, peer] =
            [socket.local_addr(), socket.peer_addr()].map(|address| address.ok()?.as_socket());
        Self { number: raw as _, local, peer }
    }
}
