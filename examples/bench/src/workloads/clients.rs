//! TCP with both ends on the runtime, on every Rust runtime.

use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{connect, exchange, rt, serve_echo, tasks};
use crate::load::{REQUEST, Transport};
use crate::meter::Sample;
use crate::trial::Trial;

/// The kernel does a loopback handshake on the client's time, so an outside client would be the
/// bottleneck.
pub async fn short_lived(trial: Trial) -> Result<Sample> {
    run(trial, 1).await
}

/// Both cores belong to the runtime.
pub async fn pairs(trial: Trial) -> Result<Sample> {
    run(trial, usize::MAX).await
}

/// Runs an echo server and `size` clients, which connect anew after `requests`.
async fn run(trial: Trial, requests: usize) -> Result<Sample> {
    let listener = Transport::Tcp.bind()?;
    // The server ends with a reset, which leaves nothing in TIME_WAIT, where ports would run out.
    listener.set_linger(Some(Duration::ZERO))?;
    let listener = TcpListener::from(listener);
    let address = listener.local_addr()?;
    let _server = rt::spawn(serve_echo(trial, listener));
    tasks::race_the_clock(trial, |end| client(address, requests, end)).await
}

/// Returns how many requests it made before the `end`.
async fn client(address: SocketAddr, requests: usize, end: Instant) -> Result<usize> {
    let (mut count, mut message) = (0, Vec::new());
    while Instant::now() < end {
        let mut stream = connect(address).await?;
        for _ in (0..requests).take_while(|&made| made == 0 || Instant::now() < end) {
            let request = [count as u8; REQUEST];
            message.splice(.., request);
            message = exchange(&mut stream, message).await?;
            ensure!(message == request, "wrong reply");
            count += 1;
        }
    }
    Ok(count)
}
