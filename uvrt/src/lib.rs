//! An async runtime whose reactor is libuv's phased event loop: ordered as libuv and Node are, with
//! tokio's names, one loop per thread.
//!
//! ```no_run
//! use uvrt::net::TcpListener;
//!
//! #[uvrt::main]
//! async fn main() -> std::io::Result<()> {
//!     let listener = TcpListener::bind("127.0.0.1:7000").await?;
//!     loop {
//!         let (stream, _) = listener.accept().await?;
//!         uvrt::spawn(async move { uvrt::io::copy(&stream, &stream).await });
//!     }
//! }
//! ```
//!
//! - Futures, as in tokio: [`task`], [`time`], [`net`], [`io`], [`fs`], [`signal`] and `process`.
//! - Callbacks: libuv's in [`handle`], and Node's in [`node`].
//! - The loop itself: [`Loop`], its [`Builder`], its [`Phase`]s, and [`Remote`] for other threads.
//! - [`cluster`] runs a loop on each core, and [`inspect`] looks inside one.
//!
//! | Feature | Adds |
//! |---|---|
//! | `tokio` | tokio's I/O traits on uvrt's streams. It starts no tokio runtime. |
//! | `tokio-context` | `Builder::tokio_context`, for crates that need tokio's own reactor. |
//! | `hyper` | A server for axum and tower, and a connector for hyper's client. |
//! | `hyper-server` | The same without the client, which would compile tokio's runtime in. |
//! | `tracing` | Spans for phases, task polls, callbacks and pool jobs. |
#![warn(missing_docs, missing_debug_implementations, unreachable_pub)]

// First, so that its `thread_local!` is the one that the other modules see.
#[cfg(all(test, loom))]
#[macro_use]
mod models;

pub mod cluster;
mod event_loop;
pub mod fs;
pub mod handle;
#[cfg(feature = "hyper-server")]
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
