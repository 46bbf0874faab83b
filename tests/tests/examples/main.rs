//! The examples do what they say, run as programs.

#[cfg(unix)]
mod echo;
mod idle;
mod tour;
