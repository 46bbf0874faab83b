//! Where a system lacks what Linux can do with a file.

use std::fs::File;
use std::io::{self, IoSliceMut};

/// Any read may block here, so all of them go to the pool.
pub(crate) struct CachedReads;

impl CachedReads {
    pub(crate) fn of(_: &File) -> Self {
        Self
    }

    pub(crate) fn read(&self, _: &File, _: &mut [IoSliceMut<'_>], _: Option<u64>) -> Option<usize> {
        None
    }
}

pub(crate) fn reflink(_: &File, _: &File) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "a reflink can be demanded only on Linux"))
}
