use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use crate::server::Server;

/// A proxy, a client of it, and the target's end of that client's connection.
fn connected() -> (Server, TcpStream, TcpStream) {
    let target = TcpListener::bind("127.0.0.1:0").unwrap();
    let name = format!("localhost:{}", target.local_addr().unwrap().port());
    let proxy = Server::start("proxy", &[&name]);
    let client = proxy.connect();
    (proxy, client, uvrt_tests::support::watchdog(move || target.accept()).unwrap().0)
}

#[test]
fn proxy_lets_a_connection_finish_after_ctrl_c() {
    let (mut proxy, mut client, mut target) = connected();
    proxy.press_ctrl_c();
    assert_eq!(proxy.output.next().unwrap().unwrap(), "stopping");
    client.write_all(b"request").unwrap();
    client.shutdown(Shutdown::Write).unwrap();
    assert_eq!(io::read_to_string(&target).unwrap(), "request");

    let reply: Vec<u8> = (0..1_000_000).flat_map(u32::to_le_bytes).collect();
    let mut received = Vec::new();
    thread::scope(|scope| {
        let reply = &reply;
        scope.spawn(move || target.write_all(reply).unwrap());
        client.read_to_end(&mut received).unwrap();
    });
    assert!(received == reply, "{} bytes came back", received.len());
    proxy.assert_stops_cleanly();
}

#[test]
fn proxy_resets_what_a_second_ctrl_c_cuts_short() {
    let (mut proxy, mut client, _target) = connected();
    proxy.press_ctrl_c();
    proxy.output.next().unwrap().unwrap();
    proxy.press_ctrl_c();
    assert_eq!(client.read(&mut [0]).unwrap_err().kind(), ErrorKind::ConnectionReset);
    proxy.assert_stops_cleanly();
}

#[test]
fn proxy_turns_clients_away_while_its_target_is_down() {
    let down = uvrt::net::TcpSocket::new_v4().unwrap();
    down.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let proxy = Server::start("proxy", &[&down.local_addr().unwrap().to_string()]);
    for _ in 0..2 {
        let result = TcpStream::connect(proxy.address).and_then(|mut client| client.read(&mut [0]));
        assert_eq!(result.unwrap_err().kind(), ErrorKind::ConnectionReset);
    }
}
