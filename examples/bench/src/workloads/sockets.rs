//! Echo over UDP and Unix sockets, on uvrt and tokio.

use anyhow::Result;

use super::rt::net::{UdpSocket, UnixListener};
use super::{rt, tcp};
use crate::load;
use crate::meter::Sample;
use crate::trial::Trial;

pub async fn udp_echo(trial: Trial) -> Result<Sample> {
    let socket = UdpSocket::from_std(load::start(trial)?)?;
    let mut buffer = vec![0; load::buffer_size(trial)];
    loop {
        let (count, sender) = socket.recv_from(&mut buffer).await?;
        socket.send_to(&buffer[..count], sender).await?;
    }
}

pub async fn unix_echo(trial: Trial) -> Result<Sample> {
    let listener = UnixListener::from_std(load::start(trial)?)?;
    loop {
        let (stream, _) = listener.accept().await?;
        rt::spawn(tcp::echo_stream(stream, load::buffer_size(trial)));
    }
}
