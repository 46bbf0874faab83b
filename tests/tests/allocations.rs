//! What the loop allocates once its queues have grown.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{Read, Write};

use futures_lite::future::{self, poll_once};
use uvrt::handle::{Async, Check, Idle, Prepare, Timer};
use uvrt::io::Batched;
use uvrt::net::TcpStream;
use uvrt::prelude::*;
use uvrt::time::{Duration, sleep, timeout};
use uvrt::{Builder, Loop, task};
use uvrt_tests::support::tcp_pair;

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: every call is passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const STEPS: usize = 200;

/// How often this thread allocates in [`STEPS`] steps, after as many to warm up.
async fn allocations(mut step: impl AsyncFnMut()) -> usize {
    let mut before = 0;
    for _ in 0..2 {
        before = ALLOCATIONS.get();
        for _ in 0..STEPS {
            step().await;
        }
    }
    ALLOCATIONS.get() - before
}

#[uvrt::test]
async fn an_iteration_allocates_nothing() {
    let here = &Loop::current();
    let hooks = (Idle::new(here), Prepare::new(here), Check::new(here));
    hooks.0.start(|_| {});
    hooks.1.start(|_| {});
    hooks.2.start(|_| {});
    let (timer, wakeup) = (Timer::new(here), Async::new(here, Async::send));
    timer.start(Duration::ZERO, Some(Duration::ZERO), |_| {});
    wakeup.send();
    assert_eq!(allocations(task::yield_now).await, 0);
}

#[uvrt::test]
async fn a_wake_allocates_nothing() {
    assert_eq!(allocations(future::yield_now).await, 0);
}

#[test]
fn a_timer_allocates_nothing() {
    for (paused, delay) in [(false, Duration::from_micros(50)), (true, Duration::from_secs(60))] {
        let step = async || {
            poll_once(sleep(delay * 100)).await;
            timeout(delay * 1000, sleep(delay)).await.unwrap();
        };
        assert_eq!(Builder::new().start_paused(paused).block_on(allocations(step)), 0);
    }
}

#[uvrt::test]
async fn a_socket_read_and_a_batched_reply_allocate_nothing() {
    let (socket, mut peer) = tcp_pair();
    let mut socket = Batched::new(TcpStream::from_std(socket).unwrap());
    let step = async || {
        let mut buffer = [0; 8];
        assert!(poll_once(socket.read(&mut buffer)).await.is_none());
        peer.write_all(b"x").unwrap();
        assert_eq!(socket.read(&mut buffer).await.unwrap(), 1);
        socket.write_all(b"y").await.unwrap();
        task::yield_now().await;
        peer.read_exact(&mut [0]).unwrap();
    };
    assert_eq!(allocations(step).await, 0);
}

#[uvrt::test]
async fn a_spawn_allocates_once() {
    assert_eq!(allocations(async || uvrt::spawn(task::yield_now()).await.unwrap()).await, STEPS);
    assert_eq!(allocations(async || uvrt::spawn(async {}).await.unwrap()).await, STEPS);
}

#[uvrt::test]
async fn a_pool_job_allocates_once() {
    let job = async || task::spawn_blocking(|| ()).await.unwrap();
    // The pool is the process's, and may start its other threads at any time.
    let mut fewest = usize::MAX;
    for _ in 0..5 {
        fewest = fewest.min(allocations(job).await);
    }
    assert_eq!(fewest, STEPS);
}
