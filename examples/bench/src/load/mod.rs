//! Load for the rows that time a server. It comes from a child process on the other core, which
//! checks every reply, measures the server from outside, and prints the trial's outcome.

mod client;
mod traffic;
mod transport;
mod wrk;

use std::process::{self, Command, ExitStatus};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result};
use socket2::Socket;

use crate::meter::Sample;
use crate::row::Cores;
use crate::trial::{self, Trial};
pub use traffic::{
    BESIDE_FLOOD, BULK, CLOSED_LOOP, EVEN, IDLE, PIPELINED, RANDOM, SATURATING, UDP, UNIX,
};
pub use transport::Transport;
pub use wrk::{GREETING, HTTP};

/// The bytes of an ordinary request.
pub const REQUEST: usize = 64;

#[derive(Clone, Copy)]
pub struct Load {
    drive: fn(&Server, Load) -> Result<Sample>,
    transport: Transport,
    /// How many requests are sent in one write.
    depth: usize,
    request_bytes: usize,
    /// Replies are only noticed as they come, and are read and checked many at a time. A client
    /// that read each one would work as hard as the server, and could never keep it saturated.
    reads_lazily: bool,
}

impl Load {
    const fn new(drive: fn(&Server, Load) -> Result<Sample>) -> Self {
        Self {
            drive,
            transport: Transport::Tcp,
            depth: 1,
            request_bytes: REQUEST,
            reads_lazily: false,
        }
    }

    fn write_bytes(self) -> usize {
        self.request_bytes * self.depth
    }
}

/// The size of the buffer that a server gives each connection.
pub fn buffer_size(trial: Trial) -> usize {
    trial.row.load.map_or(0, |load| load.request_bytes).max(1024)
}

/// The writes that answer `count` bytes: one, or if requests are pipelined, one for each.
#[cfg(feature = "peers")]
pub fn replies(trial: Trial, count: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let step = if trial.row.load.is_some_and(|load| load.depth > 1) { REQUEST } else { count };
    (0..count).step_by(step).map(move |start| start..count.min(start + step))
}

/// Returns the socket to serve, and starts the row's load. The process exits when the load does,
/// so no server needs a way to stop.
pub fn start<Listener: From<Socket>>(trial: Trial) -> Result<Listener> {
    let socket = bind(trial)?;
    let mut load = command(trial, &socket, process::id())?.spawn()?;
    thread::spawn(move || exit_as(load.wait().expect("the load is our child")));
    Ok(socket.into())
}

/// As [`start`], for a server that is another program. It gets the socket as its stdin.
pub fn start_against(trial: Trial, mut server: Command) -> Result<Sample> {
    let socket = bind(trial)?;
    let mut server = server.stdin(std::os::fd::OwnedFd::from(socket.try_clone()?)).spawn()?;
    let status = command(trial, &socket, server.id()).and_then(|mut load| Ok(load.status()?));
    server.kill()?;
    server.wait()?;
    exit_as(status?)
}

fn exit_as(status: ExitStatus) -> ! {
    process::exit(status.code().unwrap_or(1))
}

fn bind(trial: Trial) -> Result<Socket> {
    trial.row.load.context("the row has no load")?.transport.bind()
}

fn command(trial: Trial, socket: &Socket, server: u32) -> Result<Command> {
    let port = socket.local_addr()?.as_socket().map_or(0, |address| address.port());
    let has_own_core = trial.row.cores == Cores::Two && trial.cores[0] != trial.cores[1];
    let mut command = Command::new(env::current_exe()?);
    command.args(["load", trial.row.name, &server.to_string(), &port.to_string()]);
    command.args(
        [trial.size, trial.length.as_millis() as usize, trial.cores[1]].map(|n| n.to_string()),
    );
    command.args(has_own_core.then_some("--busy-poll"));
    Ok(command)
}

/// The server under test, as the load's command line describes it.
#[derive(clap::Args)]
pub struct Server {
    row: String,
    pid: u32,
    port: u16,
    size: usize,
    millis: u64,
    load_core: usize,
    /// A load that never sleeps adds no wake-up of its own to a round trip.
    #[arg(long)]
    busy_poll: bool,
}

impl Server {
    pub fn drive(&self) -> Result<Sample> {
        let load = crate::rows::find(&self.row)?.load.context("the row has no load")?;
        trial::pin(&[self.load_core])?;
        (load.drive)(self, load)
    }

    fn length(&self) -> Duration {
        Duration::from_millis(self.millis)
    }

    fn connect(&self, load: Load) -> Result<Socket> {
        load.transport.connect(self.pid, self.port)
    }
}
