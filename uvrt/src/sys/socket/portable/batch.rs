//! Batches, one datagram at a time. An error after the first datagram only ends the batch.
#![allow(unsafe_code)]

use std::io;
use std::net::SocketAddr;

use socket2::{MaybeUninitSlice, Socket};

use crate::sys::socket::{Arrival, MAX_BATCH, as_uninit, internet_address, send, send_to};

/// Receives a datagram into each of the first few `slots`, and notes them in `arrivals`.
pub(crate) fn recv_batch<'a>(
    socket: &Socket,
    slots: impl Iterator<Item = &'a mut [u8]>,
    arrivals: &mut Vec<Arrival>,
) -> io::Result<()> {
    for slot in slots {
        // SAFETY: the kernel writes only initialised bytes.
        let slot = MaybeUninitSlice::new(unsafe { as_uninit(slot) });
        let (length, flags, sender) = match socket.recv_from_vectored(&mut [slot]) {
            Err(_) if !arrivals.is_empty() => break,
            result => result?,
        };
        let sender = internet_address(sender)?;
        arrivals.push(Arrival { length, sender, truncated: flags.is_truncated() });
    }
    Ok(())
}

/// Sends the first few of `datagrams`, and says how many.
pub(crate) fn send_batch(
    socket: &Socket,
    datagrams: &[(impl AsRef<[u8]>, Option<SocketAddr>)],
) -> io::Result<usize> {
    let mut count = 0;
    for (bytes, target) in datagrams.iter().take(MAX_BATCH) {
        let sent = match *target {
            Some(target) => send_to(socket, bytes.as_ref(), &target.into()),
            None => send(socket, bytes.as_ref()),
        };
        match sent {
            Ok(_) => count += 1,
            Err(error) if count == 0 => return Err(error),
            Err(_) => break,
        }
    }
    Ok(count)
}
