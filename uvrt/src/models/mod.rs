//! loom models: the real loop and pool, run under every order of their threads' steps.
//!
//! `RUSTFLAGS="--cfg loom" cargo test -p uvrt --lib models`
//!
//! Only what lies beneath is replaced: `sys::sync` by `sync.rs`, the poller's wait by `wait.rs`, and
//! `thread_local!`. A lost wake-up leaves every thread blocked, which loom reports as a deadlock.
//! `async-task` keeps its own atomics, so each of its operations is a single step here.

/// loom's threads share one real thread, so each needs a copy of its own.
macro_rules! thread_local {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = const $value:block);* $(;)?) => {
        $($(#[$doc])* static $name: $crate::models::Local<$type> = {
            loom::thread_local!(static KEY: $type = $value);
            $crate::models::Local(&KEY)
        };)*
    };
}

mod teardown;
mod wakes;

use std::cell::Cell;
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use loom::thread::LocalKey;

use crate::sys::fork;
use crate::sys::sync::thread;
use crate::{Builder, Loop};

/// Runs `model` under every schedule that interrupts a thread at most `preemptions` times.
pub(crate) fn check(preemptions: usize, model: fn()) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let mut checker = loom::model::Builder::new();
    checker.preemption_bound.get_or_insert(preemptions);
    checker.check(move || {
        // Each run finds the process's statics fresh, as a forked child does.
        fork::count_fork();
        thread::spawn(model).join().unwrap();
        thread::end_background_threads();
    });
}

/// A loop that goes straight to sleep, which is where wake-ups get lost.
fn sleepy_loop() -> Loop {
    Builder::new().spin(false).build().unwrap()
}

/// loom's key, with the methods that std's has for a `Cell`.
pub(crate) struct Local<T: 'static>(pub(crate) &'static LocalKey<T>);

impl<T> Deref for Local<T> {
    type Target = LocalKey<T>;

    fn deref(&self) -> &LocalKey<T> {
        self.0
    }
}

impl<T> Local<Cell<T>> {
    pub(crate) fn get(&self) -> T
    where
        T: Copy,
    {
        self.0.with(Cell::get)
    }

    pub(crate) fn set(&self, value: T) {
        self.replace(value);
    }

    pub(crate) fn replace(&self, value: T) -> T {
        self.0.with(|cell| cell.replace(value))
    }
}
