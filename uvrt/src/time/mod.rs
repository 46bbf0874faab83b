//! Sleeps, timeouts and intervals.
//!
//! Deadlines have nanosecond resolution, and a timer never fires early. One set for under 1 ms
//! gets a wake-up of its own. Longer ones may share one with their neighbours, and so be late: by
//! up to 250 µs under 10 ms, and by up to 2 ms from there on. Timers with the same deadline fire in
//! the order in which they were first polled.

mod instant;
mod interval;
mod pause;
mod sleep;
mod timeout;

pub use std::time::Duration;

pub use instant::Instant;
pub use interval::{Interval, MissedTickBehavior, interval, interval_at};
pub use pause::{advance, pause, resume};
pub use sleep::{Sleep, sleep, sleep_until};
pub use timeout::{Timeout, timeout, timeout_at};

/// The errors of this module.
pub mod error {
    pub use super::timeout::Elapsed;
}
