//! What a case has done so far, kept where it can be read even if the case never ends.

use std::sync::{Arc, Mutex};

use serde_json::Value;

/// Enough entries past the expected ones to show a runaway, without filling memory with it.
const SURPLUS: usize = 100;

#[derive(Clone)]
pub(super) struct Trace {
    entries: Arc<Mutex<Vec<Value>>>,
    limit: usize,
}

impl Trace {
    pub(super) fn expecting(length: usize) -> Self {
        Self { entries: Arc::default(), limit: length + SURPLUS }
    }

    pub(super) fn record(&self, entry: impl Into<Value>) {
        let mut entries = self.entries.lock().unwrap();
        if entries.len() < self.limit {
            entries.push(entry.into());
        }
    }

    pub(super) fn entries(&self) -> Vec<Value> {
        self.entries.lock().unwrap().clone()
    }
}
