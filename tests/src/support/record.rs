//! Records of what happened, to assert on afterwards.

use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

/// Notes events in the order in which they happen. Clones share one list.
#[derive(Clone, Default)]
pub struct Order(Arc<Mutex<Vec<String>>>);

impl Order {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Notes `event`.
    pub fn push(&self, event: impl ToString) {
        self.0.lock().unwrap().push(event.to_string());
    }

    /// A callback that notes `event` whenever it is called.
    pub fn note(&self, event: &'static str) -> impl Fn() + Clone + Send + Sync + use<> {
        let order = self.clone();
        move || order.push(event)
    }

    /// Takes the events noted since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// Counts the drops of its guards, and notes the thread of each.
#[derive(Clone, Default)]
pub struct Drops(Arc<Mutex<Vec<ThreadId>>>);

/// A value whose drop is counted by [`Drops`].
pub struct DropGuard(Drops);

impl Drops {
    /// A count of zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// A value to move into whatever is being watched.
    pub fn guard(&self) -> DropGuard {
        DropGuard(self.clone())
    }

    /// How many guards have been dropped.
    pub fn count(&self) -> usize {
        self.threads().len()
    }

    /// The thread on which each guard was dropped.
    pub fn threads(&self) -> Vec<ThreadId> {
        self.0.lock().unwrap().clone()
    }
}

impl Drop for DropGuard {
    fn drop(&mut self) {
        self.0.0.lock().unwrap().push(thread::current().id());
    }
}
