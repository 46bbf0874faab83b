//! What the tests share.

pub mod example;
pub mod replay;
pub mod support;
