//! The budget that keeps one busy task from holding the loop.
//!
//! uvrt's I/O types let a task complete 32 operations in one poll, and then make it wait for the
//! check phase. Channels and locks from other crates know nothing of this, so a loop round one that
//! is always ready never yields: call [`consume_budget`] in it.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use crate::event_loop::coop;

/// Counts as one ready operation, and so yields once in every 32 calls.
///
/// # Cancel safety
///
/// Dropping it loses nothing.
pub async fn consume_budget() {
    poll_fn(|cx| coop::poll(cx, |_| Poll::Ready(()))).await;
}

/// Makes `future` count as one operation, and wait for the check phase if no budget is left.
///
/// # Cancel safety
///
/// As safe as `future`: it yields before polling that, and never holds back its output.
///
/// ```
/// # uvrt::block_on(async {
/// let other = uvrt::spawn(async {});
/// for _ in 0..100 {
///     uvrt::task::coop::cooperative(std::future::ready(())).await;
/// }
/// assert!(other.is_finished());
/// # });
/// ```
pub async fn cooperative<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    poll_fn(|cx| coop::poll(cx, |cx| future.as_mut().poll(cx))).await
}

/// Whether the running task may complete another operation without yielding.
pub fn has_budget_remaining() -> bool {
    coop::has_budget()
}

/// Runs `future` with no budget, so that it never yields while its I/O is ready.
pub async fn unconstrained<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    poll_fn(|cx| coop::with_budget(None, || future.as_mut().poll(cx))).await
}
