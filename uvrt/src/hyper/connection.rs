//! The life of one connection to a server.
//!
//! A connection's error ends it and goes no further: it is the peer's doing, or a service's own.

use std::error::Error;
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::Duration;

use futures_lite::future::or;
use hyper::body::{Body, Incoming};
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper::{Request, Response};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;
use tower_service::Service;

use super::wire::Wire;
use super::{Io, Timer};
use crate::time::{sleep, timeout};

pub(super) type BoxError = Box<dyn Error + Send + Sync>;

/// At shutdown, how long a new connection may still take to begin its first request.
const LAST_CALL: Duration = Duration::from_secs(1);

/// How often within the header limit an HTTP/2 connection is checked for being idle.
const IDLE_CHECKS: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) handshake: Duration,
    pub(super) header: Duration,
}

pub(super) struct Connection {
    pub(super) peer: SocketAddr,
    pub(super) limits: Limits,
    /// Ends when the server shuts down. It is polled at every request, so connections share none.
    pub(super) stop: oneshot::Receiver<()>,
}

impl Connection {
    pub(super) async fn run<T, S, B>(
        mut self,
        handshake: impl Future<Output = io::Result<T>>,
        service: S,
    ) where
        T: AsyncRead + AsyncWrite + Unpin + Send + 'static,
        S: Service<Request<Incoming>, Response = Response<B>, Error: Into<BoxError>>
            + Clone
            + 'static,
        B: Body<Error: Into<BoxError>> + 'static,
    {
        let (until_closed, closed) = oneshot::channel();
        // Boxed, as the protocols are, so that a connection holds only the state that it is in.
        let Some(wire) = Box::pin(self.open(handshake, until_closed)).await else { return };
        let peer = self.peer;
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(peer);
            let mut service = service.clone();
            async move {
                poll_fn(|cx| service.poll_ready(cx)).await?;
                service.call(request).await
            }
        });
        if wire.is_http2() {
            Box::pin(self.speak_http2(wire, service)).await;
        } else {
            Box::pin(self.speak_http1(wire, service)).await;
        }
        // An upgraded stream lives on in the service's own task, and is still load on this loop.
        or(async { drop(closed.await) }, self.stopped()).await;
    }

    async fn open<T: AsyncRead + Unpin>(
        &mut self,
        handshake: impl Future<Output = io::Result<T>>,
        until_closed: oneshot::Sender<()>,
    ) -> Option<Wire<T>> {
        let opening = async { Wire::open(handshake.await?, until_closed).await };
        let opening = timeout(self.limits.handshake, opening);
        let last_call = async {
            self.stopped().await;
            sleep(LAST_CALL).await;
            None
        };
        or(async { opening.await.ok()?.ok() }, last_call).await
    }

    async fn speak_http1<T, S, B>(&mut self, wire: Wire<T>, service: S)
    where
        T: AsyncRead + AsyncWrite + Unpin + Send + 'static,
        S: hyper::service::Service<
                Request<Incoming>,
                Response = Response<B>,
                Error: Into<BoxError>,
            >,
        B: Body<Error: Into<BoxError>> + 'static,
    {
        let mut builder = http1::Builder::new();
        builder.timer(Timer).header_read_timeout(self.limits.header);
        let mut connection = pin!(builder.serve_connection(Io(wire), service).with_upgrades());
        if outlasts(connection.as_mut(), self.stopped()).await {
            connection.as_mut().graceful_shutdown();
            drop(connection.await);
        }
    }

    /// hyper has no header limit for HTTP/2, so a connection that idles for as long is sent away.
    async fn speak_http2<T, S, B>(&mut self, wire: Wire<T>, service: S)
    where
        T: AsyncRead + AsyncWrite + Unpin + 'static,
        S: hyper::service::Service<
                Request<Incoming>,
                Response = Response<B>,
                Error: Into<BoxError>,
                Future: 'static,
            >,
        B: Body<Error: Into<BoxError>> + 'static,
    {
        let (streams, wrote, limit) = (Streams::default(), wire.wrote.clone(), self.limits.header);
        let idle = || idle_for(limit, &streams, &wrote);
        let mut builder = http2::Builder::new(streams.clone());
        let mut connection = pin!(builder.timer(Timer).serve_connection(Io(wire), service));
        if outlasts(connection.as_mut(), or(self.stopped(), idle())).await {
            connection.as_mut().graceful_shutdown();
            // That waits for the peer to answer a ping, which it may never do.
            outlasts(connection, idle()).await;
        }
    }

    async fn stopped(&mut self) {
        if !self.stop.is_terminated() {
            // Nothing is ever sent: the sender's drop is the message.
            let _ = (&mut self.stop).await;
        }
    }
}

/// Whether `event` comes before `connection` ends. The connection is polled first, so that it has
/// seen a request that has already arrived.
async fn outlasts(connection: impl Future, event: impl Future<Output = ()>) -> bool {
    let (mut connection, mut event) = (pin!(connection), pin!(event));
    poll_fn(|cx| match connection.as_mut().poll(cx) {
        Poll::Ready(_) => false.into(),
        Poll::Pending => event.as_mut().poll(cx).map(|()| true),
    })
    .await
}

/// Runs the requests of one HTTP/2 connection. Each holds a `Weak` of the `Rc`, which counts them.
#[derive(Clone, Default)]
struct Streams(Rc<()>);

impl<F: Future + 'static> hyper::rt::Executor<F> for Streams {
    fn execute(&self, stream: F) {
        let running = Rc::downgrade(&self.0);
        crate::spawn(async move {
            let _running = running;
            stream.await
        });
    }
}

impl Streams {
    fn any_running(&self) -> bool {
        Rc::weak_count(&self.0) > 0
    }
}

/// Waits until no request has run, and nothing was written, for `limit`. Writes count because a
/// request's task ends when its response is queued, long before a slow peer has it.
async fn idle_for(limit: Duration, streams: &Streams, wrote: &AtomicBool) {
    let mut quiet_checks = 0;
    while quiet_checks < IDLE_CHECKS {
        sleep(limit / IDLE_CHECKS).await;
        let is_busy = wrote.swap(false, Relaxed) || streams.any_running();
        quiet_checks = if is_busy { 0 } else { quiet_checks + 1 };
    }
}
