//! The task that this thread is polling.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr;
use std::task::Waker;

use super::current::Defer;
use super::task_info::TaskInfo;

/// With the waker that `async-task` gave it.
type Running<'a> = (&'a TaskInfo, &'a Waker);

thread_local!(static TASK: Cell<*const Running<'static>> = const { Cell::new(ptr::null()) });

#[inline]
pub(crate) fn enter<R>(task: &TaskInfo, waker: &Waker, f: impl FnOnce() -> R) -> R {
    let running = (task, waker);
    let outer = TASK.replace((&raw const running).cast());
    let _leave = Defer(|| TASK.set(outer));
    f()
}

#[inline]
pub(crate) fn with_waker<R>(f: impl FnOnce(Option<Running<'_>>) -> R) -> R {
    // SAFETY: only `enter` sets the pointer, to a local of a call that encloses this one.
    f(unsafe { TASK.get().as_ref() }.copied())
}

#[inline]
pub(crate) fn with<R>(f: impl FnOnce(Option<&TaskInfo>) -> R) -> R {
    with_waker(|running| f(running.map(|(task, _)| task)))
}
