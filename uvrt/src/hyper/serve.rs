//! A server: its settings, its accept loop and its shutdown.

use std::collections::HashMap;
use std::future::{Ready, pending, ready};
use std::pin::Pin;
use std::time::Duration;
use std::{fmt, io};

use futures_lite::future::or;
use hyper::body::{Body, Incoming};
use hyper::{Request, Response};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;
use tower_service::Service;

use super::connection::{BoxError, Connection, Limits};
use super::{Place, ThisLoop};
use crate::cluster::{Cluster, accept, overdue};
use crate::net::{TcpListener, TcpStream};
use crate::task::{Id, JoinHandle, JoinSet};
use crate::time::timeout;

/// As good as no limit. hyper adds its limit to the clock, which `Duration::MAX` would overflow.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

type Plain = fn(TcpStream) -> Ready<io::Result<TcpStream>>;

/// Serves HTTP/1 and HTTP/2 on `listener` with `service`: an axum `Router`, or any tower service.
///
/// Each request has the peer's [`SocketAddr`](std::net::SocketAddr) among its extensions, which an
/// axum handler takes as `Extension<SocketAddr>`. HTTP/1 connections can be upgraded. Sockets have
/// `TCP_NODELAY`. Handshakes and headers have time limits; bodies have none, since only the service
/// knows how long one may take.
///
/// # Errors
///
/// Awaiting it fails if a loop of its cluster dies, if the socket stops listening, or if shutdown
/// has to cut connections off. Other accept errors, such as running out of descriptors, are waited
/// out. An error or a panic in a connection ends only that one.
///
/// # Cancel safety
///
/// Dropping the future closes the listener and cuts off every connection that was not upgraded.
///
/// ```no_run
/// # async fn run<S>(app: S, stop: impl Future<Output = ()>) -> std::io::Result<()> where
/// #     S: tower_service::Service<hyper::Request<hyper::body::Incoming>,
/// #         Response = hyper::Response<String>, Error = std::io::Error> + Clone + Send + 'static {
/// let listener = uvrt::net::TcpListener::bind("127.0.0.1:8080").await?;
/// let cluster = uvrt::cluster::Cluster::new()?;
/// uvrt::hyper::serve(listener, app).on(&cluster).with_graceful_shutdown(stop).await
/// # }
/// ```
pub fn serve<'a, S>(listener: TcpListener, service: S) -> Serve<'a, S> {
    let settings = Settings {
        listener,
        limits: Limits { handshake: Duration::from_secs(10), header: Duration::from_secs(30) },
        shutdown_limit: Duration::from_secs(30),
        signal: Box::pin(pending()),
    };
    Serve { settings, service, acceptor: |stream| ready(Ok(stream)), place: ThisLoop }
}

/// The server that [`serve`] makes. Set it up, and await it.
#[must_use = "a server does nothing unless awaited"]
pub struct Serve<'a, S, A = Plain, P = ThisLoop> {
    settings: Settings<'a>,
    service: S,
    acceptor: A,
    place: P,
}

struct Settings<'a> {
    listener: TcpListener,
    limits: Limits,
    shutdown_limit: Duration,
    signal: Pin<Box<dyn Future<Output = ()> + 'a>>,
}

impl<'a, S, A, P> Serve<'a, S, A, P> {
    /// Hands each connection to the least busy loop of `cluster`. The service must then be `Send`,
    /// though its futures need not be. If a loop dies, the server shuts down and reports it.
    pub fn on(self, cluster: &'a Cluster) -> Serve<'a, S, A, &'a Cluster> {
        let Self { settings, service, acceptor, .. } = self;
        Serve { settings, service, acceptor, place: cluster }
    }

    /// Passes each connection through `acceptor` first, on the loop that will serve it.
    ///
    /// With `tokio-rustls` that is `move |stream| tls.accept(stream)`. Offer `h2` and `http/1.1` by
    /// ALPN there, or clients will keep to HTTP/1.
    pub fn with_acceptor<N, F>(self, acceptor: N) -> Serve<'a, S, N, P>
    where
        N: FnOnce(TcpStream) -> F,
    {
        let Self { settings, service, place, .. } = self;
        Serve { settings, service, acceptor, place }
    }

