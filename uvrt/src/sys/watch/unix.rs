//! The parts of a file's metadata that show a change.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

/// Differs once another file has taken the name.
pub(crate) type Identity = (u64, u64);

pub(crate) fn identity(file: &Metadata) -> Identity {
    (file.dev(), file.ino())
}

/// Who may do what.
pub(crate) type Access = [u32; 3];

pub(crate) fn access(file: &Metadata) -> Access {
    [file.mode(), file.uid(), file.gid()]
}

/// Differs after a write. Includes the change time, which no program can set back.
pub(crate) type Version = (u64, [i64; 4]);

pub(crate) fn version(file: &Metadata) -> Version {
    (file.size(), [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()])
}
