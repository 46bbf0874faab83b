//! Bulk transfers, with the calls that Linux has for them.

mod batch;
mod relay;

pub(crate) use batch::{recv_batch, send_batch};
pub(crate) use relay::Relay;
