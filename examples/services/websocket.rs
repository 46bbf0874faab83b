//! A WebSocket echo server: async-tungstenite, through a hyper upgrade.
//!
//! ```text
//! cargo run -p uvrt-example-services --example websocket -- 127.0.0.1:8080
//! ```

use std::process::ExitCode;

use async_tungstenite::WebSocketStream;
use async_tungstenite::tungstenite::handshake::server::create_response_with_body;
use async_tungstenite::tungstenite::protocol::Role;
use axum::body::Body;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{Router, get};
use hyper::upgrade::OnUpgrade;
use uvrt::hyper::Io;
use uvrt::prelude::*;
use uvrt_example_http::{Outcome, arguments, listen, report, termination};

#[uvrt::main]
async fn main() -> ExitCode {
    report(run().await)
}

async fn run() -> Outcome {
    let [address] = arguments("websocket HOST:PORT")?;
    let stop = termination()?;
    let app = Router::new().route("/", get(upgrade));
    Ok(uvrt::hyper::serve(listen(&address).await?, app).with_graceful_shutdown(stop).await?)
}

async fn upgrade(request: Request) -> Result<Response, (StatusCode, String)> {
    let response = create_response_with_body(&request, Body::empty)
        .map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    uvrt::spawn(async {
        if let Err(error) = echo(hyper::upgrade::on(request)).await {
            eprintln!("lost a WebSocket: {error}");
        }
    });
    Ok(response)
}

async fn echo(upgrade: OnUpgrade) -> Outcome {
    let mut socket = WebSocketStream::from_raw_socket(Io(upgrade.await?), Role::Server, None).await;
    while let Some(message) = socket.try_next().await? {
        // Pings and the closing handshake are answered by the library.
        if message.is_text() || message.is_binary() {
            socket.send(message).await?;
        }
    }
    Ok(())
}
