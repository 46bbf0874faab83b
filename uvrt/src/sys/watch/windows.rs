//! The parts of a file's metadata that show a change.

use std::fs::Metadata;
use std::os::windows::fs::MetadataExt;

/// Usually differs once another file has taken the name.
pub(crate) type Identity = u64;

pub(crate) fn identity(file: &Metadata) -> Identity {
    file.creation_time()
}

/// Who may do what.
pub(crate) type Access = u32;

pub(crate) fn access(file: &Metadata) -> Access {
    file.file_attributes()
}

/// Differs after a write.
pub(crate) type Version = [u64; 2];

pub(crate) fn version(file: &Metadata) -> Version {
    [file.file_size(), file.last_write_time()]
}
