//! A tour of uvrt: the loop's phases, Node's ordering, the thread pool and TCP.
//! Each line starts with the phase that printed it.
//!
//! ```text
//! cargo run --release --example tour
//! ```

use std::io;
use std::time::Duration;

use uvrt::handle::{Async, Check, Idle, Prepare, Stream, Timer};
use uvrt::net::{TcpListener, TcpStream};
use uvrt::prelude::*;
use uvrt::{Loop, Phase, RunMode, node, task};

fn main() -> io::Result<()> {
    println!("One iteration of the loop");
    phases()?;
    println!("\nNode's order");
    uvrt::block_on(node_order());
    println!("\nA job on the thread pool");
    uvrt::block_on(pool_job())?;
    println!("\nA TCP exchange");
    uvrt::block_on(tcp_exchange())
}

fn say(what: &str) {
    let phase = Phase::current().map_or("script".into(), |phase| format!("{phase:?}"));
    println!("  {:<8} {what}", phase.to_lowercase());
}

/// Sets up work for every phase, last phase first. The loop puts it in order.
fn phases() -> io::Result<()> {
    let event_loop = Loop::new()?;

    let timer = Timer::new(&event_loop);
    timer.start(Duration::ZERO, None, |_| say("a timer is due"));

    let unwanted = Idle::new(&event_loop);
    unwanted.close(|| say("a handle has closed"));

    let check = Check::new(&event_loop);
    check.start(|_| say("a check handle runs, just after polling"));

    let wakeup = Async::new(&event_loop, |_| say("an async handle was signalled"));
    wakeup.send();

    let prepare = Prepare::new(&event_loop);
    prepare.start(|_| say("a prepare handle runs, just before polling"));

    let idle = Idle::new(&event_loop);
    idle.start(|_| say("an idle handle runs"));

    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    let socket = std::net::TcpStream::connect(listener.local_addr()?)?;
    let stream = Stream::new(&event_loop, TcpStream::from_std(socket)?);
    stream.write("hello", |_, result| match result {
        Ok(()) => say("a queued write was sent"),
        Err(error) => say(&format!("a queued write failed: {error}")),
    })?;

    event_loop.run(RunMode::Once);
    Ok(())
}

/// Ticks come first, then microtasks and tasks, and both again after every callback.
async fn node_order() {
    node::set_immediate(|| {
        say("5. set_immediate");
        node::set_timeout(Duration::ZERO, || say("8. set_timeout, set by an immediate"));
        node::next_tick(|| say("6. its next_tick, before the next immediate"));
    });
    node::set_immediate(|| say("7. a second set_immediate"));
    node::queue_microtask(|| say("3. queue_microtask"));
    uvrt::spawn(async { say("4. a task, in the same queue as microtasks") });
    node::next_tick(|| say("2. next_tick"));
    say("1. the main future");
}

async fn pool_job() -> io::Result<()> {
    let is_prime = |n: &u32| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    let job = task::spawn_blocking(move || (2..100_000).filter(is_prime).count());
    say("another thread is counting primes");
    let count = job.await?;
    say(&format!("there are {count} below 100000"));
    Ok(())
}

async fn tcp_exchange() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let server = uvrt::spawn(async move {
        let (mut stream, _) = listener.accept().await?;
        let mut request = String::new();
        stream.read_to_string(&mut request).await?;
        say(&format!("the server got {request:?}"));
        stream.write_all(request.to_uppercase().as_bytes()).await
    });

    let mut client = TcpStream::connect(address).await?;
    client.write_all(b"hello").await?;
    client.close().await?;
    let mut reply = String::new();
    client.read_to_string(&mut reply).await?;
    say(&format!("the client got {reply:?}"));
    server.await?
}
