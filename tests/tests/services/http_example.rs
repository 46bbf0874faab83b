use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use uvrt::prelude::*;
use uvrt_tests::example;

use crate::support::*;

struct Server(Child);

impl Server {
    fn start() -> (Self, SocketAddr) {
        let mut command = Command::new(example::build_in("uvrt-example-http", "http"));
        let mut server = Self(command.arg("127.0.0.1:0").stdout(Stdio::piped()).spawn().unwrap());
        let line = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next();
        let address = line.unwrap().unwrap().trim_start_matches("listening on ").parse();
        (server, address.unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn handlers_await_timers_files_the_pool_and_sockets() {
    let (_server, address) = Server::start();
    run(async move || {
        for client in clients() {
            let get = async |path| fetch(&client, address, path).await.unwrap();
            assert_eq!(get("/").await, "Hello from uvrt\n");
            assert_eq!(get("/sleep/5").await, "slept 5 ms\n");
            assert_eq!(get("/source").await, include_str!("../../../examples/http/src/app.rs"));
            assert_eq!(get("/primes/1000").await, "168\n");
            assert!(get("/relay").await.ends_with("\r\n\r\nHello from uvrt\n"));
        }
    });
}

#[test]
fn a_thousand_connections_are_served_on_every_core() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let (_server, address) = Server::start();
    run(async move || {
        let (mut streams, mut loops) = (Vec::new(), HashSet::new());
        for _ in 0..1000 {
            streams.push(send(address, "GET /loop HTTP/1.1\r\nHost: test\r\n\r\n").await);
        }
        for stream in &streams {
            assert!(read_through(stream, "uvrt-loop-").await.starts_with("HTTP/1.1 200"));
            loops.insert(read_through(stream, "\n").await);
        }
        assert_eq!(loops.len(), std::thread::available_parallelism().unwrap().get());
    });
}

#[test]
fn sigterm_lets_a_request_finish_and_the_exit_is_clean() {
    const START: &str = "POST /echo HTTP/1.1\r\nContent-Length: 4\r\nExpect: 100-continue\r\n\r\n";
    let (mut server, address) = Server::start();
    let pid = Pid::from_child(&server.0);
    run(async move || {
        let mut stream = send(address, START).await;
        assert!(read_through(&stream, "\r\n\r\n").await.starts_with("HTTP/1.1 100"));
        kill_process(pid, Signal::TERM).unwrap();
        until_refused(address).await;
        stream.write_all(b"late").await.unwrap();
        let reply = read_rest(&stream).await;
        assert!(reply.starts_with("HTTP/1.1 200") && reply.ends_with("late"), "{reply}");
    });
    assert_eq!(server.0.wait().unwrap().code(), Some(0));
}
