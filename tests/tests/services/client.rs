use std::io::ErrorKind;
use std::net::SocketAddr;

use tower::Service;
use uvrt::Builder;
use uvrt::cluster::Cluster;
use uvrt::hyper::{Connector, client, serve};

use crate::support::*;

#[test]
fn connections_are_reused_and_keep_no_loop_alive() {
    run(async || {
        let (listener, address) = listen().await;
        let service =
            text(async |request| request.extensions().get::<SocketAddr>().unwrap().to_string());
        let (cluster, client) = (Cluster::with_loops(1, Builder::new()).unwrap(), client());
        let requests = cluster.spawn_with({
            let client = client.clone();
            async move || {
                let first = fetch(&client, address, "/").await.unwrap();
                uvrt::task::yield_now().await;
                assert_eq!(fetch(&client, address, "/").await.unwrap(), first);
            }
        });
        beside(serve(listener, service).header_timeout(LONG), async {
            requests.await.unwrap();
            cluster.shutdown(LONG).await.unwrap();
            // The pooled connection went with its loop, and the client makes another.
            assert!(fetch(&client, address, "/").await.is_some());
        })
        .await;
    });
}

#[test]
fn the_connector_takes_names_and_credentials_and_sets_nodelay() {
    run(async || {
        let (_listener, address) = listen().await;
        let port = address.port();
        for (mut connector, url) in [
            (Connector::new(), format!("http://localhost:{port}/")),
            (Connector::new(), format!("http://user:secret@{address}/")),
            (Connector::under_tls(), format!("https://{address}/")),
        ] {
            let stream = connector.call(url.parse().unwrap()).await.unwrap().0;
            assert_eq!((stream.peer_addr().unwrap(), stream.nodelay().unwrap()), (address, true));
        }
    });
}

#[test]
fn the_connector_refuses_what_it_cannot_honour() {
    run(async || {
        let (_listener, address) = listen().await;
        for (url, cause) in [
            (format!("https://{address}/"), "TLS"),
            (format!("ftp://{address}/"), "scheme"),
            ("/path".to_owned(), "scheme"),
        ] {
            let error = Connector::new().call(url.parse().unwrap()).await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidInput);
            assert!(error.to_string().contains(cause), "{url}: {error}");
        }
    });
}
