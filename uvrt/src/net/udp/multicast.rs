//! Multicast groups, and the options for sending to them.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};

use crate::net::UdpSocket;
use crate::net::options::accessors;

impl UdpSocket {
    /// Receives what is sent to the group `multiaddr`, on the interface that has the address
    /// `interface`. With `0.0.0.0` the system chooses one.
    pub fn join_multicast_v4(&self, multiaddr: Ipv4Addr, interface: Ipv4Addr) -> io::Result<()> {
        self.io.get_ref().join_multicast_v4(&multiaddr, &interface)
    }

    /// Undoes [`Self::join_multicast_v4`].
    pub fn leave_multicast_v4(&self, multiaddr: Ipv4Addr, interface: Ipv4Addr) -> io::Result<()> {
        self.io.get_ref().leave_multicast_v4(&multiaddr, &interface)
    }

    /// [`Self::join_multicast_v4`] for only what `source` sends.
    pub fn join_source_multicast_v4(
        &self,
        source: Ipv4Addr,
        multiaddr: Ipv4Addr,
        interface: Ipv4Addr,
    ) -> io::Result<()> {
        self.io.get_ref().join_ssm_v4(&source, &multiaddr, &interface)
    }

    /// Undoes [`Self::join_source_multicast_v4`].
    pub fn leave_source_multicast_v4(
        &self,
        source: Ipv4Addr,
        multiaddr: Ipv4Addr,
        interface: Ipv4Addr,
    ) -> io::Result<()> {
        self.io.get_ref().leave_ssm_v4(&source, &multiaddr, &interface)
    }

    /// Receives what is sent to the group `multiaddr`, on the interface that has the index
    /// `interface`. With 0 the system chooses one.
    pub fn join_multicast_v6(&self, multiaddr: &Ipv6Addr, interface: u32) -> io::Result<()> {
        self.io.get_ref().join_multicast_v6(multiaddr, interface)
    }

    /// Undoes [`Self::join_multicast_v6`].
    pub fn leave_multicast_v6(&self, multiaddr: &Ipv6Addr, interface: u32) -> io::Result<()> {
        self.io.get_ref().leave_multicast_v6(multiaddr, interface)
    }

    /// The address of the interface through which it sends to IPv4 groups.
    pub fn multicast_if_v4(&self) -> io::Result<Ipv4Addr> {
        self.io.get_ref().multicast_if_v4()
    }

    /// Sets [`Self::multicast_if_v4`].
    pub fn set_multicast_if_v4(&self, interface: Ipv4Addr) -> io::Result<()> {
        self.io.get_ref().set_multicast_if_v4(&interface)
    }

    accessors! {
        /// The index of the interface through which it sends to IPv6 groups.
        multicast_if_v6, set_multicast_if_v6: u32 = multicast_if_v6, set_multicast_if_v6;
        /// Whether what it sends to an IPv4 group also reaches members on this machine.
        multicast_loop_v4, set_multicast_loop_v4: bool = multicast_loop_v4, set_multicast_loop_v4;
        /// Whether what it sends to an IPv6 group also reaches members on this machine.
        multicast_loop_v6, set_multicast_loop_v6: bool = multicast_loop_v6, set_multicast_loop_v6;
        /// How far a packet to an IPv4 group travels. The default, 1, is the local network.
        multicast_ttl_v4, set_multicast_ttl_v4: u32 = multicast_ttl_v4, set_multicast_ttl_v4;
        /// How far a packet to an IPv6 group travels. The default, 1, is the local network.
        multicast_hops_v6, set_multicast_hops_v6: u32 = multicast_hops_v6, set_multicast_hops_v6;
    }
}
