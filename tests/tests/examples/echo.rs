use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use uvrt_tests::example;

const PATIENCE: Duration = Duration::from_secs(60);

struct Server {
    process: Child,
    address: SocketAddr,
}

impl Server {
    /// Starts the example under a limit on descriptors, given as options of `ulimit`.
    fn start(limit: &str, stderr: Stdio) -> Self {
        let mut process = Command::new("sh")
            .args(["-c", &format!("ulimit {limit} && exec \"$0\" 127.0.0.1:0")])
            .arg(example::build("echo"))
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()
            .unwrap();
        let line = first_line(process.stdout.as_mut().unwrap());
        let address = line.strip_prefix("listening on ").unwrap().parse().unwrap();
        Self { process, address }
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect_timeout(&self.address, PATIENCE).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        stream
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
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
    let server = Server::start("-S -n 64", Stdio::inherit());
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
    let server = Server::start("-S -n 64", Stdio::inherit());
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
    let mut server = Server::start("-n 32", Stdio::piped());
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
