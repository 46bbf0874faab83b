//! The attributes of uvrt. Use them through that crate.
//!
//! They read only a function's signature and pass its body on untouched, so they need no parser
//! crate, and the compiler reports errors in the body at the user's own tokens.

mod expand;
mod function;
mod options;
mod tokens;

use proc_macro::TokenStream;

use expand::Entry;

/// Runs an `async fn` on this thread's default loop.
///
/// When the function returns, the loop goes on until its timers, handles and requests are done, as
/// Node does. Tasks that are still alive do not hold it up, and are dropped. After an `Err` or a
/// panic no further callback is waited for.
///
/// The function may return whatever a plain one may. It takes arguments only if it is not `main`.
///
/// # Options
///
/// Each calls the method of that name on `uvrt::Builder`. A flag is written as `name`,
/// `name = true` or `name = false`.
///
/// | Option | Effect |
/// |---|---|
/// | `wait_for_tasks` | Also wait for the tasks that are alive when the function returns |
/// | `start_paused` | Start with a paused clock, which jumps to the next timer when the loop is idle |
/// | `spin` | Poll briefly before sleeping (on by default) |
/// | `tokio_context` | Let tasks use tokio's timers and sockets (needs the feature `tokio-context`) |
/// | `fail_on_unjoined_panic` | Panic when a task has panicked and nobody joins it |
/// | `progress_timeout = "90s"` | Panic with a dump when nothing runs for that long; `false` is never |
///
/// # Under another name
///
/// `#[other::main]` looks for uvrt as `other`, and a bare `#[main]` looks for it as `uvrt`. Where
/// that is wrong, say where it is with `crate = "path"`.
#[proc_macro_attribute]
pub fn main(options: TokenStream, item: TokenStream) -> TokenStream {
    Entry::Main.expand(options, item)
}

/// Makes an `async fn` a test, run on a loop of its own.
///
/// The test ends when the function returns: pending callbacks are not waited for. Other attributes,
/// such as `#[should_panic]`, work as on a plain test. The options are those of [`macro@main`],
/// but `fail_on_unjoined_panic` is on, and `progress_timeout` is a minute.
#[proc_macro_attribute]
pub fn test(options: TokenStream, item: TokenStream) -> TokenStream {
    Entry::Test.expand(options, item)
}
