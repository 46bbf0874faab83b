//! The budget that makes a task yield even though its I/O is always ready.

use std::cell::Cell;
use std::task::{Context, Poll};

use super::current;

/// Ready operations in one poll of a task: libuv's limit of reads for one event.
pub(crate) const OPERATIONS: u8 = 32;

thread_local! {
    /// `None` outside a task, where there is no limit.
    static LEFT: Cell<Option<u8>> = const { Cell::new(None) };
}

/// Runs `f` with a budget of its own, or with none.
#[inline]
pub(crate) fn with_budget<R>(budget: Option<u8>, f: impl FnOnce() -> R) -> R {
    let outer = LEFT.replace(budget);
    let _restore = current::Defer(|| LEFT.set(outer));
    f()
}

#[inline]
pub(crate) fn has_budget() -> bool {
    LEFT.get() != Some(0)
}

/// Runs `operation` and charges for it if it is ready. With no budget left, the task resumes in
/// the check phase instead: waking it now would put it ahead of everyone else's I/O.
#[inline(always)]
pub(crate) fn poll<T>(
    cx: &mut Context<'_>,
    operation: impl FnOnce(&mut Context<'_>) -> Poll<T>,
) -> Poll<T> {
    if !has_budget() {
        resume_later(cx);
        return Poll::Pending;
    }
    let result = operation(cx);
    if result.is_ready() {
        LEFT.set(LEFT.get().map(|left| left.saturating_sub(1)));
    }
    result
}

#[cold]
fn resume_later(cx: &Context<'_>) {
    current::with(|core| match core {
        Some(core) => _ = core.wake_in_check_phase(cx.waker()),
        None => cx.waker().wake_by_ref(),
    });
}
