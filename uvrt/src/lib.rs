//! An async runtime whose reactor is libuv's phased event loop.
