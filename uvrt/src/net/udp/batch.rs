//! Many datagrams in one system call.

use std::net::SocketAddr;
use std::{fmt, io};

use socket2::Socket;

use crate::event_loop::readiness::Side;
use crate::net::UdpSocket;
use crate::sys::socket::{self, Arrival, MAX_BATCH};

/// Room for the datagrams of [`UdpSocket::recv_batch`]. Make it once, and use it again and again.
///
/// ```
/// use uvrt::net::{UdpSocket, udp::Batch};
///
/// # uvrt::block_on(async {
/// let socket = UdpSocket::bind("127.0.0.1:0").await?;
/// let itself = Some(socket.local_addr()?);
/// socket.send_batch(&[("one", itself), ("two", itself)]).await?;
///
/// let mut batch = Batch::new(16, 1500);
/// socket.recv_batch(&mut batch).await?;
/// assert_eq!(batch.iter().next().unwrap().bytes, b"one");
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
pub struct Batch {
    room: Box<[u8]>,
    size: usize,
    arrivals: Vec<Arrival>,
}

/// One datagram in a [`Batch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Datagram<'a> {
    /// What it holds, which may be nothing.
    pub bytes: &'a [u8],
    /// Who sent it.
    pub sender: SocketAddr,
    /// Whether it was too long for the batch, and lost its end.
    pub truncated: bool,
}

impl Batch {
    /// Room for `count` datagrams of up to `size` bytes each. More than 32 count as 32.
    ///
    /// # Panics
    ///
    /// If either is zero.
    #[track_caller]
    #[inline]
    pub fn new(count: usize, size: usize) -> Self {
        assert!(count > 0 && size > 0, "a batch needs room for a datagram of at least one byte");
        let (count, size) = (count.min(MAX_BATCH), size.min(u16::MAX.into()));
        Self { room: vec![0; count * size].into(), size, arrivals: Vec::with_capacity(count) }
    }

    /// The datagrams of the latest call, in order of arrival.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Datagram<'_>> {
        self.room.chunks(self.size).zip(&self.arrivals).map(|(slot, arrival)| Datagram {
            bytes: &slot[..arrival.length],
            sender: arrival.sender,
            truncated: arrival.truncated,
        })
    }

    #[inline]
    fn fill(&mut self, io: &Socket) -> io::Result<usize> {
        self.arrivals.clear();
        socket::recv_batch(io, self.room.chunks_mut(self.size), &mut self.arrivals)?;
        Ok(self.arrivals.len())
    }
}

impl fmt::Debug for Batch {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl UdpSocket {
    /// Waits for a datagram, replaces what `batch` holds with as many as have arrived and fit, and
    /// returns their number. On Linux that is one system call.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future loses no datagram.
    pub async fn recv_batch(&self, batch: &mut Batch) -> io::Result<usize> {
        let wanted = batch.room.len() / batch.size;
        batch.arrivals.clear();
        std::future::poll_fn(|cx| self.io.poll_read(cx, wanted, |io| batch.fill(io))).await
    }

    /// [`Self::recv_batch`], failing with `WouldBlock` instead of waiting.
    #[inline]
    pub fn try_recv_batch(&self, batch: &mut Batch) -> io::Result<usize> {
        self.io.try_io(Side::Read, |io| batch.fill(io))
    }

    /// Sends the first of `datagrams`, and up to 31 more, and returns how many went. On Linux that
    /// is one system call. Each goes to its address, or with `None` to the connected peer.
    ///
    /// # Errors
    ///
    /// An error is that of the first datagram. One that fails further on only ends the batch, and
    /// is the first of your next call.
    ///
    /// # Cancel safety
    ///
    /// If the future is dropped, nothing was sent.
    pub async fn send_batch<B: AsRef<[u8]>>(
        &self,
        datagrams: &[(B, Option<SocketAddr>)],
    ) -> io::Result<usize> {
        self.io.when(Side::Write, |io| socket::send_batch(io, datagrams)).await
    }

    /// [`Self::send_batch`], failing with `WouldBlock` instead of waiting.
    pub fn try_send_batch<B: AsRef<[u8]>>(
        &self,
        datagrams: &[(B, Option<SocketAddr>)],
    ) -> io::Result<usize> {
        self.io.try_io(Side::Write, |io| socket::send_batch(io, datagrams))
    }
}
