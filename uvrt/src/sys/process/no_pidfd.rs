//! Only Linux has a descriptor for a process.

pub(crate) fn open(_pid: u32) -> Option<std::os::fd::OwnedFd> {
    None
}
