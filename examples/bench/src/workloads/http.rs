//! hyper's hello world, on uvrt and tokio.

use std::convert::Infallible;

use anyhow::Result;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;

use super::rt::net::TcpListener;
use super::tcp;
use crate::load::{self, GREETING};
use crate::meter::Sample;
use crate::trial::Trial;

pub async fn greet(_: Request<Incoming>) -> Result<Response<String>, Infallible> {
    Ok(Response::new(GREETING.to_owned()))
}

pub async fn hello(trial: Trial) -> Result<Sample> {
    let listener = TcpListener::from_std(load::start(trial)?)?;
    tcp::serve(listener, |stream| {
        http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(greet))
    })
    .await
}
