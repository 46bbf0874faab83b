//! TCP, on uvrt and tokio. A server lets a connection end in any way: the load checks the replies.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use anyhow::{Result, ensure};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::rt;
use super::rt::net::tcp::OwnedWriteHalf;
use super::rt::net::{TcpListener, TcpStream};
use crate::load::{self, REQUEST, Transport};
use crate::meter::{Meter, Sample};
use crate::trial::Trial;

pub async fn echo(trial: Trial) -> Result<Sample> {
    serve_echo(trial, TcpListener::from_std(load::start(trial)?)?).await
}

pub async fn echo_beside_busy_task(trial: Trial) -> Result<Sample> {
    rt::spawn(async {
        loop {
            futures_lite::future::yield_now().await;
        }
    });
    echo(trial).await
}

async fn serve_echo(trial: Trial, listener: TcpListener) -> Result<Sample> {
    serve(listener, |stream| echo_stream(stream, load::buffer_size(trial))).await
}

/// Gives each connection a task, for ever.
pub async fn serve<F>(listener: TcpListener, handle: impl Fn(TcpStream) -> F) -> Result<Sample>
where
    F: Future<Output: Send> + Send + 'static,
{
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        rt::spawn(handle(stream));
    }
}

pub async fn echo_stream(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    buffer_size: usize,
) -> io::Result<()> {
    let mut buffer = vec![0; buffer_size];
    while let count @ 1.. = stream.read(&mut buffer).await? {
        stream.write_all(&buffer[..count]).await?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flush {
    Never,
    BeforeEachRead,
}

/// Answers every request with a write of its own, to whatever `wrap` makes of the socket.
pub async fn pipelined<W>(
    trial: Trial,
    wrap: fn(OwnedWriteHalf) -> W,
    flush: Flush,
) -> Result<Sample>
where
    W: AsyncWrite + Unpin + Send + 'static,
{
    let listener = TcpListener::from_std(load::start(trial)?)?;
    serve(listener, |stream| async move {
        let (mut reader, writer) = stream.into_split();
        let mut writer = wrap(writer);
        let mut buffer = vec![0; load::buffer_size(trial)];
        while let count @ 1.. = reader.read(&mut buffer).await? {
            for request in buffer[..count].chunks(REQUEST) {
                writer.write_all(request).await?;
            }
            if flush == Flush::BeforeEachRead {
                writer.flush().await?;
            }
        }
        io::Result::Ok(())
    })
    .await
}

/// Both ends run here: the kernel does a loopback handshake on the client's time, so an outside
/// client would be the bottleneck.
pub async fn connect(trial: Trial) -> Result<Sample> {
    with_clients(trial, |address, end| async move {
        let mut count = 0;
        while Instant::now() < end {
            let mut stream = TcpStream::connect(address).await?;
            exchange(&mut stream, count).await?;
            // A reset leaves nothing in TIME_WAIT, where ports would run out.
            socket2::SockRef::from(&stream).set_linger(Some(std::time::Duration::ZERO))?;
            count += 1;
        }
        Ok(count)
    })
    .await
}

/// Both ends run here, so that both cores belong to the runtime.
pub async fn pairs(trial: Trial) -> Result<Sample> {
    with_clients(trial, |address, end| async move {
        let mut stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let mut count = 0;
        while Instant::now() < end {
            exchange(&mut stream, count).await?;
            count += 1;
        }
        Ok(count)
    })
    .await
}

/// Runs an echo server and `size` clients, each of which says how much it did before the end.
async fn with_clients<F>(trial: Trial, client: impl Fn(SocketAddr, Instant) -> F) -> Result<Sample>
where
    F: Future<Output = Result<usize>> + Send + 'static,
{
    let listener = TcpListener::from_std(Transport::Tcp.bind()?.into())?;
    let address = listener.local_addr()?;
    rt::spawn(serve_echo(trial, listener));
    let mut meter = Meter::start();
    let end = Instant::now() + trial.length;
    let clients: Vec<_> = (0..trial.size).map(|_| rt::spawn(client(address, end))).collect();
    for client in clients {
        meter.count(client.await??);
    }
    meter.finish()
}

async fn exchange(stream: &mut TcpStream, serial: usize) -> Result<()> {
    let (request, mut reply) = ([serial as u8; REQUEST], [!serial as u8; REQUEST]);
    stream.write_all(&request).await?;
    stream.read_exact(&mut reply).await?;
    ensure!(reply == request, "wrong reply");
    Ok(())
}

/// A connection whose far end is not known to the runtime.
pub async fn silent_connection(listener: &TcpListener) -> Result<(socket2::Socket, TcpStream)> {
    let client = Transport::Tcp.connect(std::process::id(), listener.local_addr()?.port())?;
    Ok((client, listener.accept().await?.0))
}
