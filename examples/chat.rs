//! A chat server: each line that a client sends goes to all the others.
//!
//! ```text
//! cargo run --example chat -- 127.0.0.1:7001
//! nc 127.0.0.1 7001
//! ```
//!
//! A client's first line is its name. One that stops reading is sent away, so memory stays bounded.
//! Ctrl-C says goodbye to everyone, and stops. All tasks share one thread, so the room needs no lock.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;
use std::{env, io};

use async_channel::{Receiver, Sender};
use uvrt::io::{Batched, BufReader};
use uvrt::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use uvrt::net::{TcpListener, TcpStream};
use uvrt::prelude::*;
use uvrt::signal::ctrl_c;
use uvrt::time::{sleep, timeout};

const DEFAULT_ADDRESS: &str = "127.0.0.1:7001";
const LONGEST_LINE: usize = 4096;
/// How many lines may wait for one client.
const OUTBOX: usize = 64;
/// How long a client that does not read may hold up the others.
const PATIENCE: Duration = Duration::from_secs(2);

/// Bytes, not text: the server passes on whatever encoding the clients use.
type Line = Rc<[u8]>;

/// The members' outboxes, by name.
#[derive(Default)]
struct Room(RefCell<BTreeMap<Vec<u8>, Sender<Line>>>);

impl Room {
    /// Sends a line, made of `parts`, to everyone but `speaker`.
    async fn tell_others(&self, speaker: &[u8], parts: &[&[u8]]) {
        let line: Line = [&parts.concat()[..], b"\n"].concat().into();
        let others: Vec<_> = (self.0.borrow().iter())
            .filter(|(name, _)| *name != speaker)
            .map(|(_, outbox)| outbox.clone())
            .collect();
        for outbox in others {
            // This fails only for a member who has just left.
            let _ = outbox.send(line.clone()).await;
        }
    }
}

#[uvrt::main]
async fn main() -> ExitCode {
    let address = env::args_os().nth(1).unwrap_or(DEFAULT_ADDRESS.into());
    let address = address.to_string_lossy();
    let room = Rc::new(Room::default());
    if let Err(error) = ctrl_c().or(serve(&address, &room)).await {
        eprintln!("cannot listen on {address}: {error}\nusage: chat [HOST:PORT]");
        return ExitCode::FAILURE;
    }
    let farewell = async {
        room.tell_others(b"", &[b"* the server is stopping"]).await;
        let outboxes = room.0.take();
        outboxes.values().for_each(|outbox| _ = outbox.close());
        // A receiver is dropped once all that it held has been sent.
        while outboxes.values().any(|outbox| outbox.receiver_count() > 0) {
            sleep(Duration::from_millis(10)).await;
        }
    };
    if timeout(PATIENCE, farewell).await.is_err() {
        eprintln!("some clients missed the goodbye");
    }
    ExitCode::SUCCESS
}

async fn serve(address: &str, room: &Rc<Room>) -> io::Result<()> {
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                let room = room.clone();
                uvrt::spawn(async move {
                    if let Err(error) = host(stream, &room).await {
                        eprintln!("lost {peer}: {error}");
                    }
                });
            }
            Err(error) => eprintln!("cannot accept: {error}"),
        }
    }
}

/// Looks after one client, from its arrival to its departure.
async fn host(stream: TcpStream, room: &Room) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (reader, mut writer) = stream.into_split();
    let mut reader = BufReader::new(reader);
    writer.write_all(b"* what is your name?\n").await?;
    let name = loop {
        let Some(name) = next_line(&mut reader).await? else { return Ok(()) };
        if !name.is_empty() && !room.0.borrow().contains_key(&name) {
            break name;
        }
        writer.write_all(b"* choose another name\n").await?;
    };
    let (outbox, lines) = async_channel::bounded(OUTBOX);
    outbox.try_send(b"* welcome\n"[..].into()).expect("a new outbox has room");
    room.0.borrow_mut().insert(name.clone(), outbox);

    let listen = async {
        room.tell_others(&name, &[b"* ", &name, b" joined"]).await;
        while let Some(line) = next_line(&mut reader).await? {
            room.tell_others(&name, &[&name, b": ", &line]).await;
        }
        Ok(())
    };
    let result = deliver(lines, writer).or(listen).await;
    if room.0.borrow_mut().remove(&name).is_some() {
        room.tell_others(&name, &[b"* ", &name, b" left"]).await;
    }
    result
}

/// Writes `lines` until the outbox closes. Those of one turn of the loop share a system call.
async fn deliver(lines: Receiver<Line>, writer: OwnedWriteHalf) -> io::Result<()> {
    let mut writer = Batched::new(writer);
    while let Ok(line) = lines.recv().await {
        timeout(PATIENCE, writer.write_all(&line)).await??;
    }
    writer.close().await
}

/// The next line without its ending, or `None` once the client has hung up.
async fn next_line(reader: &mut BufReader<OwnedReadHalf>) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    if reader.take(LONGEST_LINE as u64 + 2).read_until(b'\n', &mut line).await? == 0 {
        return Ok(None);
    }
    line.pop_if(|last| *last == b'\n');
    line.pop_if(|last| *last == b'\r');
    if line.len() > LONGEST_LINE {
        return Err(io::Error::other(format!("a line is longer than {LONGEST_LINE} bytes")));
    }
    Ok(Some(line))
}
