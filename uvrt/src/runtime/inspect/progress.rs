//! Failing a run that has stopped making progress, as tests want.

use std::io::{self, Write as _};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::census;
use super::probe::Probe;
use super::stall::Watch;
use crate::event_loop::clock::Moment;
use crate::event_loop::{Core, current};

/// How much longer a loop that is stuck inside user code gets to come back and fail by itself.
const GRACE: Duration = Duration::from_secs(5);

#[inline]
pub(in crate::runtime) fn require(core: &Core, limit: Duration) -> io::Result<()> {
    let (id, started) = (core.id(), Moment::real());
    let mut failing: Option<Arc<AtomicBool>> = None;
    let watch = Watch::start(move |board| {
        if let Some(answered) = failing.take() {
            if let Some((_, stuck)) = board.running().filter(|_| !answered.load(Relaxed)) {
                // Past the test harness's capture, which an exit would discard.
                let _ = writeln!(io::stderr(), "uvrt: no progress: {stuck}");
                std::process::exit(101);
            }
            return limit;
        }
        let quiet = Moment::real().since(board.last_began().max(started));
        if let Some(left) = limit.checked_sub(quiet) {
            return left;
        }
        let answered = failing.insert(Arc::default()).clone();
        // A loop that is gone has nothing left to fail.
        let _ = current::on_loop(id, move |core| {
            answered.store(true, Relaxed);
            core.ending.job_timeout.set(Some(Duration::ZERO));
            core.fail(format!(
                "no task or callback has begun for {limit:?}\n{}",
                census::take(core)
            ));
        });
        GRACE
    })?;
    Probe::of(core).add_watch(core, watch);
    Ok(())
}
