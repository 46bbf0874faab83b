//! hyper-util's pooled client, over uvrt's sockets.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::Uri;
use hyper::body::Body;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::{Connected, Connection};

use super::{Executor, Io, Timer};
use crate::net::TcpStream;

/// A pooled client for `http:` URLs, with hyper-util's default settings.
///
/// For others, give its builder [`Executor`], [`Timer`] and a [`Connector`], as this does.
///
/// ```no_run
/// # uvrt::block_on(async {
/// let client = uvrt::hyper::client::<String>();
/// let response = client.get("http://127.0.0.1:8080/".parse()?).await?;
/// println!("{}", response.status());
/// # Ok::<_, Box<dyn std::error::Error>>(()) }).unwrap();
/// ```
pub fn client<B: Body<Data: Send> + Send>() -> Client<Connector, B> {
    Client::builder(Executor).timer(Timer).pool_timer(Timer).build(Connector::new())
}

/// Opens a TCP connection, with `TCP_NODELAY`, to a URL's host.
///
/// It refuses `https:`, so that nothing meant for TLS is sent in the clear.
#[derive(Clone, Copy, Debug, Default)]
pub struct Connector {
    is_under_tls: bool,
}

impl Connector {
    /// A connector for `http:` URLs.
    pub fn new() -> Self {
        Self::default()
    }

    /// A connector that takes `https:` too, to be wrapped in one that adds TLS.
    pub fn under_tls() -> Self {
        Self { is_under_tls: true }
    }

    async fn connect(self, uri: Uri) -> io::Result<Io<TcpStream>> {
        let stream = TcpStream::connect(self.host_and_port(&uri)?).await?;
        stream.set_nodelay(true)?;
        Ok(Io(stream))
    }

    fn host_and_port(self, uri: &Uri) -> io::Result<(&str, u16)> {
        let refuse = |why: &str| io::Error::new(io::ErrorKind::InvalidInput, why);
        let default_port = match uri.scheme_str() {
            Some("http") => 80,
            Some("https") if self.is_under_tls => 443,
            Some("https") => return Err(refuse("https needs TLS round `Connector::under_tls`")),
            _ => return Err(refuse("the URL's scheme is not http")),
        };
        let host = uri.host().ok_or_else(|| refuse("the URL has no host"))?;
        // `Uri` gives no port both where there is none and where it is out of range.
        let host_and_port = uri.authority().and_then(|it| it.as_str().rsplit('@').next());
        let port = match host_and_port.and_then(|it| it.strip_prefix(host)) {
            Some("" | ":") => default_port,
            _ => uri.port_u16().ok_or_else(|| refuse("the URL's port is not valid"))?,
        };
        Ok((host.trim_matches(['[', ']']), port))
    }
}

impl tower_service::Service<Uri> for Connector {
    type Response = Io<TcpStream>;
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<Self::Response>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(self.connect(uri))
    }
}

impl<T> Connection for Io<T> {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

// Here, since connecting would reach whatever has the default port.
#[cfg(test)]
#[test]
fn a_port_is_the_default_only_where_the_url_has_none() {
    for (url, expected) in [
        ("http://host/", Some(("host", 80))),
        ("https://user:1@host:/", Some(("host", 443))),
        ("http://[::1]/", Some(("::1", 80))),
        ("http://[::1]:81/", Some(("::1", 81))),
        ("http://host:65536/", None),
    ] {
        assert_eq!(Connector::under_tls().host_and_port(&url.parse().unwrap()).ok(), expected);
    }
}
