//! Reaping the children that were dropped while they ran.
//!
//! A thread does it, because their loops may be gone, and it lives only while there are any. It
//! looks at growing intervals: a pidfd for each would use up the program's descriptors, and
//! `SIGCHLD` is the program's to catch, block or ignore.
//!
//! If the thread cannot start, the system is likely at its limit on processes, which zombies count
//! against. Then a background task looks instead, and so does every spawn.

use std::process::Child;
use std::thread::{self, Thread};
use std::time::Duration;

use crate::Remote;
use crate::sys::fork::PerProcess;
use crate::sys::sync::Mutex;
use crate::sys::threads;
use crate::time::sleep;

const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(400);

static ORPHANS: PerProcess<Mutex<Orphans>> = PerProcess::new(Mutex::default);

#[derive(Default)]
struct Orphans {
    arrivals: Vec<Child>,
    reaper: Option<Thread>,
}

/// Even with no child, it tries again to start a thread for those that are stranded.
#[inline]
pub(super) fn adopt(child: Option<Child>) {
    let mut orphans = ORPHANS.get().lock();
    orphans.arrivals.extend(child);
    if orphans.arrivals.is_empty() {
        return;
    }
    match &orphans.reaper {
        Some(reaper) => reaper.unpark(),
        None => {
            let started = threads::start("reaper", Box::new(reap));
            orphans.reaper = started.ok().map(|reaper| reaper.thread().clone());
        }
    }
    let is_stranded = orphans.reaper.is_none();
    drop(orphans);
    if is_stranded && let Some(remote) = Remote::try_current() {
        let stand_in = remote.spawn(async {
            while reap_stranded() > 0 {
                sleep(LONGEST_PAUSE).await;
            }
        });
        stand_in.set_ref(false);
    }
}

/// Reaps what it can of the children that have no thread to do so, and says how many are left.
#[inline]
pub(super) fn reap_stranded() -> usize {
    let mut orphans = ORPHANS.get().lock();
    if orphans.reaper.is_some() {
        return 0;
    }
    sweep(&mut orphans.arrivals);
    orphans.arrivals.len()
}

#[inline]
fn sweep(children: &mut Vec<Child>) {
    // An error means that other code has reaped it.
    children.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
}

#[inline]
fn reap() {
    let (mut children, mut pause) = (Vec::new(), SHORTEST_PAUSE);
    loop {
        // Not cut short by arrivals, so that a burst of them shares one sweep.
        thread::sleep(SHORTEST_PAUSE);
        let mut orphans = ORPHANS.get().lock();
        pause = if orphans.arrivals.is_empty() { pause * 2 } else { SHORTEST_PAUSE };
        pause = pause.min(LONGEST_PAUSE);
        children.append(&mut orphans.arrivals);
        if children.is_empty() {
            orphans.reaper = None;
            return;
        }
        drop(orphans);
        sweep(&mut children);
        thread::park_timeout(pause);
    }
}
