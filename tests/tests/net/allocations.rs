//! Steady traffic allocates nothing.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use futures_lite::future::try_zip;
use uvrt::net::udp::Batch;
use uvrt::prelude::*;

use crate::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// How many allocations a hundred rounds make, after as many to warm up.
async fn allocations_of(mut round: impl AsyncFnMut() -> io::Result<()>) -> io::Result<usize> {
    for index in 0..200 {
        if index == 100 {
            ALLOCATIONS.set(0);
        }
        round().await?;
    }
    Ok(ALLOCATIONS.get())
}

#[test]
fn reads_writes_and_datagrams_allocate_nothing() {
    run(async || {
        let ((mut client, mut server), (sender, receiver)) = (tcp_pair()?, udp_pair().await?);
        let (target, mut batch, mut buf) = (receiver.local_addr()?, Batch::new(4, 9), [0; 9]);
        let round = async || {
            try_zip(server.read(&mut buf), client.write(b"x")).await?;
            try_zip(receiver.recv_from(&mut buf), sender.send_to(b"x", target)).await?;
            try_zip(receiver.recv_batch(&mut batch), sender.send_batch(&[("x", None)])).await?;
            Ok(())
        };
        assert_eq!(allocations_of(round).await?, 0);
        Ok(())
    });
}

#[test]
fn a_connection_costs_one_allocation_at_each_end() {
    run(async || {
        let listener = TcpListener::bind(ANY_PORT).await?;
        let address = listener.local_addr()?;
        let round =
            async || try_zip(listener.accept(), TcpStream::connect(address)).await.map(drop);
        // A connect that has to wait also registers, which on loopback is rare.
        assert!((200..300).contains(&allocations_of(round).await?));
        Ok(())
    });
}
