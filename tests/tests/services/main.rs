//! The cluster, the hyper adapters and the `http` example. `tests/interop.sh` has the checks that
//! need outside programs.

mod client;
mod cluster;
#[cfg(unix)]
mod http_example;
mod limits;
mod no_tokio;
mod serve;
mod shutdown;
mod support;
