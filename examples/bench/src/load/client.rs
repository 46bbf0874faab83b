//! An echo client on bare epoll, so that it does less for a request than any runtime can.

use std::io::{Read, Write};
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::buffer::spare_capacity;
use rustix::event::Timespec;
use rustix::event::epoll::{self, CreateFlags, Event, EventData, EventFlags};
use socket2::Socket;

use super::{Load, Server};
use crate::meter::Meter;

const PATIENCE: Duration = Duration::from_secs(10);

pub struct Client {
    epoll: OwnedFd,
    events: Vec<Event>,
    timeout: Timespec,
    connections: Vec<Connection>,
    /// Each request is a slice of this that starts at its own place, so a stale reply shows.
    noise: Vec<u8>,
    buffer: Vec<u8>,
    load: Load,
    last_reply: Instant,
    last_poll: Instant,
    /// Time from each poll that found nothing to the next poll.
    pub waited: Duration,
}

struct Connection {
    socket: Socket,
    /// The part of `noise` that was sent and has not been read back.
    awaited: Range<usize>,
    due: Instant,
}

impl Client {
    /// Opens `count` connections, and has a request answered on each.
    pub fn connect(server: &Server, load: Load, count: usize) -> Result<Self> {
        let bytes = load.write_bytes() + 1024;
        let mut client = Self {
            epoll: epoll::create(CreateFlags::CLOEXEC)?,
            events: Vec::with_capacity(64),
            timeout: Timespec { tv_sec: i64::from(!server.busy_poll), tv_nsec: 0 },
            connections: Vec::new(),
            noise: (0..bytes).map(|_| fastrand::u8(..)).collect(),
            buffer: vec![0; bytes],
            load,
            last_poll: Instant::now(),
            last_reply: Instant::now(),
            waited: Duration::ZERO,
        };
        let (mut answered, mut meter) = (0, Meter::start());
        for index in 0..count {
            let socket = server.connect(load)?;
            socket.set_read_timeout(Some(PATIENCE))?;
            let key = EventData::new_u64(index as u64);
            epoll::add(&client.epoll, &socket, key, EventFlags::IN | EventFlags::ET)?;
            client.connections.push(Connection { socket, awaited: 0..0, due: Instant::now() });
            client.send(index, Instant::now())?;
            // Running far ahead of the server would overflow its backlog.
            let allowed_behind = if index + 1 == count { 0 } else { 100 };
            while index + 1 - answered > allowed_behind {
                client.poll(&mut meter, |_, _, _| {
                    answered += 1;
                    Ok(())
                })?;
            }
        }
        Ok(client)
    }

    /// Sends a request whose latency counts from `due`.
    pub fn send(&mut self, index: usize, due: Instant) -> Result<()> {
        let connection = &mut self.connections[index];
        if connection.awaited.is_empty() {
            let start = fastrand::usize(..256);
            connection.awaited = start..start;
        }
        let request = &self.noise[connection.awaited.end..][..self.load.write_bytes()];
        connection.awaited.end += request.len();
        connection.due = due;
        Ok(connection.socket.write_all(request)?)
    }

    /// Counts each reply that has arrived, and passes its connection to `answered`.
    pub fn poll(
        &mut self,
        meter: &mut Meter,
        mut answered: impl FnMut(&mut Self, usize, Instant) -> Result<()>,
    ) -> Result<()> {
        let began = Instant::now();
        if self.events.is_empty() {
            self.waited += began - self.last_poll;
        }
        self.last_poll = began;
        self.events.clear();
        if epoll::wait(&self.epoll, spare_capacity(&mut self.events), Some(&self.timeout))? == 0 {
            ensure!(began - self.last_reply < PATIENCE, "the server stopped answering");
        }
        for event in 0..self.events.len() {
            let index = self.events[event].data.u64() as usize;
            let room = self.noise.len() - self.connections[index].awaited.end;
            let put_off = self.load.reads_lazily && room >= self.load.write_bytes();
            if put_off || self.read(index)? == 0 {
                self.last_reply = Instant::now();
                meter.count(self.load.depth);
                meter.record(self.last_reply - self.connections[index].due);
                answered(self, index, self.last_reply)?;
            }
        }
        Ok(())
    }

    /// Waits for every byte that has not been read yet, and checks it.
    pub fn check_unread(&mut self) -> Result<()> {
        for index in 0..self.connections.len() {
            while !self.connections[index].awaited.is_empty() {
                self.read(index)?;
            }
        }
        Ok(())
    }

    /// Reads once and checks what came. Returns how many bytes are still awaited.
    fn read(&mut self, index: usize) -> Result<usize> {
        let Connection { socket, awaited, .. } = &mut self.connections[index];
        let count = socket.read(&mut self.buffer)?;
        ensure!(count > 0, "the server closed a connection");
        ensure!(self.noise[awaited.clone()].starts_with(&self.buffer[..count]), "wrong reply");
        awaited.start += count;
        Ok(awaited.len())
    }
}
