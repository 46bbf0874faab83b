//! What `#[uvrt::main]` and `#[uvrt::test]` expand to. Not part of the API.
#![allow(missing_docs)]

use std::panic::Location;
use std::time::Duration;

use super::{Builder, default};

#[track_caller]
pub fn main<F: Future>(settings: Builder, future: F, failed: fn(&F::Output) -> bool) -> F::Output {
    default::run_main(settings, Location::caller(), future, failed)
}

pub fn test_builder() -> Builder {
    Builder::new().fail_on_unjoined_panic(true).progress_timeout(Some(Duration::from_secs(60)))
}

#[track_caller]
pub fn test<F: Future>(settings: Builder, future: F) -> F::Output {
    let ends_now: fn(&F::Output) -> bool =
        if settings.wait_for_tasks { |_| false } else { |_| true };
    default::run_main(settings, Location::caller(), future, ends_now)
}

/// Method lookup prefers this to [`AnyOutput`], which needs one more `&`.
pub trait ResultOutput {
    fn uvrt_failed(&self) -> bool;
}

impl<T, E> ResultOutput for Result<T, E> {
    fn uvrt_failed(&self) -> bool {
        self.is_err()
    }
}

pub trait AnyOutput {
    fn uvrt_failed(&self) -> bool {
        false
    }
}

impl<T> AnyOutput for &T {}
