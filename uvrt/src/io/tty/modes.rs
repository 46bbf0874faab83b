//! Which terminals are out of their normal mode, and how to put them back.
//!
//! A mode belongs to the terminal, which any number of `Tty` values may share. Each holds a claim;
//! the latest claim on a terminal is in force, and when the last ends the settings return to what
//! the first one found.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Once};
use std::{io, panic, thread};

use super::TtyMode;
use crate::sys::fork::PerProcess;
use crate::sys::sync::Mutex;
use crate::sys::terminal::{self as sys, Settings};

/// A forked child starts with none, and so leaves its parent's terminal alone when it exits.
static CLAIMS: PerProcess<Mutex<Vec<Claim>>> = PerProcess::new(Mutex::default);

struct Claim {
    /// Also tells whose claim this is.
    terminal: Arc<OwnedFd>,
    device: u64,
    normal: Settings,
    wanted: Settings,
}

#[inline]
pub(super) fn set(terminal: &Arc<OwnedFd>, mode: TtyMode) -> io::Result<()> {
    let derive = match mode {
        TtyMode::Normal => return release(terminal),
        TtyMode::Raw => sys::raw,
        TtyMode::Binary => sys::binary,
    };
    guard_the_exits();
    let device = sys::device_number(terminal.as_fd())?;
    let mut claims = CLAIMS.get().lock();
    let normal = match claims.iter().find(|claim| claim.device == device) {
        Some(earlier) => earlier.normal.clone(),
        None => sys::settings(terminal)?,
    };
    let wanted = derive(&normal);
    sys::apply(terminal, &wanted)?;
    claims.retain(|claim| !Arc::ptr_eq(&claim.terminal, terminal));
    claims.push(Claim { terminal: terminal.clone(), device, normal, wanted });
    Ok(())
}

#[inline]
fn release(terminal: &Arc<OwnedFd>) -> io::Result<()> {
    let mut claims = CLAIMS.get().lock();
    let Some(place) = claims.iter().position(|claim| Arc::ptr_eq(&claim.terminal, terminal)) else {
        return Ok(());
    };
    let ended = claims.remove(place);
    let latest = claims.iter().rfind(|claim| claim.device == ended.device);
    sys::apply(terminal, latest.map_or(&ended.normal, |claim| &claim.wanted))
}

/// Ends every claim.
#[inline]
pub(super) fn release_all() {
    let mut claims = CLAIMS.get().lock();
    apply_all(&claims, |claim| &claim.normal);
    claims.clear();
}

#[inline]
fn apply_all(claims: &[Claim], choose: fn(&Claim) -> &Settings) {
    for claim in claims {
        // This fails when the terminal is gone, and then its mode no longer matters.
        let _ = sys::apply(&claim.terminal, choose(claim));
    }
}

/// Covers the ways out of a program on which no destructor runs.
#[inline]
fn guard_the_exits() {
    extern "C" fn at_exit() {
        release_all();
    }
    static GUARDS: Once = Once::new();
    // The panic hook cannot be changed during a panic.
    if thread::panicking() {
        return;
    }
    GUARDS.call_once(|| {
        sys::at_exit(at_exit);
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            apply_all(&CLAIMS.get().lock(), |claim| &claim.normal);
            report(panic);
            // A panic that unwinds may be caught, as a task's is, and then the program goes on.
            if cfg!(panic = "unwind") {
                apply_all(&CLAIMS.get().lock(), |claim| &claim.wanted);
            }
        }));
    });
}
