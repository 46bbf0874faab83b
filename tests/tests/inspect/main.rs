//! Stall reports, dumps, metrics, the policies of `#[uvrt::test]`, and embedding.

mod dump;
mod embedding;
mod metrics;
mod policies;
mod stall;

fn millis(count: u64) -> std::time::Duration {
    std::time::Duration::from_millis(count)
}
