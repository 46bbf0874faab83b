//! Turning names into addresses, on the pool.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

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
                Query::Known(vec![SocketAddr::from(*self)])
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
    let addresses = match host.query() {
        Query::Known(addresses) => addresses,
        Query::Host(host, port) => {
            blocking::run(Class::Lookup, move || resolve(&host, (&*host, port))).await?
        }
        Query::HostAndPort(both) => {
            blocking::run(Class::Lookup, move || resolve(&both, &both)).await?
        }
    };
    Ok(addresses.into_iter())
}

fn resolve(name: &str, query: impl std::net::ToSocketAddrs) -> io::Result<Vec<SocketAddr>> {
    let named = |error: io::Error| {
        io::Error::new(error.kind(), format!("cannot resolve {name:?}: {error}"))
    };
    Ok(query.to_socket_addrs().map_err(named)?.collect())
}

pub(super) fn no_addresses() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "there is no address to try")
}
