//! Writes a few requests' worth of spans as a trace for Perfetto or `chrome://tracing`:
//! `timeline [FILE]`.

use std::io;
use std::time::{Duration, Instant};

use tracing_subscriber::prelude::*;
use uvrt::net::{TcpListener, TcpStream};
use uvrt::prelude::*;
use uvrt::{node, task};

fn compute(micros: u64) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(micros) {}
}

async fn server(listener: TcpListener) -> io::Result<()> {
    let (mut stream, _) = listener.accept().await?;
    let mut request = [0];
    while stream.read(&mut request).await? > 0 {
        compute(150);
        task::spawn_blocking(|| compute(400)).await?;
        node::set_immediate(|| compute(100));
        stream.write_all(&request).await?;
    }
    Ok(())
}

#[uvrt::main]
async fn exchange() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let mut stream = TcpStream::connect(listener.local_addr()?).await?;
    task::Builder::new().name("server \"A\"").spawn(server(listener))?;
    for _ in 0..3 {
        uvrt::time::sleep(Duration::from_micros(300)).await;
        compute(100);
        stream.write_all(b"?").await?;
        stream.read_exact(&mut [0]).await?;
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let path =
        std::path::PathBuf::from(std::env::args_os().nth(1).unwrap_or_else(|| "trace.json".into()));
    let builder = tracing_chrome::ChromeLayerBuilder::new().writer(std::fs::File::create(&path)?);
    let (layer, _written_when_dropped) =
        builder.include_args(true).include_locations(false).build();
    // Before the loop starts: each run asks once whether anybody listens.
    tracing_subscriber::registry().with(layer).init();
    exchange()?;
    println!("open {} at ui.perfetto.dev", path.display());
    Ok(())
}
