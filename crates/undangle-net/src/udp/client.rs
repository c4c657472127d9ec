//! A client's socket.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use undangle::{Error, Result, Scope, World};

use super::endpoint::Endpoint;
use super::key::{ANONYMOUS, Ticket, ensure_reachable};
use super::tls::Purpose;
use super::{Fingerprint, Statistics, Timer, failed};
use crate::errors::connection_failed;
use crate::{Client, ClientDisconnected, Protocol};

/// Gives an address to bind to for reaching another. It is on loopback if that is.
pub(super) fn local_address_for(remote: SocketAddr) -> SocketAddr {
    let ip = match remote.ip() {
        IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        ip if ip.is_loopback() => ip,
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    SocketAddr::new(ip, 0)
}

/// One connection of a [`Client`] to a [`UdpServer`](crate::UdpServer). Dropping it disconnects.
///
/// To rejoin, [`reset`](Client::reset) the client and make another.
///
/// ```
/// # use undangle_net::{Client, Protocol, UdpClient, UdpServer};
/// # let (protocol, mut view) = (Protocol::new("game"), undangle::World::new());
/// # let listener = UdpServer::bind("127.0.0.1:0".parse()?, &protocol)?;
/// let mut client = Client::new(&mut view, &protocol)?;
/// let mut socket = UdpClient::connect(listener.address(), &protocol)?;
/// socket.update(&mut client, &mut view)?;
/// println!("{:?} there and back", socket.statistics().round_trip);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct UdpClient {
    /// It has one connection, from the first update on.
    endpoint: Endpoint,
    ticket: Ticket,
    timer: Timer,
    statistics: Statistics,
    /// Whether the server has let it in.
    is_connected: bool,
    /// Why the connection is over.
    end: Option<Error>,
}

impl UdpClient {
    /// Begins to connect to whichever server answers at an address.
    pub fn connect(server: SocketAddr, _: &Protocol) -> Result<Self> {
        Self::new(Ticket { server, fingerprint: None, credentials: ANONYMOUS })
    }

    /// As [`connect`](Self::connect), but only the server with this
    /// [fingerprint](crate::UdpServer::fingerprint) will do, so nobody on the way can pose as it.
    pub fn connect_verified(
        server: SocketAddr,
        fingerprint: Fingerprint,
        _: &Protocol,
    ) -> Result<Self> {
        Self::new(Ticket { server, fingerprint: Some(fingerprint), credentials: ANONYMOUS })
    }

    /// Begins to connect to the server that a [ticket](crate::ServerKey::ticket) is for, whose fingerprint
    /// is in that. Each connection needs a new ticket.
    pub fn authenticated(ticket: &[u8], _: &Protocol) -> Result<Self> {
        Self::new(Ticket::read(ticket)?)
    }

    fn new(ticket: Ticket) -> Result<Self> {
        let server = ticket.server;
        ensure_reachable(server)?;
        let socket = UdpSocket::bind(local_address_for(server));
        let socket = socket.map_err(failed(format!("cannot connect to {server}")))?;
        let endpoint = Endpoint::new(socket, None, Purpose::REPLICATION)?;
        let (timer, statistics) = Default::default();
        Ok(Self { endpoint, ticket, timer, statistics, is_connected: false, end: None })
    }

    /// Says how the connection was doing at the last update.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// Receives, [interpolates](Client::interpolate), predicts and sends. Call it once a tick, after the
    /// world's step, and for smoother interpolation before each frame too.
    ///
    /// An error means that the connection is over, and says why. It is returned from then on, and
    /// [`ClientDisconnected`] is emitted once.
    pub fn update(&mut self, client: &mut Client, world: &mut World) -> Result<()> {
        self.update_at(client, world, Instant::now())
    }

    /// As [`update`](Self::update), by a clock of the caller's own, such as a test's.
    pub fn update_at(
        &mut self,
        client: &mut Client,
        world: &mut World,
        now: Instant,
    ) -> Result<()> {
        if let Some(error) = &self.end {
            return Err(error.clone());
        }
        let (now, elapsed) = self.timer.advance(now);
        self.exchange(client, world, now, elapsed).inspect_err(|error| {
            self.finish(error.clone());
            // A listener's failure is the game's, and has been reported.
            _ = world.emit(Scope::World, ClientDisconnected { reason: error.to_string() });
        })
    }

    /// Leaves the server, which learns so at once.
    pub fn disconnect(&mut self) {
        self.finish(connection_failed("this client has disconnected"));
    }

    fn finish(&mut self, reason: Error) {
        self.end.get_or_insert(reason);
        self.endpoint.close(self.timer.advance(Instant::now()).0, "the client has left");
    }

    fn exchange(
        &mut self,
        client: &mut Client,
        world: &mut World,
        now: Instant,
        elapsed: Duration,
    ) -> Result<()> {
        let Ticket { server, fingerprint, ref credentials } = self.ticket;
        let attempt = || format!("cannot connect to {server}");
        if self.endpoint.links.is_empty() {
            self.endpoint.dial(now, server, fingerprint, credentials).map_err(failed(attempt()))?;
        }
        self.endpoint.receive(now);
        let link = self.endpoint.links.values_mut().next();
        let link = link.ok_or_else(|| connection_failed("the connection has ended"))?;
        self.statistics = link.statistics();

        // This comes first, since a server that has hung up may have said why.
        let packets = link.receive();
        self.is_connected |= !packets.stream.is_empty();
        client.receive(world, &packets.stream)?;
        packets
            .datagrams
            .iter()
            .try_for_each(|datagram| client.receive_datagram(world, datagram))?;
        match &link.end {
            Some(reason) if self.is_connected => {
                return Err(failed("the connection has ended")(reason));
            }
            Some(reason) => return Err(failed(attempt())(reason)),
            None => client.interpolate(world, elapsed)?,
        }

        if link.has_opened() {
            let budget = link.take_budget(now);
            link.send(client.send_at_most(world, budget));
        }
        self.endpoint.transmit(now);
        Ok(())
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        self.disconnect();
    }
}

/// Prints the connection without its keys.
impl fmt::Debug for UdpClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpClient").field("server", &self.ticket.server).finish_non_exhaustive()
    }
}
