//! Byte streams: the traits, their helpers, and batched writes.
//!
//! uvrt's streams implement the `futures-io` traits, whose methods come with the
//! [prelude](crate::prelude). With feature `tokio` they implement tokio's too.

mod batched;
mod bidirectional;
pub(crate) mod blocking;
mod interest;
pub(crate) mod linger;
mod stdin;
mod stdout;
pub(crate) mod tokio_traits;
#[cfg(unix)]
mod tty;
#[cfg(unix)]
pub mod unix;

pub use std::io::{Error, ErrorKind, Result, SeekFrom};

pub use batched::Batched;
pub use bidirectional::{copy_bidirectional, copy_bidirectional_with_sizes};
pub use futures_lite::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncSeek, AsyncSeekExt, AsyncWrite,
    AsyncWriteExt, BufReader, BufWriter, Cursor, Lines, copy, empty, repeat, sink, split,
};
pub use interest::{Interest, Ready};
pub use stdin::{Stdin, stdin};
pub use stdout::{Stderr, Stdout, stderr, stdout};
#[cfg(unix)]
pub use tty::{Tty, TtyMode, WindowSize};
