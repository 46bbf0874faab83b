//! No runtime at all: blocking calls for files, a spinning thread for the pool, and a hand-written
//! epoll loop for sockets.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::{hint, thread};

use anyhow::{Result, ensure};
use rustix::buffer::spare_capacity;
use rustix::event::Timespec;
use rustix::event::epoll::{self, CreateFlags, Event, EventData, EventFlags};
use rustix::net::{RecvFlags, SendFlags, recv, send};

use crate::load::{self, REQUEST, Transport};
use crate::meter::{Meter, Sample};
use crate::trial::Trial;

#[path = "../workloads/files.rs"]
pub mod files;

mod rt {
    pub mod fs {
        use std::io::{Read, Result, Write};
        use std::path::Path;
        use std::pin::Pin;
        use std::task::{Context, Poll};

        use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

        pub async fn read(path: &Path) -> Result<Vec<u8>> {
            std::fs::read(path)
        }

        pub async fn remove_file(path: &Path) -> Result<()> {
            std::fs::remove_file(path)
        }

        pub struct File(std::fs::File);

        impl File {
            pub async fn open(path: &Path) -> Result<Self> {
                std::fs::File::open(path).map(Self)
            }

            pub async fn create(path: &Path) -> Result<Self> {
                std::fs::File::create(path).map(Self)
            }
        }

        impl AsyncRead for File {
            fn poll_read(
                mut self: Pin<&mut Self>,
                _: &mut Context<'_>,
                buf: &mut ReadBuf<'_>,
            ) -> Poll<Result<()>> {
                Poll::Ready(self.0.read(buf.initialize_unfilled()).map(|count| buf.advance(count)))
            }
        }

        impl AsyncWrite for File {
            fn poll_write(
                mut self: Pin<&mut Self>,
                _: &mut Context<'_>,
                buf: &[u8],
            ) -> Poll<Result<usize>> {
                Poll::Ready(self.0.write(buf))
            }

            fn poll_flush(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<()>> {
                Poll::Ready(self.0.flush())
            }

            fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<()>> {
                self.poll_flush(cx)
            }
        }
    }
}

pub fn run<F>(trial: Trial, workload: fn(Trial) -> F) -> Result<Sample>
where
    F: Future<Output = Result<Sample>>,
{
    futures_lite::future::block_on(workload(trial))
}

/// A number goes to a thread that never sleeps, and comes back: the least that a pool job can cost.
pub fn hand_off(trial: Trial) -> Result<Sample> {
    #[derive(Default)]
    #[repr(align(128))]
    struct Line(AtomicUsize);
    let (Line(there), Line(back), done) =
        &(Line::default(), Line::default(), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut last = 0;
            while !done.load(Acquire) {
                match there.load(Acquire) {
                    number if number == last => hint::spin_loop(),
                    number => {
                        back.store(number, Release);
                        last = number;
                    }
                }
            }
        });
        let (mut meter, mut number) = (Meter::start(), 0);
        while meter.runs_for(trial.length) {
            number += 1;
            there.store(number, Release);
            while back.load(Acquire) != number {
                hint::spin_loop();
            }
            meter.count(1);
        }
        let sample = meter.finish();
        done.store(true, Release);
        sample
    })
}

/// Sockets that send back whatever they get. Each gets only one small message at a time, so an edge
/// needs one read and the write never waits.
struct Mirrors {
    epoll: OwnedFd,
    events: Vec<Event>,
    sockets: Vec<OwnedFd>,
}

impl Mirrors {
    fn new() -> Result<Self> {
        let epoll = epoll::create(CreateFlags::CLOEXEC)?;
        Ok(Self { epoll, events: Vec::with_capacity(1024), sockets: Vec::new() })
    }

    fn add(&mut self, socket: socket2::Socket) -> Result<()> {
        socket.set_tcp_nodelay(true)?;
        socket.set_nonblocking(true)?;
        let key = EventData::new_u64(self.sockets.len() as u64);
        epoll::add(&self.epoll, &socket, key, EventFlags::IN | EventFlags::ET)?;
        self.sockets.push(socket.into());
        Ok(())
    }

    /// Serves one batch of events, and returns how many messages it sent back.
    #[inline(always)]
    fn reflect(&mut self, timeout: Option<&Timespec>) -> Result<usize> {
        let (mut buffer, mut messages) = ([0; REQUEST], 0);
        self.events.clear();
        epoll::wait(&self.epoll, spare_capacity(&mut self.events), timeout)?;
        for event in &self.events {
            let Some(socket) = self.sockets.get(event.data.u64() as usize) else { continue };
            if let Ok((REQUEST, _)) = recv(socket, &mut buffer, RecvFlags::empty()) {
                messages += usize::from(send(socket, &buffer, SendFlags::NOSIGNAL) == Ok(REQUEST));
            }
        }
        Ok(messages)
    }
}

pub fn echo(trial: Trial) -> Result<Sample> {
    serve(trial, None)
}

pub fn echo_without_sleeping(trial: Trial) -> Result<Sample> {
    serve(trial, Some(&Timespec::default()))
}

fn serve(trial: Trial, timeout: Option<&Timespec>) -> Result<Sample> {
    let (listener, mut mirrors): (TcpListener, _) = (load::start(trial)?, Mirrors::new()?);
    epoll::add(&mirrors.epoll, &listener, EventData::new_u64(u64::MAX), EventFlags::IN)?;
    loop {
        mirrors.reflect(timeout)?;
        while mirrors.sockets.len() < trial.size
            && let Ok((stream, _)) = listener.accept()
        {
            mirrors.add(stream.into())?;
        }
    }
}

pub fn pairs(trial: Trial) -> Result<Sample> {
    let (listener, mut mirrors) = (TcpListener::bind("127.0.0.1:0")?, Mirrors::new()?);
    for _ in 0..trial.size {
        let client = Transport::Tcp.connect(std::process::id(), listener.local_addr()?.port())?;
        ensure!(client.send(&[7; REQUEST])? == REQUEST, "a short write");
        mirrors.add(client)?;
        mirrors.add(listener.accept()?.0.into())?;
    }
    let (mut meter, mut messages) = (Meter::start(), 0);
    while meter.runs_for(trial.length) {
        messages = messages % 2 + mirrors.reflect(None)?;
        meter.count(messages / 2);
    }
    meter.finish()
}
