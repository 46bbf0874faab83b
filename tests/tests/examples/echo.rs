use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::process::{Command, Stdio};
use std::thread;

use uvrt_tests::example;

use crate::server::Server;

/// Starts the example under a limit on descriptors, given as options of `ulimit`.
fn start(limit: &str, stderr: Stdio) -> Server {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit {limit} && exec \"$0\" 127.0.0.1:0")]);
    Server::spawn(shell.arg(example::build("echo")).stderr(stderr))
}

fn first_line(output: impl Read) -> String {
    BufReader::new(output).lines().next().unwrap().unwrap()
}

#[track_caller]
fn assert_receives(mut client: &TcpStream, expected: &str) {
    let mut received = vec![0; expected.len()];
    client.read_exact(&mut received).unwrap();
    assert_eq!(received, expected.as_bytes());
}

#[test]
fn echo_serves_ten_thousand_connections_at_once() {
    // A lower hard limit gets as many connections as fit beside the other tests' descriptors.
    let allowed = rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let count = allowed.saturating_sub(200).clamp(1, 10_000);
    let server = start("-S -n 64", Stdio::inherit());
    let clients: Vec<_> = (0..count).map(|_| server.connect()).collect();
    for round in 1..=3 {
        let message = |index| format!("client {index}, round {round};").repeat(1 + index % 7);
        for (index, mut client) in clients.iter().enumerate() {
            client.write_all(message(index).as_bytes()).unwrap();
        }
        for (index, client) in clients.iter().enumerate() {
            assert_receives(client, &message(index));
        }
    }
    // Whoever closes first keeps its port for a minute, and the server has only one.
    drop(server);
}

#[test]
fn echo_returns_more_than_the_socket_buffers_hold_and_then_hangs_up() {
    let server = start("-S -n 64", Stdio::inherit());
    let client = server.connect();
    let sent: Vec<u8> = (0..4_000_000).flat_map(u32::to_le_bytes).collect();
    let mut received = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| {
            (&client).write_all(&sent).unwrap();
            client.shutdown(Shutdown::Write).unwrap();
        });
        (&client).read_to_end(&mut received).unwrap();
    });
    assert!(received == sent, "{} bytes came back", received.len());
}

#[test]
fn echo_goes_on_after_running_out_of_descriptors() {
    let mut server = start("-n 32", Stdio::piped());
    let clients: Vec<_> = (0..48).map(|_| server.connect()).collect();
    let complaint = first_line(server.process.stderr.as_mut().unwrap());
    assert!(complaint.starts_with("cannot accept"), "{complaint}");
    // Each client that leaves makes room for one that waits.
    for mut client in clients {
        client.write_all(b"ping").unwrap();
        assert_receives(&client, "ping");
    }
}

#[test]
fn echo_names_an_address_that_it_cannot_use() {
    let mut echo = Command::new(example::build("echo"));
    let output = echo.arg("7000").output().unwrap();
    let complaint = first_line(&output.stderr[..]);
    assert!(complaint.starts_with("cannot listen on 7000"), "{complaint}");
    assert_eq!(output.status.code(), Some(1));
}
