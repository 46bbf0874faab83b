//! An example that listens, run as a program.

use std::io::{BufRead, BufReader, Lines};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use uvrt_tests::example;
use uvrt_tests::support::{TIME_LIMIT, watchdog};

pub struct Server {
    pub process: Child,
    pub output: Lines<BufReader<ChildStdout>>,
    pub address: SocketAddr,
}

impl Server {
    /// Starts the example `name` on a free port, which is its first argument.
    pub fn start(name: &str, more_arguments: &[&str]) -> Self {
        Self::spawn(Command::new(example::build(name)).arg("127.0.0.1:0").args(more_arguments))
    }

    /// Runs `command`, and waits until it says where it listens.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        let line = output.next().unwrap().unwrap();
        let address = line.strip_prefix("listening on ").unwrap().parse().unwrap();
        Self { process, output, address }
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect_timeout(&self.address, TIME_LIMIT).unwrap();
        stream.set_read_timeout(Some(TIME_LIMIT)).unwrap();
        stream.set_write_timeout(Some(TIME_LIMIT)).unwrap();
        stream
    }

    pub fn press_ctrl_c(&self) {
        kill_process(Pid::from_child(&self.process), Signal::INT).unwrap();
    }

    pub fn assert_stops_cleanly(mut self) {
        assert!(watchdog(move || self.process.wait()).unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
