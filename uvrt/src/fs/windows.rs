//! What only Windows has.

use std::io;
use std::os::windows::fs::{self, OpenOptionsExt};
use std::os::windows::io::{FromRawHandle, OwnedHandle, RawHandle};
use std::path::Path;

use super::{File, OpenOptions, change};

/// Makes `link` a symbolic link to the directory `original`.
///
/// If the future is dropped, the change may still be made.
pub async fn symlink_dir(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let link = link.as_ref().to_owned();
    change(original.as_ref(), |original| fs::symlink_dir(original, link)).await
}

/// Makes `link` a symbolic link to the file `original`.
///
/// If the future is dropped, the change may still be made.
pub async fn symlink_file(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let link = link.as_ref().to_owned();
    change(original.as_ref(), |original| fs::symlink_file(original, link)).await
}

impl OpenOptions {
    /// Sets `dwDesiredAccess` of `CreateFile`, in place of `read`, `write` and `append`.
    pub fn access_mode(&mut self, access: u32) -> &mut Self {
        self.std.access_mode(access);
        self
    }

    /// Sets `dwShareMode` of `CreateFile`.
    pub fn share_mode(&mut self, share: u32) -> &mut Self {
        self.std.share_mode(share);
        self
    }

    /// Sets the flags in `dwFlagsAndAttributes` of `CreateFile`.
    pub fn custom_flags(&mut self, flags: u32) -> &mut Self {
        self.std.custom_flags(flags);
        self
    }

    /// Sets the attributes in `dwFlagsAndAttributes` of `CreateFile`.
    pub fn attributes(&mut self, attributes: u32) -> &mut Self {
        self.std.attributes(attributes);
        self
    }

    /// Sets how far the server of a named pipe may impersonate this process.
    pub fn security_qos_flags(&mut self, flags: u32) -> &mut Self {
        self.std.security_qos_flags(flags);
        self
    }
}

impl From<OwnedHandle> for File {
    fn from(owned: OwnedHandle) -> Self {
        Self::from_std(owned.into())
    }
}

#[allow(unsafe_code)]
impl FromRawHandle for File {
    unsafe fn from_raw_handle(raw: RawHandle) -> Self {
        // SAFETY: the caller hands over its ownership, as the trait demands.
        unsafe { OwnedHandle::from_raw_handle(raw) }.into()
    }
}
