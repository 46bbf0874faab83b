//! Child processes, on Unix.
//!
//! ```
//! use uvrt::process::Command;
//!
//! # uvrt::block_on(async {
//! let output = Command::new("echo").arg("$HOME; *").output().await?;
//! assert_eq!(output.stdout, b"$HOME; *\n");
//! # std::io::Result::Ok(()) }).unwrap();
//! ```
//!
//! A child is reaped by its own id, so the children of other code are left alone. One that is
//! dropped runs on, unless [`Command::kill_on_drop`] was set, and is reaped within half a second of
//! its exit, even if its loop has gone. (If no thread can be started for that, it takes a running
//! loop or the next spawn.)
//!
//! On Linux a wait watches a pidfd. Where there is none it listens for `SIGCHLD`, which some thread
//! must then leave unblocked.

mod child;
mod command;
mod exit;
mod orphans;
mod stdio;

pub use child::Child;
pub use command::Command;
pub use stdio::{ChildStderr, ChildStdin, ChildStdout};