    /// Once `signal` is ready, closes the listener and the idle connections, and returns when the
    /// requests in flight have been answered. Upgraded connections are the service's to end.
    pub fn with_graceful_shutdown(mut self, signal: impl Future<Output = ()> + 'a) -> Self {
        self.settings.signal = Box::pin(signal);
        self
    }

    /// How long shutdown waits for requests; 30 seconds by default. Then it cuts them off, and the
    /// server returns [`TimedOut`](io::ErrorKind::TimedOut).
    pub fn shutdown_timeout(mut self, limit: Duration) -> Self {
        self.settings.shutdown_limit = limit;
        self
    }

    /// How long a new connection has to pass the acceptor and send enough to show its protocol;
    /// 10 seconds by default.
    pub fn handshake_timeout(mut self, limit: Duration) -> Self {
        self.settings.limits.handshake = limit;
        self
    }

    /// How long a connection has to send the headers of its next request, and so how long it may
    /// idle; 30 seconds by default. An HTTP/2 peer is then told to go, and has as long again to.
    /// One that keeps sending pings is not idle.
    pub fn header_timeout(mut self, limit: Duration) -> Self {
        self.settings.limits.header = limit.min(CENTURY);
        self
    }
}

impl<'a, S, B, A, F, T, P> IntoFuture for Serve<'a, S, A, P>
where
    S: Service<Request<Incoming>, Response = Response<B>, Error: Into<BoxError>> + Clone + 'static,
    B: Body<Error: Into<BoxError>> + 'static,
    A: FnOnce(TcpStream) -> F + Clone + 'static,
    F: Future<Output = io::Result<T>> + 'static,
    T: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    P: Place<(S, A)> + 'a,
{
    type Output = io::Result<()>;
    type IntoFuture = Pin<Box<dyn Future<Output = io::Result<()>> + 'a>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { settings, service, acceptor, place } = self;
        let Settings { listener, limits, shutdown_limit, signal } = settings;
        Box::pin(async move {
            let mut open = OpenConnections::default();
            let accepting = accept::each(listener, |stream, peer| {
                let (until_shutdown, stop) = oneshot::channel();
                let connection = Connection { peer, limits, stop };
                let run = move |(service, acceptor): (S, A)| {
                    let handshake = async {
                        stream.set_nodelay(true)?;
                        acceptor(stream).await
                    };
                    connection.run(handshake, service)
                };
                open.add(place.start((service.clone(), acceptor.clone()), run), until_shutdown);
            });
            let failure = async { Err(or(place.failure(), accepting).await) };
            let served = or(failure, async {
                signal.await;
                Ok(())
            })
            .await;
            served.and(open.drain(shutdown_limit).await)
        })
    }
}

impl<S, A, P> fmt::Debug for Serve<'_, S, A, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Serve").field("listener", &self.settings.listener).finish_non_exhaustive()
    }
}

#[derive(Default)]
struct OpenConnections {
    tasks: JoinSet<()>,
    until_shutdown: HashMap<Id, oneshot::Sender<()>>,
}

impl OpenConnections {
    fn add(&mut self, task: JoinHandle<()>, until_shutdown: oneshot::Sender<()>) {
        // Reaped here, so that a connection's end does not have to wake the accepting loop.
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.until_shutdown.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        }
        self.until_shutdown.insert(self.tasks.insert(task).id(), until_shutdown);
    }

    async fn drain(self, limit: Duration) -> io::Result<()> {
        let Self { mut tasks, until_shutdown } = self;
        drop(until_shutdown);
        if timeout(limit, async { while tasks.join_next().await.is_some() {} }).await.is_ok() {
            return Ok(());
        }
        let late = tasks.len();
        tasks.shutdown().await;
        Err(overdue(format_args!("{late} of the server's connections"), limit))
    }
}
