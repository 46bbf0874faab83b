//! HTTP servers and clients through hyper, with no tokio runtime.
//!
//! [`serve`] runs an axum `Router` or any other tower service, and `client` makes a pooled
//! client. To drive hyper yourself, give it [`Executor`], [`Timer`] and [`Io`].
//!
//! Feature `hyper` gives all of this. `hyper-server` leaves out the client, and builds sooner.

#[cfg(feature = "hyper")]
mod client;
mod connection;
mod io;
mod place;
mod rt;
mod serve;
mod wire;

#[cfg(feature = "hyper")]
pub use client::{Connector, client};
pub use io::Io;
pub use place::{Place, ThisLoop};
pub use rt::{Executor, Timer};
pub use serve::{Serve, serve};
