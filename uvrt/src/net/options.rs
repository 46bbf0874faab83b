//! Socket options. Each is written once, and each type lists those that it has.

use std::io;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};

/// `options!(Type: group, ...)`, for a type that exposes its descriptor.
macro_rules! options {
    ($type:ty: $($group:ident),+) => {
        impl $type {
            $($crate::net::options::option_group!($group);)+
        }
    };
}

/// A getter and a setter, as `name, set_name: Type = socket2's getter, its setter;`.
macro_rules! accessors {
    ($($(#[$doc:meta])+ $get:ident, $set:ident: $value:ty = $os_get:ident, $os_set:ident;)+) => {$(
        $(#[$doc])+
        pub fn $get(&self) -> std::io::Result<$value> {
            socket2::SockRef::from(self).$os_get()
        }

        #[doc = concat!("Sets [`Self::", stringify!($get), "`].")]
        pub fn $set(&self, value: $value) -> std::io::Result<()> {
            socket2::SockRef::from(self).$os_set(value)
        }
    )+};
}

macro_rules! option_group {
    (error) => {
        /// Takes the error that the next call would have reported, if there is one.
        pub fn take_error(&self) -> std::io::Result<Option<std::io::Error>> {
            socket2::SockRef::from(self).take_error()
        }
    };
    (buffers) => {
        $crate::net::options::option_group!(@size send_buffer_size, set_send_buffer_size, "sent");
        $crate::net::options::option_group!(@size recv_buffer_size, set_recv_buffer_size, "read");
    };
    (@size $get:ident, $set:ident, $verb:literal) => {
        #[doc = concat!("How many bytes the kernel holds that are still to be ", $verb, ".")]
        #[inline]
        pub fn $get(&self) -> std::io::Result<u32> {
            socket2::SockRef::from(self).$get().map(|size| size as u32)
        }

        #[doc = concat!("Sets [`Self::", stringify!($get), "`], within the system's limits.")]
        /// Linux doubles the size, to allow for its bookkeeping.
        pub fn $set(&self, size: u32) -> std::io::Result<()> {
            socket2::SockRef::from(self).$set(size.min(i32::MAX as u32) as usize)
        }
    };
    (hops) => {
        $crate::net::options::accessors! {
            /// How many routers an IPv4 packet may pass.
            ttl, set_ttl: u32 = ttl_v4, set_ttl_v4;
            /// How many routers an IPv6 packet may pass.
            unicast_hops_v6, set_unicast_hops_v6: u32 = unicast_hops_v6, set_unicast_hops_v6;
        }
    };
    (type_of_service) => {
        $crate::net::options::accessors! {
            /// The type-of-service field of IPv4 packets.
            tos_v4, set_tos_v4: u32 = tos_v4, set_tos_v4;
        }
    };
    (traffic_class) => {
        $crate::net::options::accessors! {
            /// The traffic-class field of IPv6 packets.
            tclass_v6, set_tclass_v6: u32 = tclass_v6, set_tclass_v6;
        }
    };
    (device) => {
        /// The name of the one interface that it uses, if it is bound to one.
        pub fn device(&self) -> std::io::Result<Option<Vec<u8>>> {
            socket2::SockRef::from(self).device()
        }

        /// Sets [`Self::device`].
        pub fn bind_device(&self, interface: Option<&[u8]>) -> std::io::Result<()> {
            socket2::SockRef::from(self).bind_device(interface)
        }
    };
    (tcp) => {
        $crate::net::options::accessors! {
            /// Whether small writes are sent at once, without Nagle's algorithm.
            nodelay, set_nodelay: bool = tcp_nodelay, set_tcp_nodelay;
            /// Whether a silent peer is probed. The system's timing starts after about two hours;
            /// see [`Self::set_keepalive_timing`].
            keepalive, set_keepalive: bool = keepalive, set_keepalive;
        }

        /// Turns keep-alive on. After `idle` of silence the peer is probed every `interval`, and
        /// the connection fails when that many `probes` go unanswered. Times count in whole
        /// seconds.
        ///
        /// # Errors
        ///
        /// `InvalidInput` for a time under a second, for no probes, or beyond the system's limits.
        pub fn set_keepalive_timing(
            &self,
            idle: std::time::Duration,
            interval: std::time::Duration,
            probes: u32,
        ) -> std::io::Result<()> {
            $crate::net::options::keep_alive(self.into(), idle, interval, probes)
        }

        /// How long closing waits for the peer to take what is unsent. With `None`, the default,
        /// the kernel goes on sending in the background.
        pub fn linger(&self) -> std::io::Result<Option<std::time::Duration>> {
            socket2::SockRef::from(self).linger()
        }

        /// Sets [`Self::linger`], rounded up to seconds. Any time but zero lets a drop of the
        /// stream block the whole loop for that long.
        pub fn set_linger(&self, dur: Option<std::time::Duration>) -> std::io::Result<()> {
            socket2::SockRef::from(self).set_linger(dur.map($crate::net::options::linger_time))
        }

        /// Makes closing discard what is unsent, and reset the connection.
        pub fn set_zero_linger(&self) -> std::io::Result<()> {
            self.set_linger(Some(std::time::Duration::ZERO))
        }
    };
}

pub(super) use {accessors, option_group, options};

pub(super) fn keep_alive(
    socket: SockRef<'_>,
    idle: Duration,
    interval: Duration,
    probes: u32,
) -> io::Result<()> {
    if idle.as_secs() == 0 || interval.as_secs() == 0 || probes == 0 {
        let complaint = "keep-alive needs times of a second or more, and at least one probe";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, complaint));
    }
    let timing = TcpKeepalive::new().with_time(idle).with_interval(interval).with_retries(probes);
    socket.set_tcp_keepalive(&timing)
}

/// The kernel takes a small count of seconds. One that was cut down to zero would discard data.
pub(super) fn linger_time(wanted: Duration) -> Duration {
    Duration::from_secs(wanted.as_nanos().div_ceil(1_000_000_000).min(u16::MAX.into()) as u64)
}
