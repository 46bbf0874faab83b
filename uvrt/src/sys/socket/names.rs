//! `getnameinfo`, which std lacks.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::io;

use socket2::SockAddr;

/// The names of the host and of the TCP service. It blocks.
#[inline]
pub(crate) fn name_of(address: &SockAddr) -> io::Result<(String, String)> {
    let (mut host, mut service) = ([0u8; 1025], [0u8; 64]);
    system::start()?;
    // SAFETY: each of the three pointers is valid for the length that follows it.
    let code = unsafe {
        system::getnameinfo(
            address.as_ptr().cast(),
            address.len(),
            host.as_mut_ptr().cast(),
            host.len() as _,
            service.as_mut_ptr().cast(),
            service.len() as _,
            system::NI_NAMEREQD,
        )
    };
    if code != 0 {
        return Err(system::error(code));
    }
    let text = |bytes| {
        let name = CStr::from_bytes_until_nul(bytes).map_err(io::Error::other)?;
        io::Result::Ok(name.to_string_lossy().into_owned())
    };
    Ok((text(&host)?, text(&service)?))
}

#[cfg(unix)]
mod system {
    use std::ffi::CStr;
    use std::io::{self, ErrorKind};

    pub(super) use libc::{NI_NAMEREQD, getnameinfo};

    pub(super) fn start() -> io::Result<()> {
        Ok(())
    }

    pub(super) fn error(code: i32) -> io::Error {
        let kind = match code {
            libc::EAI_SYSTEM => return io::Error::last_os_error(),
            libc::EAI_NONAME => ErrorKind::NotFound,
            _ => ErrorKind::Other,
        };
        // SAFETY: `gai_strerror` returns a static C string for any code.
        let message = unsafe { CStr::from_ptr(libc::gai_strerror(code)) };
        io::Error::new(kind, message.to_string_lossy())
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::c_void;
    use std::io;

    pub(super) const NI_NAMEREQD: i32 = 4;

    #[link(name = "ws2_32")]
    unsafe extern "system" {
        pub(super) fn getnameinfo(
            address: *const c_void,
            address_length: i32,
            host: *mut u8,
            host_length: u32,
            service: *mut u8,
            service_length: u32,
            flags: i32,
        ) -> i32;
    }

    /// Winsock must have been started, and making a socket sees to that.
    pub(super) fn start() -> io::Result<()> {
        socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::DGRAM, None).map(drop)
    }

    pub(super) fn error(code: i32) -> io::Error {
        io::Error::from_raw_os_error(code)
    }
}
