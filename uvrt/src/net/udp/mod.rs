//! The companions of [`UdpSocket`](super::UdpSocket).

mod batch;
mod bind;
mod multicast;
pub(super) mod socket;

pub use batch::{Batch, Datagram};
pub use bind::BindOptions;
