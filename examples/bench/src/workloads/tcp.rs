//! TCP, on uvrt and tokio. A server lets a connection end in any way: the load checks the replies.

use std::io;
use std::net::SocketAddr;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::rt;
use super::rt::net::tcp::OwnedWriteHalf;
use super::rt::net::{TcpListener, TcpStream};
use crate::load::{self, REQUEST, Transport};
use crate::meter::Sample;
use crate::trial::Trial;

pub async fn echo(trial: Trial) -> Result<Sample> {
    serve_echo(trial, load::start(trial)?).await
}

pub async fn echo_beside_busy_task(trial: Trial) -> Result<Sample> {
    rt::spawn(async {
        loop {
            futures_lite::future::yield_now().await;
        }
    });
    echo(trial).await
}

pub async fn serve_echo(trial: Trial, listener: std::net::TcpListener) -> Result<Sample> {
    serve(TcpListener::from_std(listener)?, |stream| echo_stream(stream, load::buffer_size(trial)))
        .await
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

/// Relays each connection to an echo server on the same runtime.
pub async fn proxy(trial: Trial) -> Result<Sample> {
    let backend = std::net::TcpListener::from(Transport::Tcp.bind()?);
    let address = backend.local_addr()?;
    rt::spawn(serve_echo(trial, backend));
    serve(TcpListener::from_std(load::start(trial)?)?, |mut stream| async move {
        rt::io::copy_bidirectional(&mut stream, &mut connect(address).await?).await
    })
    .await
}

pub async fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true).map(|()| stream)
}

/// Sends `message`, and returns a reply of the same length.
pub async fn exchange(stream: &mut TcpStream, mut message: Vec<u8>) -> io::Result<Vec<u8>> {
    stream.write_all(&message).await?;
    message.iter_mut().for_each(|byte| *byte = !*byte);
    stream.read_exact(&mut message).await.map(|_| message)
}

/// A connection whose far end is not known to the runtime.
pub async fn silent_connection(listener: &TcpListener) -> Result<(socket2::Socket, TcpStream)> {
    let client = Transport::Tcp.connect(std::process::id(), listener.local_addr()?.port())?;
    Ok((client, listener.accept().await?.0))
}
