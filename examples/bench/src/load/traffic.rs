//! The shapes of load.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::client::Client;
use super::{Load, Server, Transport};
use crate::meter::{Meter, Sample};
use crate::trial::Skip;

/// `size` connections, each of which sends its next request as soon as it has a reply.
pub const CLOSED_LOOP: Load = Load::new(closed_loop);
pub const SATURATING: Load = Load { reads_lazily: true, ..CLOSED_LOOP };
pub const PIPELINED: Load = Load { depth: 16, ..CLOSED_LOOP };
pub const UDP: Load = Load { transport: Transport::Udp, ..CLOSED_LOOP };
pub const UNIX: Load = Load { transport: Transport::Unix, ..SATURATING };
pub const BULK: Load = Load { request_bytes: 64 * 1024, ..CLOSED_LOOP };
/// `size` requests a second, evenly spaced.
pub const EVEN: Load = Load::new(|server, load| pace(server, load, || 1.0, || Ok(())));
/// `size` requests a second, as a Poisson process.
pub const RANDOM: Load = Load::new(|server, load| pace(server, load, random_gaps(), || Ok(())));
/// As [`RANDOM`], while one more connection sends all that the server will take.
pub const BESIDE_FLOOD: Load = Load::new(pace_beside_flood);
/// A burst on `size` connections, and then silence, which is what is measured.
pub const IDLE: Load = Load::new(fall_silent);

const PACED_CONNECTIONS: usize = 64;

fn closed_loop(server: &Server, load: Load) -> Result<Sample> {
    let mut client = Client::connect(server, load, server.size)?;
    keep_busy(server, &mut client)
}

fn keep_busy(server: &Server, client: &mut Client) -> Result<Sample> {
    (0..server.size).try_for_each(|index| client.send(index, Instant::now()))?;
    client.waited = Duration::ZERO;
    let began = Instant::now();
    let mut meter = Meter::watch(server.pid);
    // However many connections there are, each should get a few turns.
    let length = server.length().max(Duration::from_micros(20) * server.size as u32);
    while meter.runs_for(length) {
        client.poll(&mut meter, Client::send)?;
    }
    let slack = client.waited.div_duration_f64(began.elapsed());
    let sample = meter.finish()?;
    client.check_unread()?;
    Ok(Sample { load_slack: server.busy_poll.then_some(slack), ..sample })
}

fn fall_silent(server: &Server, load: Load) -> Result<Sample> {
    let mut client = Client::connect(server, load, server.size)?;
    keep_busy(server, &mut client)?;
    // Time for the server to go to sleep.
    thread::sleep(Duration::from_millis(20));
    let mut meter = Meter::watch(server.pid);
    thread::sleep(server.length());
    meter.count(1);
    meter.finish()
}

fn random_gaps() -> impl FnMut() -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    move || -(1.0 - random.f64()).ln()
}

/// Latency counts from when a request was due, so a stall is charged to every request it delays.
fn pace(
    server: &Server,
    load: Load,
    mut gap: impl FnMut() -> f64,
    mut meanwhile: impl FnMut() -> Result<()>,
) -> Result<Sample> {
    ensure!(server.busy_poll, Skip("paced load needs a second core".to_owned()));
    let mut client = Client::connect(server, load, PACED_CONNECTIONS)?;
    let mut free: VecDeque<usize> = (0..PACED_CONNECTIONS).collect();
    let mut meter = Meter::watch(server.pid);
    let mut due = Instant::now();
    while meter.runs_for(server.length()) {
        while due <= Instant::now()
            && let Some(index) = free.pop_front()
        {
            client.send(index, due)?;
            due += Duration::from_secs_f64(gap() / server.size as f64);
        }
        client.poll(&mut meter, |_, index, _| {
            free.push_back(index);
            Ok(())
        })?;
        meanwhile()?;
    }
    meter.finish()
}

fn pace_beside_flood(server: &Server, load: Load) -> Result<Sample> {
    const FLOOD: [u8; 16 * 1024] = [b'~'; _];
    let mut socket = server.connect(load)?;
    socket.set_nonblocking(true)?;
    let (mut buffer, mut echoed) = (FLOOD, 0);
    let unless_blocked = |result: io::Result<usize>| match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0),
        result => result,
    };
    let sample = pace(server, load, random_gaps(), || {
        unless_blocked(socket.write(&FLOOD))?;
        let count = unless_blocked(socket.read(&mut buffer))?;
        ensure!(buffer[..count] == FLOOD[..count], "wrong reply to the flood");
        echoed += count;
        Ok(())
    })?;
    ensure!(echoed > 0, "the flood was never served");
    Ok(sample)
}
