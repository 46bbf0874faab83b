//! Locks, atomics and threads for the code that threads share. The models swap in loom's.

use std::sync::PoisonError;
use std::time::Instant;

pub(crate) use std::sync::{MutexGuard, atomic};
pub(crate) use std::thread;

/// The clock by which a thread gives up spinning or parking.
#[inline]
pub(crate) fn now() -> Instant {
    Instant::now()
}

/// A mutex that ignores poison: every update under one leaves its data whole.
#[derive(Debug, Default)]
pub(crate) struct Mutex<T>(std::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
