//! The console's Ctrl-C handler. Windows runs it on a thread of its own, so it may take locks.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io;
use std::sync::atomic::Ordering::SeqCst;

use super::{deliveries, wake_listeners};
use crate::sys::sync::Mutex;

/// `CTRL_C_EVENT`.
pub(crate) const INTERRUPT: c_int = 0;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetConsoleCtrlHandler(
        handler: Option<extern "system" fn(u32) -> c_int>,
        add: c_int,
    ) -> c_int;
}

/// Says whether it handled `event`.
extern "system" fn on_event(event: u32) -> c_int {
    let handled = event == INTERRUPT as u32;
    if handled {
        deliveries(INTERRUPT).fetch_add(1, SeqCst);
        wake_listeners();
    }
    handled.into()
}

pub(super) fn check(signal: c_int) -> io::Result<()> {
    if signal == INTERRUPT { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}

/// Installs the handler, unless it is there already.
pub(super) fn catch(_interrupt: c_int) -> io::Result<()> {
    static CAUGHT: Mutex<bool> = Mutex::new(false);
    let mut caught = CAUGHT.lock();
    // SAFETY: the handler has the documented signature, and lives as long as the program.
    if !*caught && unsafe { SetConsoleCtrlHandler(Some(on_event), 1) } == 0 {
        return Err(io::Error::last_os_error());
    }
    *caught = true;
    Ok(())
}
