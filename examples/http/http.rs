//! An axum app on every core. On SIGTERM or Ctrl-C it answers the requests in flight, and exits.
//!
//! ```text
//! cargo run --release --example http -- 127.0.0.1:8080
//! ```
//!
//! The routes are in `src/app.rs`. With port 0 the system picks a free port.

use std::process::ExitCode;

use uvrt::cluster::Cluster;
use uvrt::time::Duration;
use uvrt_example_http::{Outcome, app, arguments, listen, report, termination};

#[uvrt::main]
async fn main() -> ExitCode {
    report(run().await)
}

async fn run() -> Outcome {
    let [address] = arguments("http HOST:PORT")?;
    let stop = termination()?;
    let cluster = Cluster::new()?;
    let listener = listen(&address).await?;
    let app = app(listener.local_addr()?);
    uvrt::hyper::serve(listener, app).on(&cluster).with_graceful_shutdown(stop).await?;
    Ok(cluster.shutdown(Duration::from_secs(5)).await?)
}
