//! The delays of the timer rows, the same for futures and for callbacks.

use std::time::Duration;

/// About ten minutes, for a timer that only has to be pending.
pub fn distant(index: usize) -> Duration {
    Duration::from_millis(600_000 + index as u64 % 1000)
}

/// Later than every [`distant`] one.
pub fn more_distant(index: usize) -> Duration {
    distant(index) + Duration::from_secs(1)
}

/// 1 to 101 ms, in no order.
pub fn scattered(index: usize) -> Duration {
    Duration::from_micros(1000 + index as u64 * 7919 % 100_000)
}

/// 0.3 to 3 ms, in the same random order every time.
pub fn short() -> impl FnMut() -> Duration {
    let mut random = fastrand::Rng::with_seed(1);
    move || Duration::from_micros(random.u64(300..3000))
}

/// 10 to 30 ms, in whole milliseconds.
pub fn period(index: usize) -> Duration {
    Duration::from_millis(10 + index as u64 % 21)
}
