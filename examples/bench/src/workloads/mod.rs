//! The workloads that uvrt and tokio share. The other runtimes include single files.

pub mod clients;
pub mod descriptors;
pub mod directories;
pub mod files;
pub mod http;
pub mod memory;
pub mod pool;
pub mod process;
pub mod sets;
pub mod sockets;
pub mod tasks;
pub mod tcp;
pub mod timers;
pub mod turns;

use super::{block_on, own, rt};
use Send as Portable;
use tcp::{connect, exchange, serve_echo};
