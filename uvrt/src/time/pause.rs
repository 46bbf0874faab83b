//! Control of the clock, for tests.

use std::time::Duration;

use crate::event_loop::current;

/// Stops the running loop's clock.
///
/// From then on, whenever the loop would sleep and none of its pool jobs is outstanding, the clock
/// jumps to the next timer. So an hour of timers takes no time, and always runs in the same order.
/// The loop does not wait for the network first, except that a dropped stream which is still
/// sending gets two seconds of real time before it gives up. A [`NoWait`](crate::RunMode::NoWait)
/// run never sleeps, and so never moves the clock.
///
/// # Panics
///
/// If no loop is running, or its clock is paused already.
///
/// ```
/// use uvrt::time::{self, Duration, Instant};
///
/// # uvrt::block_on(async {
/// time::pause();
/// let start = Instant::now();
/// time::sleep(Duration::from_secs(3600)).await;
/// assert_eq!(start.elapsed(), Duration::from_secs(3600));
/// # });
/// ```
#[track_caller]
pub fn pause() {
    let shared = current::expect("time::pause", |core| core.shared.clone());
    assert!(!shared.clock.is_paused(), "the clock is already paused");
    shared.clock.pause_at(shared.clock.now());
}

/// Lets a paused clock run on from the time that it shows.
///
/// # Panics
///
/// If no loop is running, or its clock is not paused.
#[track_caller]
pub fn resume() {
    paused("time::resume").clock.resume();
}

/// Moves a paused clock on by `duration` at once. The future completes after the timers that are
/// then due have fired; dropping it does not put the clock back.
///
/// # Panics
///
/// If no loop is running, or its clock is not paused.
#[track_caller]
pub fn advance(duration: Duration) -> impl Future<Output = ()> {
    // Checked now if it can be, since a panic in a poll cannot name the caller's line.
    if current::with(|core| core.is_some()) {
        paused("time::advance");
    }
    async move {
        let shared = paused("time::advance");
        shared.clock.pause_at(shared.clock.now().after(duration));
        super::sleep(Duration::ZERO).await;
    }
}

#[track_caller]
fn paused(name: &str) -> std::sync::Arc<crate::event_loop::Shared> {
    let shared = current::expect(name, |core| core.shared.clone());
    assert!(
        shared.clock.is_paused(),
        "`{name}` needs a paused clock: call `time::pause` first, or use `start_paused`"
    );
    shared
}
