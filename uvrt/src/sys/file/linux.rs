//! What only Linux can do with a file.

use std::fs::File;
use std::io::{self, IoSliceMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rustix::fs::OFlags;
use rustix::io::{Errno, ReadWriteFlags};

/// The most that one cached read copies. Even from memory, a huge one would stall the loop.
const MAX_CACHED_READ: usize = 256 << 10;

/// Reads of one file that take only what is in memory, and so never block.
pub(crate) struct CachedReads {
    are_possible: AtomicBool,
}

impl CachedReads {
    pub(crate) fn of(file: &File) -> Self {
        // With `O_DIRECT`, even a read that is told not to wait waits for the device.
        let is_cached = rustix::fs::fcntl_getfl(file).is_ok_and(|f| !f.contains(OFlags::DIRECT));
        Self { are_possible: AtomicBool::new(is_cached) }
    }

    /// Reads at `offset`, or else at the cursor. Only a positive count is an answer: some kernels
    /// give 0 before the end, and an error may come from a sandbox that does not know the call.
    #[inline]
    pub(crate) fn read(
        &self,
        file: &File,
        bufs: &mut [IoSliceMut<'_>],
        offset: Option<u64>,
    ) -> Option<usize> {
        const AT_CURSOR: u64 = u64::MAX;
        if !self.are_possible.load(Relaxed) || offset == Some(AT_CURSOR) {
            return None;
        }
        let offset = offset.unwrap_or(AT_CURSOR);
        let read = |bufs: &mut [IoSliceMut<'_>]| {
            rustix::io::preadv2(file, bufs, offset, ReadWriteFlags::NOWAIT)
        };
        match within_limit(bufs, read) {
            Ok(0) | Err(Errno::AGAIN | Errno::INTR) => None,
            Ok(count) => Some(count),
            Err(_) => {
                self.are_possible.store(false, Relaxed);
                None
            }
        }
    }
}

/// Gives `read` as much of the start of `bufs` as [`MAX_CACHED_READ`] allows.
fn within_limit<T>(
    bufs: &mut [IoSliceMut<'_>],
    read: impl FnOnce(&mut [IoSliceMut<'_>]) -> T,
) -> T {
    let mut total = 0;
    let too_many = bufs.iter().position(|buf| {
        total += buf.len();
        total > MAX_CACHED_READ
    });
    match too_many {
        None => read(bufs),
        Some(first) if total == bufs[first].len() => {
            read(&mut [IoSliceMut::new(&mut bufs[first][..MAX_CACHED_READ])])
        }
        Some(count) => read(&mut bufs[..count]),
    }
}

/// Makes `to` share the storage of `from`.
pub(crate) fn reflink(from: &File, to: &File) -> io::Result<()> {
    Ok(rustix::fs::ioctl_ficlone(to, from)?)
}
