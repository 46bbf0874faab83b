//! A gRPC server: tonic without its `transport` feature.
//!
//! ```text
//! cargo run -p uvrt-example-services --example grpc -- 127.0.0.1:50051
//! ```
//!
//! A server that tonic generates is a tower service, and goes to `serve` as it is. This one is
//! routed by hand, so that it builds without `protoc`. Its messages are protobuf's wrapper types,
//! which prost reads as `String` and `u32`:
//!
//! ```proto
//! service Demo {
//!   rpc Greet(google.protobuf.StringValue) returns (google.protobuf.StringValue);
//!   rpc Count(google.protobuf.UInt32Value) returns (stream google.protobuf.UInt32Value);
//!   rpc Shout(stream google.protobuf.StringValue) returns (stream google.protobuf.StringValue);
//! }
//! ```

use std::process::ExitCode;

use axum::extract::Request as Http;
use axum::routing::{Router, post};
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use tonic::server::Grpc;
use tonic::{Request, Response, Status, Streaming};
use tonic_prost::ProstCodec;
use tower::service_fn;
use uvrt::time::{Duration, sleep};
use uvrt_example_http::{Outcome, arguments, listen, report, termination};

type Replies<T> = Response<BoxStream<'static, Result<T, Status>>>;

#[uvrt::main]
async fn main() -> ExitCode {
    report(run().await)
}

async fn run() -> Outcome {
    let [address] = arguments("grpc HOST:PORT")?;
    let stop = termination()?;
    Ok(uvrt::hyper::serve(listen(&address).await?, routes()).with_graceful_shutdown(stop).await?)
}

fn routes() -> Router {
    let text = || Grpc::new(ProstCodec::<String, String>::default());
    let numbers = || Grpc::new(ProstCodec::<u32, u32>::default());
    let greet = move |call: Http| async move { text().unary(service_fn(greet), call).await };
    let count =
        move |call: Http| async move { numbers().server_streaming(service_fn(count), call).await };
    let shout = move |call: Http| async move { text().streaming(service_fn(shout), call).await };
    Router::new()
        .route("/Demo/Greet", post(greet))
        .route("/Demo/Count", post(count))
        .route("/Demo/Shout", post(shout))
}

async fn greet(request: Request<String>) -> Result<Response<String>, Status> {
    match request.get_ref().as_str() {
        "" => Err(Status::invalid_argument("the name is empty")),
        name => Ok(Response::new(format!("Hello, {name}"))),
    }
}

async fn count(request: Request<u32>) -> Result<Replies<u32>, Status> {
    let numbers = stream::iter(1..=request.into_inner()).then(|number| async move {
        sleep(Duration::from_millis(10)).await;
        Ok(number)
    });
    Ok(Response::new(numbers.boxed()))
}

async fn shout(request: Request<Streaming<String>>) -> Result<Replies<String>, Status> {
    Ok(Response::new(request.into_inner().map_ok(|line| line.to_uppercase()).boxed()))
}
