//! The app of the `http` example behind rustls, with HTTP/2 chosen by ALPN.
//!
//! ```text
//! cargo run -p uvrt-example-services --example https -- 127.0.0.1:8443 cert.pem key.pem
//! ```
//!
//! Its `/relay` route speaks plain HTTP to its own port, so it gets no page here.

use std::process::ExitCode;
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use uvrt::cluster::Cluster;
use uvrt::time::Duration;
use uvrt_example_http::{Outcome, app, arguments, listen, report, termination};

#[uvrt::main]
async fn main() -> ExitCode {
    report(run().await)
}

async fn run() -> Outcome {
    let [address, certificates, key] = arguments("https HOST:PORT CERTIFICATES.pem KEY.pem")?;
    let tls = acceptor(&certificates, &key)?;
    let stop = termination()?;
    let cluster = Cluster::new()?;
    let listener = listen(&address).await?;
    let app = app(listener.local_addr()?);
    uvrt::hyper::serve(listener, app)
        .with_acceptor(move |stream| tls.accept(stream))
        .on(&cluster)
        .with_graceful_shutdown(stop)
        .await?;
    Ok(cluster.shutdown(Duration::from_secs(5)).await?)
}

fn acceptor(certificates: &str, key: &str) -> Outcome<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(certificates)
        .and_then(Iterator::collect)
        .map_err(|error| format!("cannot read certificates from {certificates}: {error}"))?;
    let key = PrivateKeyDer::from_pem_file(key)
        .map_err(|error| format!("cannot read a private key from {key}: {error}"))?;
    #[allow(deprecated, reason = "ring builds quickly; aws-lc-rs adds post-quantum key exchange")]
    let provider = Arc::new(ring::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .map_err(|error| format!("cannot use {certificates} with that key: {error}"))?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(TlsAcceptor::from(Arc::new(config)))
}
