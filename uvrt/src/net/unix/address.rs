//! The address of a Unix socket.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::SocketAddr as StdAddress;
use std::path::Path;
use std::{fmt, io};

use socket2::SockAddr;

/// The address of a Unix socket: a path, an abstract name, or none.
#[derive(Clone)]
pub struct SocketAddr(pub(super) SockAddr);

impl SocketAddr {
    /// Refuses what the kernel would silently cut short.
    #[inline]
    pub(super) fn parse(path: &Path) -> io::Result<Self> {
        let invalid = |why: &str| {
            io::Error::new(io::ErrorKind::InvalidInput, format!("the socket path {path:?} {why}"))
        };
        let bytes = path.as_os_str().as_bytes();
        if bytes.contains(&0) && !(names::HAS_ABSTRACT && bytes[0] == 0) {
            return Err(invalid("holds a NUL byte"));
        }
        SockAddr::unix(path).map(Self).map_err(|_| invalid("is too long"))
    }

    /// Whether the socket is not bound.
    #[inline]
    pub fn is_unnamed(&self) -> bool {
        self.as_pathname().is_none() && self.as_abstract_name().is_none()
    }

    /// The path, if it is one.
    #[inline]
    pub fn as_pathname(&self) -> Option<&Path> {
        // macOS may pad it.
        let path = self.0.as_pathname()?.as_os_str().as_bytes().split(|&byte| byte == 0).next()?;
        Some(Path::new(OsStr::from_bytes(path)))
    }

    /// The abstract name without its leading NUL, if it is one. Only Linux has those.
    pub fn as_abstract_name(&self) -> Option<&[u8]> {
        self.0.as_abstract_namespace()
    }
}

impl fmt::Debug for SocketAddr {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_pathname(), self.as_abstract_name()) {
            (Some(path), _) => write!(f, "{path:?} (path)"),
            (_, Some(name)) => write!(f, "\"{}\" (abstract)", name.escape_ascii()),
            _ => f.write_str("(unnamed)"),
        }
    }
}

impl From<StdAddress> for SocketAddr {
    /// A path that leaves no room for a final NUL becomes unnamed.
    #[inline]
    fn from(address: StdAddress) -> Self {
        let bytes = match names::abstract_name(&address) {
            Some(name) => [&[0], name].concat(),
            None => address.as_pathname().unwrap_or(Path::new("")).as_os_str().as_bytes().to_vec(),
        };
        let address = SockAddr::unix(OsStr::from_bytes(&bytes)).or_else(|_| SockAddr::unix(""));
        Self(address.expect("the empty path fits"))
    }
}

impl From<SocketAddr> for StdAddress {
    /// A path that leaves no room for a final NUL becomes unnamed.
    fn from(address: SocketAddr) -> Self {
        let named = match address.as_abstract_name() {
            Some(name) => names::from_abstract_name(name),
            None => address.as_pathname().and_then(|path| Self::from_pathname(path).ok()),
        };
        named.unwrap_or_else(|| Self::from_pathname("").expect("the empty path fits"))
    }
}

#[cfg(target_os = "linux")]
mod names {
    use std::os::linux::net::SocketAddrExt;

    use super::StdAddress;

    pub(super) const HAS_ABSTRACT: bool = true;

    pub(super) fn abstract_name(address: &StdAddress) -> Option<&[u8]> {
        address.as_abstract_name()
    }

    pub(super) fn from_abstract_name(name: &[u8]) -> Option<StdAddress> {
        StdAddress::from_abstract_name(name).ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod names {
    use super::StdAddress;

    pub(super) const HAS_ABSTRACT: bool = false;

    pub(super) fn abstract_name(_: &StdAddress) -> Option<&[u8]> {
        None
    }

    pub(super) fn from_abstract_name(_: &[u8]) -> Option<StdAddress> {
        None
    }
}
