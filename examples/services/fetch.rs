//! Fetches a URL several times with hyper's pooled client, and prints each body as it arrives.
//!
//! ```text
//! cargo run -p uvrt-example-services --example fetch -- http://127.0.0.1:8080/peer 3
//! ```

use std::process::ExitCode;

use http_body_util::BodyExt;
use hyper::Uri;
use uvrt::prelude::*;
use uvrt_example_http::{Outcome, arguments, report};

#[uvrt::main]
async fn main() -> ExitCode {
    report(run().await)
}

async fn run() -> Outcome {
    let [url, times] = arguments("fetch URL TIMES")?;
    let url: Uri = url.parse().map_err(|error| format!("{url} is not a URL: {error}"))?;
    let times: u32 = times.parse().map_err(|error| format!("{times} is not a count: {error}"))?;
    let (client, mut stdout) = (uvrt::hyper::client::<String>(), uvrt::io::stdout());
    for _ in 0..times {
        let response = client.get(url.clone()).await?;
        if !response.status().is_success() {
            return Err(format!("the server answered {}", response.status()).into());
        }
        let mut body = response.into_body().into_data_stream();
        while let Some(piece) = body.try_next().await? {
            stdout.write_all(&piece).await?;
        }
    }
    Ok(())
}
