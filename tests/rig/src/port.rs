//! Loopback ports that stay ours while no server is listening on them.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;

use anyhow::{Context, Result};

/// Below the ephemeral range, so the kernel never hands one to a client or to a bind on port 0.
const CANDIDATES: Range<u16> = 15_000..30_000;

/// A free TCP port on loopback, kept from other rigs until dropped.
#[derive(Debug)]
pub struct Port {
    address: SocketAddr,
    /// The UDP port of the same number is a machine-wide lock that needs no clean-up.
    _lock: UdpSocket,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        (0..1000).find_map(|_| Self::try_reserve(fastrand::u16(CANDIDATES))).context("no free port on loopback")
    }

    fn try_reserve(number: u16) -> Option<Self> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
        let lock = UdpSocket::bind(address).ok()?;
        TcpListener::bind(address).ok()?;
        Some(Self { address, _lock: lock })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}
