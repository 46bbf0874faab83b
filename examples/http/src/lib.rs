//! What the server examples share: an axum app, and a program's start and end.

mod app;

use std::error::Error;
use std::process::ExitCode;
use std::{env, io, iter};

use uvrt::net::TcpListener;

pub use app::app;

/// How a program's work ended.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Exactly `N` command-line arguments.
pub fn arguments<const N: usize>(usage: &str) -> Outcome<[String; N]> {
    let given: Option<Vec<_>> = env::args_os().skip(1).map(|it| it.into_string().ok()).collect();
    given.and_then(|it| it.try_into().ok()).ok_or_else(|| format!("usage: {usage}").into())
}

/// Listens on `address`, and prints where.
pub async fn listen(address: &str) -> Outcome<TcpListener> {
    // Each connection takes a descriptor, and the usual soft limit is only 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        eprintln!("cannot raise the limit on open files: {error}");
    }
    let listener = TcpListener::bind(address).await;
    let listener = listener.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    println!("listening on {}", listener.local_addr()?);
    Ok(listener)
}

/// Waits for SIGTERM or SIGINT. It listens from this call on, so a signal that comes early is kept.
#[cfg(unix)]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    use uvrt::prelude::*;
    use uvrt::signal::unix::{SignalKind, signal};

    let mut either = signal(SignalKind::terminate())?.or(signal(SignalKind::interrupt())?);
    Ok(async move {
        either.next().await;
    })
}

/// Waits for Ctrl-C.
#[cfg(not(unix))]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    Ok(async { uvrt::signal::ctrl_c().await.expect("listen for Ctrl-C") })
}

/// Prints the error, if any, with its causes.
pub fn report(outcome: Outcome) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let causes = iter::successors(Some(&*error), |&error| error.source());
    eprintln!("{}", causes.map(ToString::to_string).collect::<Vec<_>>().join(": "));
    ExitCode::FAILURE
}
