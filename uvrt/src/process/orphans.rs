//! Reaping the children that were dropped while they ran.
//!
//! A thread does it, because their loops may be gone, and it lives only while there are any. It
//! looks at growing intervals: a pidfd for each would use up the program's descriptors, and
//! `SIGCHLD` is the program's to catch, block or ignore.

use std::process::Child;
use std::thread::{self, Thread};
use std::time::Duration;

use crate::sys::fork::PerProcess;
use crate::sys::sync::Mutex;

const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(400);

static ORPHANS: PerProcess<Mutex<Orphans>> = PerProcess::new(Mutex::default);

#[derive(Default)]
struct Orphans {
    arrivals: Vec<Child>,
    reaper: Option<Thread>,
}

pub(super) fn adopt(child: Child) {
    let mut orphans = ORPHANS.get().lock();
    orphans.arrivals.push(child);
    match &orphans.reaper {
        Some(reaper) => reaper.unpark(),
        None => {
            // If no thread can be had, the child stays on the list and the next orphan tries again.
            let started = thread::Builder::new().name("uvrt-reaper".into()).spawn(reap);
            orphans.reaper = started.ok().map(|reaper| reaper.thread().clone());
        }
    }
}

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
        // An error means that other code has reaped it.
        children.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        thread::park_timeout(pause);
    }
}
