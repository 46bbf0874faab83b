//! That the runtime survives: random programs against models, and resources that run out.
#![cfg(target_os = "linux")]

mod boundaries;
mod descriptors;
mod handle_model;
mod peers;
mod scale;
mod stream_model;
mod threads;
mod timer_model;

use proptest::test_runner::{Config, RngSeed};
use uvrt_tests::support::Heap;

#[global_allocator]
static HEAP: Heap = Heap::new();

/// The same cases in every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for others.
fn seeded(cases: u32) -> Config {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}
