//! `UVRT_DUMP_SIGNAL`. A thread of its own listens, so that a blocked loop is reported too.

use std::ffi::c_int;
use std::io;

use super::Inspector;
use super::environment::{print, read};
use crate::event_loop::Shared;
use crate::runtime::Remote;
use crate::sys::fork::PerProcess;
use crate::sys::signal::doorbell::BlockingListener;
use crate::sys::sync::Mutex;
use crate::sys::threads;

const SIGNALS: [(&str, c_int); 7] = [
    ("USR1", libc::SIGUSR1),
    ("USR2", libc::SIGUSR2),
    ("HUP", libc::SIGHUP),
    ("INT", libc::SIGINT),
    ("QUIT", libc::SIGQUIT),
    ("TERM", libc::SIGTERM),
    ("WINCH", libc::SIGWINCH),
];

static IS_LISTENING: PerProcess<Mutex<bool>> = PerProcess::new(Mutex::default);

pub(super) fn apply() -> io::Result<()> {
    let takes = || format!("one of {}", SIGNALS.map(|(name, _)| name).join(", "));
    let Some(signal) = read("UVRT_DUMP_SIGNAL", takes, parse)? else { return Ok(()) };
    let mut is_listening = IS_LISTENING.get().lock();
    if !*is_listening {
        let listener = BlockingListener::new(signal)?;
        threads::start("dump", Box::new(|| serve(listener)))?;
        *is_listening = true;
    }
    Ok(())
}

fn parse(value: &str) -> Option<c_int> {
    let value = value.to_ascii_uppercase();
    let value = value.strip_prefix("SIG").unwrap_or(&value);
    let known =
        SIGNALS.iter().find(|(name, number)| *name == value || value.parse() == Ok(*number));
    known.map(|(_, number)| *number)
}

fn serve(mut listener: BlockingListener) {
    loop {
        if let Err(error) = listener.wait(None) {
            return print(&format_args!("UVRT_DUMP_SIGNAL no longer works: {error}"));
        }
        let loops = Shared::all();
        if loops.is_empty() {
            print(&"there is no loop");
        }
        for shared in loops {
            match Inspector::new(Remote { shared }).dump() {
                Ok(dump) => print(&dump),
                Err(error) => print(&error),
            }
        }
    }
}
