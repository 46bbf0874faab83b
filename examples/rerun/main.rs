//! Runs a command, and starts it again whenever something changes under a directory.
//!
//! ```text
//! cargo run --example rerun -- src cargo test
//! ```
//!
//! Hidden files, editors' backups, `target` and `node_modules` do not count. The command gets no
//! input. If it still runs at a restart or Ctrl-C, it and all that it started get `SIGTERM`, and
//! `SIGKILL` if it has not gone two seconds later.

#[cfg(unix)]
mod runner;

#[cfg(unix)]
use runner::main;

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("rerun needs Unix")
}
