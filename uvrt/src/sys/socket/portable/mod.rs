//! Bulk transfers, with the calls that every system has.

mod batch;
#[cfg(unix)]
mod relay;

pub(crate) use batch::{recv_batch, send_batch};
#[cfg(unix)]
pub(crate) use relay::Relay;
