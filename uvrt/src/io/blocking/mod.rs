//! Reading and writing through calls that block, for files and the standard streams.
//!
//! Such a call runs on another thread, cannot be interrupted, and cannot borrow the caller's
//! buffer. Yet `poll_read` and `poll_write` are never told that their caller has given up. So what
//! a read fetched waits in a [`ReadAhead`] for whoever reads next, and a [`Writer`] credits a write
//! only to a caller who offers the same bytes.

mod read_ahead;
mod writer;

pub(crate) use read_ahead::{ReadAhead, capacity, scatter};
pub(crate) use writer::{Chunk, Writer, gather};

use crate::task::blocking::Class;

/// Teardown waits for a cancelled write to a file, but not for one to a pipe that may never drain.
pub(crate) fn write_class(is_seekable: bool) -> Class {
    if is_seekable { Class::Awaited } else { Class::Expendable }
}

/// The most that one call moves, unless the user says otherwise.
pub(crate) const MAX_CHUNK: usize = 2 << 20;
