//! Turning names into addresses and back, on the pool.

mod idna;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

use crate::sys;
use crate::task::blocking::{self, Class};
use sealed::{Query, Sealed};

/// An address, a list of them, or a host and a port, in the forms that std takes.
///
/// Names are resolved on the thread pool; an address never goes there.
pub trait ToSocketAddrs: Sealed {}

impl<T: Sealed + ?Sized> ToSocketAddrs for T {}

mod sealed {
    #[derive(Debug)]
    pub enum Query {
        /// Apart from a list, so that it allocates nothing.
        One(std::net::SocketAddr),
        Known(Vec<std::net::SocketAddr>),
        Host(String, u16),
        HostAndPort(String),
    }

    pub trait Sealed {
        fn query(&self) -> Query;
    }
}

macro_rules! known_addresses {
    ($($type:ty),*) => {$(
        impl Sealed for $type {
            fn query(&self) -> Query {
                Query::One(SocketAddr::from(*self))
            }
        }
    )*};
}

known_addresses!(
    SocketAddr,
    SocketAddrV4,
    SocketAddrV6,
    (IpAddr, u16),
    (Ipv4Addr, u16),
    (Ipv6Addr, u16)
);

impl Sealed for [SocketAddr] {
    fn query(&self) -> Query {
        Query::Known(self.to_vec())
    }
}

impl Sealed for str {
    fn query(&self) -> Query {
        self.parse::<SocketAddr>()
            .map_or_else(|_| Query::HostAndPort(self.to_owned()), |address| address.query())
    }
}

impl Sealed for String {
    fn query(&self) -> Query {
        self.as_str().query()
    }
}

impl Sealed for (&str, u16) {
    fn query(&self) -> Query {
        let &(host, port) = self;
        host.parse::<IpAddr>()
            .map_or_else(|_| Query::Host(host.to_owned(), port), |ip| (ip, port).query())
    }
}

impl Sealed for (String, u16) {
    fn query(&self) -> Query {
        (self.0.as_str(), self.1).query()
    }
}

impl<T: Sealed + ?Sized> Sealed for &T {
    fn query(&self) -> Query {
        T::query(self)
    }
}

/// Resolves `host` with the system's resolver. An error names the host.
///
/// Labels beyond ASCII are lowered and then encoded, so `Mañana.example` is looked up as
/// `xn--maana-pta.example`. They are not normalised: an accent must be composed with its letter.
/// Lookups take at most half of the pool's threads, and have neither a cache nor a time limit.
///
/// # Cancel safety
///
/// Dropping the future cancels a lookup that has not started. Teardown waits for none.
///
/// ```
/// # uvrt::block_on(async {
/// let mut addresses = uvrt::net::lookup_host("localhost:80").await?;
/// assert!(addresses.all(|address| address.ip().is_loopback()));
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
pub async fn lookup_host<T: ToSocketAddrs>(
    host: T,
) -> io::Result<impl Iterator<Item = SocketAddr>> {
    let (one, many) = match host.query() {
        Query::One(address) => (Some(address), Vec::new()),
        Query::Known(addresses) => (None, addresses),
        Query::Host(host, port) => (None, resolve(host, port).await?),
        Query::HostAndPort(both) => {
            let (host, port) = split_port(&both).map_err(|error| naming(&both, error))?;
            (None, resolve(host.to_owned(), port).await?)
        }
    };
    Ok(one.into_iter().chain(many))
}

#[inline]
fn split_port(both: &str) -> io::Result<(&str, u16)> {
    let invalid = |why| io::Error::new(io::ErrorKind::InvalidInput, why);
    let (host, port) = both.rsplit_once(':').ok_or_else(|| invalid("it has no `:port`"))?;
    let port = port.parse().map_err(|_| invalid("the port is not a number from 0 to 65535"))?;
    // An IPv6 address whose zone is a name is left to the resolver.
    Ok((host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host), port))
}

async fn resolve(host: String, port: u16) -> io::Result<Vec<SocketAddr>> {
    let name = idna::to_ascii(&host).map_err(|error| naming(&host, error))?;
    let lookup = move || std::net::ToSocketAddrs::to_socket_addrs(&(name, port));
    let addresses = ask_resolver(lookup).await;
    addresses.map(Iterator::collect).map_err(|error| naming(&host, error))
}

/// The names of the host and of the TCP service at `addr`, from the system's resolver. A port that
/// has no name comes back as its number.
///
/// Whoever controls an address chooses its name, so trust that only if [`lookup_host`] agrees.
///
/// # Errors
///
/// If the host has no name. An error names the address.
///
/// # Cancel safety
///
/// Dropping the future cancels a lookup that has not started. Teardown waits for none.
///
/// ```
/// # uvrt::block_on(async {
/// let (host, service) = uvrt::net::lookup_addr("127.0.0.1:22".parse().unwrap()).await?;
/// println!("{service} on {host}"); // ssh on localhost
/// # std::io::Result::Ok(()) }).unwrap();
/// ```
pub async fn lookup_addr(addr: SocketAddr) -> io::Result<(String, String)> {
    let names = ask_resolver(move || sys::socket::name_of(&addr.into())).await;
    names.map_err(|error| naming(&addr.ip().to_string(), error))
}

/// A resolver that can open no file or socket answers that the name is unknown. A caller would
/// believe that, so a failure is put down to the lack of descriptors if there is one.
async fn ask_resolver<T: Send + 'static>(
    lookup: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let explain = |error| sys::socket::exhaustion().unwrap_or(error);
    blocking::run(Class::Lookup, move || lookup().map_err(explain)).await
}

fn naming(host: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot resolve {host:?}: {error}"))
}

/// The first success of `attempt` on an address of `addr`, or else its last failure.
pub(super) async fn try_each<T>(
    addr: impl ToSocketAddrs,
    mut attempt: impl FnMut(SocketAddr) -> io::Result<T>,
) -> io::Result<T> {
    let mut failure = None;
    for address in lookup_host(addr).await? {
        match attempt(address) {
            Err(error) => failure = Some(error),
            success => return success,
        }
    }
    Err(failure.unwrap_or_else(no_addresses))
}

pub(super) fn no_addresses() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "there is no address to try")
}
