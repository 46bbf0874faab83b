//! The attributes of uvrt. Use them through that crate.
