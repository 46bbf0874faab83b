//! hyper's hello world, on uvrt and tokio.

use std::convert::Infallible;

use anyhow::Result;
use hyper::Response;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;

use super::rt::net::TcpListener;
use super::tcp;
use crate::load::{self, GREETING};
use crate::meter::Sample;
use crate::trial::Trial;

pub async fn hello(trial: Trial) -> Result<Sample> {
    let listener = TcpListener::from_std(load::start(trial)?)?;
    let greet = service_fn(|_| async { Ok::<_, Infallible>(Response::new(GREETING.to_owned())) });
    tcp::serve(listener, |stream| {
        http1::Builder::new().serve_connection(TokioIo::new(stream), greet)
    })
    .await
}
