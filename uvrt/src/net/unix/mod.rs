//! The companions of the Unix sockets, and pipes.

pub mod pipe;
pub(super) mod stream;

pub use stream::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, ReuniteError, WriteHalf};
