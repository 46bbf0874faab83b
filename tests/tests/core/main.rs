//! The loop, its handles, tasks, timers, queued writes and teardown.

mod budget;
#[cfg(unix)]
mod fork;
mod join_set;
mod main_end;
mod misuse;
mod node_order;
mod panics;
mod phases;
mod refs;
mod running;
mod send;
mod task_locals;
mod tasks;
mod teardown;
mod threads;
mod time;
mod timer_handles;
mod wire;
mod writes_batched;
mod writes_stream;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use uvrt::handle::Prepare;
use uvrt::net::TcpStream;
use uvrt::{Builder, Loop, Phase};
use uvrt_tests::support::{Order, tcp_pair, watchdog};

const HOUR: Duration = Duration::from_secs(3600);

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn with_loop(body: impl FnOnce(&Loop, &Order) + Send + 'static) {
    watchdog(|| body(&Loop::new().unwrap(), &Order::new()));
}

fn with_paused_loop(body: impl FnOnce(&Loop, &Order) + Send + 'static) {
    watchdog(|| body(&Builder::new().start_paused(true).build().unwrap(), &Order::new()));
}

fn run(body: impl AsyncFnOnce(&Order) + Send + 'static) {
    with_loop(|event_loop, order| event_loop.block_on(body(order)));
}

fn run_paused(body: impl AsyncFnOnce(&Order) + Send + 'static) {
    with_paused_loop(|event_loop, order| event_loop.block_on(body(order)));
}

/// A handle's callback that notes `event`.
fn noting<H>(order: &Order, event: &'static str) -> impl Fn(&H) + use<H> {
    let note = order.note(event);
    move |_| note()
}

/// A callback that notes the phase in which it is called.
fn noting_phase(order: &Order) -> impl Fn() + Clone + use<> {
    let order = order.clone();
    move || order.push(Phase::current().map_or("none", Phase::name))
}

/// A uvrt socket, and its blocking peer.
fn socket_pair() -> (TcpStream, std::net::TcpStream) {
    let (near, far) = tcp_pair();
    (TcpStream::from_std(near).unwrap(), far)
}

/// Counts a loop's iterations without keeping it alive.
struct Iterations {
    count: Rc<Cell<usize>>,
    _handle: Prepare,
}

impl Iterations {
    fn of(event_loop: &Loop) -> Self {
        let (count, handle) = (Rc::new(Cell::new(0)), Prepare::new(event_loop));
        let counter = count.clone();
        handle.start(move |_| counter.set(counter.get() + 1));
        handle.set_ref(false);
        Self { count, _handle: handle }
    }

    fn get(&self) -> usize {
        self.count.get()
    }
}

/// Runs its closure when dropped.
struct OnDrop<F: FnOnce()>(Option<F>);

fn on_drop<F: FnOnce()>(action: F) -> OnDrop<F> {
    OnDrop(Some(action))
}

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0.take().unwrap()();
    }
}

/// Keeps `value` until the future is dropped.
async fn hold<T>(_value: T) {
    std::future::pending().await
}
