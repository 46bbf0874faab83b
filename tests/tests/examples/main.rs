//! The examples do what they say, run as programs.

#[cfg(unix)]
mod chat;
#[cfg(unix)]
mod echo;
mod idle;
#[cfg(unix)]
mod proxy;
#[cfg(unix)]
mod server;
mod tour;
