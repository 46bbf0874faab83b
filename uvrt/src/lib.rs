//! An async runtime whose reactor is libuv's phased event loop.
#![warn(missing_docs, missing_debug_implementations, unreachable_pub)]

pub mod cluster;
mod event_loop;
pub mod fs;
pub mod handle;
#[cfg(feature = "hyper")]
pub mod hyper;
pub mod io;
pub mod net;
pub mod node;
mod pool;
#[cfg(unix)]
pub mod process;
mod runtime;
pub mod signal;
mod sys;
pub mod task;
pub mod time;

pub use event_loop::{Phase, RunMode};
pub use runtime::{Builder, Loop, Remote, block_on, default_loop, inspect, try_default_loop};
pub use task::spawn;
pub use uvrt_macros::{main, test};

#[doc(hidden)]
pub use runtime::macro_support as __private;

/// The extension traits that give streams and futures their methods, from `futures-lite`.
///
/// Code that is ported from tokio keeps `tokio::io` instead; see feature `tokio`.
pub mod prelude {
    pub use futures_lite::prelude::*;
}
