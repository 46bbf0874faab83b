//! Connecting to a host that has several addresses, as RFC 8305 ("Happy Eyeballs") says.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use crate::net::TcpStream;
use crate::net::dns::no_addresses;
use crate::time::{Sleep, sleep};

/// How long an attempt has to itself.
const HEAD_START: Duration = Duration::from_millis(250);

type Attempt = Pin<Box<dyn Future<Output = io::Result<TcpStream>> + Send + Sync>>;

struct Race {
    untried: VecDeque<SocketAddr>,
    attempts: Vec<Attempt>,
    /// `None` when the next attempt is due.
    head_start: Option<Sleep>,
    failure: Option<io::Error>,
}

pub(super) async fn connect(addresses: impl Iterator<Item = SocketAddr>) -> io::Result<TcpStream> {
    let untried = alternate_families(addresses);
    let mut race = Race { untried, attempts: Vec::new(), head_start: None, failure: None };
    poll_fn(|cx| race.poll(cx)).await
}

/// Keeps the resolver's order within each family, and its choice of the first.
fn alternate_families(addresses: impl Iterator<Item = SocketAddr>) -> VecDeque<SocketAddr> {
    let mut first_is_v4 = None;
    let (mut this, mut other): (VecDeque<_>, VecDeque<_>) = addresses
        .partition(|address| *first_is_v4.get_or_insert(address.is_ipv4()) == address.is_ipv4());
    let mut alternating = VecDeque::new();
    while let Some(address) = this.pop_front().or_else(|| other.pop_front()) {
        alternating.push_back(address);
        std::mem::swap(&mut this, &mut other);
    }
    alternating
}

impl Race {
    #[inline]
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<TcpStream>> {
        loop {
            if let Some(winner) = self.poll_attempts(cx) {
                return Poll::Ready(Ok(winner));
            }
            if self.head_start.as_mut().is_some_and(|timer| Pin::new(timer).poll(cx).is_pending()) {
                return Poll::Pending;
            }
            self.head_start = None;
            let Some(address) = self.untried.pop_front() else { break };
            self.attempts.push(Box::pin(TcpStream::connect_to(address)));
            self.head_start = Some(sleep(HEAD_START));
        }
        if self.attempts.is_empty() {
            return Poll::Ready(Err(self.failure.take().unwrap_or_else(no_addresses)));
        }
        Poll::Pending
    }

    #[inline]
    fn poll_attempts(&mut self, cx: &mut Context<'_>) -> Option<TcpStream> {
        let mut index = 0;
        while let Some(attempt) = self.attempts.get_mut(index) {
            match attempt.as_mut().poll(cx) {
                Poll::Ready(Ok(stream)) => return Some(stream),
                Poll::Ready(Err(error)) => {
                    drop(self.attempts.remove(index));
                    self.head_start = None;
                    // An answer from the host says more than a family that has no route.
                    let refusal = |old: &io::Error| old.kind() == io::ErrorKind::ConnectionRefused;
                    self.failure = self.failure.take().filter(refusal).or(Some(error));
                }
                Poll::Pending => index += 1,
            }
        }
        None
    }
}
