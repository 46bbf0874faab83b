//! Lookups. No name but `localhost` reaches the resolver.

use std::io::ErrorKind;

use uvrt::net::{lookup_addr, lookup_host};

use crate::*;

#[test]
fn concurrent_lookups_each_get_their_own_answer() {
    run(async || {
        let lookup = |port| (port, uvrt::spawn(lookup_host(format!("localhost:{port}"))));
        for (port, task) in (1..=10).map(lookup).collect::<Vec<_>>() {
            let addresses: Vec<_> = task.await??.collect();
            assert!(addresses.contains(&([127, 0, 0, 1], port).into()), "{addresses:?}");
        }
        Ok(())
    });
}

#[test]
fn sockets_bind_connect_and_send_by_name() {
    run(async || {
        let listener = TcpListener::bind("localhost:0").await?;
        let client = TcpStream::connect(("localhost", listener.local_addr()?.port())).await?;
        assert_eq!(listener.accept().await?.1, client.local_addr()?);
        let socket = UdpSocket::bind("localhost:0").await?;
        socket.send_to(b"named", ("localhost".to_owned(), socket.local_addr()?.port())).await?;
        assert_eq!(socket.recv(&mut [0; 9]).await?, 5);
        Ok(())
    });
}

#[test]
fn addresses_need_no_pool() {
    run_with_busy_pool(async |_release| {
        let expected: SocketAddr = "[::1]:80".parse().unwrap();
        assert!(lookup_host("[::1]:80").await?.eq([expected]));
        assert!(lookup_host(("::1", 80)).await?.eq([expected]));
        assert!(lookup_host((expected.ip(), 80)).await?.eq([expected]));
        Ok(())
    });
}

#[test]
fn an_error_names_the_host_and_the_cause() {
    run(async || {
        let long = "ü.".repeat(40);
        for (query, name, cause) in [
            ("localhost", "localhost", "no `:port`"),
            ("localhost:http", "localhost", "not a number"),
            ("localhost:65536", "localhost", "not a number"),
            ("local\0host:80", "local\\0host", "NUL"),
            (&format!("{long}:80"), &long, "too long"),
        ] {
            let error = TcpStream::connect(query).await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidInput);
            assert!(
                error.to_string().contains(name) && error.to_string().contains(cause),
                "{error}"
            );
        }
        Ok(())
    });
}

#[test]
fn an_address_is_looked_up_in_reverse() {
    run(async || {
        let (host, service) = lookup_addr("127.0.0.1:64999".parse().unwrap()).await?;
        assert!(host.starts_with("localhost"), "{host}");
        assert_eq!(service, "64999");
        Ok(())
    });
}
