//! Terminals.
#![allow(unsafe_code)]

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod device;

use std::io;
use std::os::fd::AsFd;

pub(crate) use device::{device_number, is_master, reopen};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
pub(crate) use rustix::termios::Termios as Settings;
use rustix::termios::{self, OptionalActions, Winsize};

pub(crate) fn settings(terminal: impl AsFd) -> io::Result<Settings> {
    Ok(termios::tcgetattr(terminal)?)
}

/// Takes effect at once: waiting for output to drain could take for ever.
pub(crate) fn apply(terminal: impl AsFd, settings: &Settings) -> io::Result<()> {
    Ok(retry_on_intr(|| termios::tcsetattr(&terminal, OptionalActions::Now, settings))?)
}

pub(crate) fn binary(normal: &Settings) -> Settings {
    let mut settings = normal.clone();
    settings.make_raw();
    settings
}

pub(crate) fn raw(normal: &Settings) -> Settings {
    let mut settings = binary(normal);
    settings.output_modes |= termios::OutputModes::OPOST | termios::OutputModes::ONLCR;
    settings
}

/// Columns and rows.
pub(crate) fn window_size(terminal: impl AsFd) -> io::Result<(u16, u16)> {
    let size = termios::tcgetwinsize(terminal)?;
    Ok((size.ws_col, size.ws_row))
}

pub(crate) fn set_window_size(terminal: impl AsFd, columns: u16, rows: u16) -> io::Result<()> {
    let size = Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 };
    Ok(termios::tcsetwinsize(terminal, size)?)
}

/// Reads a master that is in blocking mode as if it were not.
pub(crate) fn read_master(master: impl AsFd, buf: &mut [u8]) -> io::Result<usize> {
    if poll(&mut [PollFd::new(&master, PollFlags::IN)], Some(&Timespec::default()))? == 0 {
        return Err(io::ErrorKind::WouldBlock.into());
    }
    match rustix::io::read(master, buf) {
        // The other side has been closed, and all that it wrote has been read.
        Err(Errno::IO) => Ok(0),
        result => Ok(result?),
    }
}

pub(crate) fn at_exit(hook: extern "C" fn()) {
    // SAFETY: `hook` is safe to call, and cannot unwind. This fails only when memory has run out.
    unsafe { libc::atexit(hook) };
}
