//! A server's socket.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{SocketAddr, UdpSocket};
use std::time::Instant;

use undangle::{Result, World};

use super::admission::{Admission, Tickets};
use super::endpoint::{Endpoint, Handle};
use super::link::Link;
use super::tls::Purpose;
use super::{Fingerprint, ServerKey, Statistics, Timer, failed};
use crate::{Protocol, Server};

/// A UDP socket that serves a [`Server`]'s clients. Each connection is encrypted with keys of its own.
///
/// Dropping it ends their connections. To go on with the same `Server`,
/// [`disconnect`](Server::disconnect) them there too.
///
/// ```
/// # use undangle_net::{Protocol, Server, UdpServer};
/// # let (protocol, mut world) = (Protocol::new("game"), undangle::World::new());
/// let mut server = Server::new(&mut world, &protocol)?;
/// let mut listener = UdpServer::bind("127.0.0.1:0".parse()?, &protocol)?;
/// world.step(1.0 / 60.0)?;
/// listener.update(&mut server, &mut world)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct UdpServer {
    endpoint: Endpoint,
    admission: Admission,
    fingerprint: Fingerprint,
    /// The connection of each client that has been let in, by id.
    clients: BTreeMap<u64, Handle>,
    timer: Timer,
}

impl UdpServer {
    /// Lets anyone in, under an id that the server draws. Port 0 picks a free one.
    pub fn bind(address: SocketAddr, protocol: &Protocol) -> Result<Self> {
        Self::bind_with_key(address, &ServerKey::random(), protocol)
    }

    /// As [`bind`](Self::bind), with a key that is kept from run to run, and so with a lasting
    /// [`fingerprint`](Self::fingerprint).
    pub fn bind_with_key(
        address: SocketAddr,
        key: &ServerKey,
        protocol: &Protocol,
    ) -> Result<Self> {
        key.ensure_secret()?;
        let socket =
            UdpSocket::bind(address).map_err(failed(format!("cannot listen on {address}")))?;
        Self::new(socket, key, Admission::new(&protocol.limits, None)?)
    }

    /// Lets in only those with a [ticket](ServerKey::ticket) that was made with `key`, for one of
    /// the addresses by which clients reach `socket`. One with a new ticket for an id that is connected
    /// takes that connection's place at once.
    pub fn authenticated(
        socket: UdpSocket,
        public_addresses: &[SocketAddr],
        key: &ServerKey,
        protocol: &Protocol,
    ) -> Result<Self> {
        let tickets = Tickets::new(key, public_addresses)?;
        Self::new(socket, key, Admission::new(&protocol.limits, Some(tickets))?)
    }

    fn new(socket: UdpSocket, key: &ServerKey, admission: Admission) -> Result<Self> {
        let endpoint = Endpoint::new(socket, Some(key), Purpose::REPLICATION)?;
        let (fingerprint, clients, timer) = (key.fingerprint(), BTreeMap::new(), Timer::default());
        Ok(Self { endpoint, admission, fingerprint, clients, timer })
    }

    /// Returns the address that the socket is bound to.
    pub fn address(&self) -> SocketAddr {
        self.endpoint.address()
    }

    /// Returns what clients can [know this server by](crate::UdpClient::connect_verified).
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Returns the address of a client that is connected.
    pub fn address_of(&self, id: u64) -> Option<SocketAddr> {
        self.link(id).map(Link::address)
    }

    /// Says how the connection of a client is doing.
    pub fn statistics(&self, id: u64) -> Option<Statistics> {
        self.link(id).map(Link::statistics)
    }

    /// Receives, [updates](Server::update) and sends. Call it once a tick, after the world's step.
    ///
    /// It fails only for a world that is not the server's.
    pub fn update(&mut self, server: &mut Server, world: &mut World) -> Result<()> {
        self.update_at(server, world, Instant::now())
    }

    /// As [`update`](Self::update), by a clock of the caller's own, such as a test's.
    pub fn update_at(
        &mut self,
        server: &mut Server,
        world: &mut World,
        now: Instant,
    ) -> Result<()> {
        let (now, elapsed) = self.timer.advance(now);
        self.endpoint.receive(now);
        // Those who have left make room first.
        self.receive(server, world);
        self.admit_newcomers(server, world, now);
        self.receive(server, world);
        server.update(world, elapsed)?;
        self.send(server, now);
        self.endpoint.transmit(now);
        Ok(())
    }

    fn link(&self, id: u64) -> Option<&Link> {
        self.endpoint.links.get(self.clients.get(&id)?)
    }

    fn receive(&mut self, server: &mut Server, world: &mut World) {
        self.clients.retain(|&id, handle| {
            let Some(link) = self.endpoint.links.get_mut(handle) else { return false };
            let packets = link.receive();
            server.receive(world, id, &packets.stream);
            packets.datagrams.iter().for_each(|it| server.receive_datagram(world, id, it));
            if link.end.is_some() {
                server.disconnect(world, id);
            }
            link.end.is_none()
        });
    }

    fn admit_newcomers(&mut self, server: &mut Server, world: &mut World, now: Instant) {
        for (handle, credentials) in self.endpoint.newcomers() {
            let present =
                self.clients.keys().filter_map(|&id| Some((id, self.address_of(id)?))).collect();
            let Some(link) = self.endpoint.links.get_mut(&handle) else { continue };
            let id = match self.admission.admit(link.address(), &credentials, &present) {
                Ok(id) => id,
                Err(refusal) => {
                    link.close(now, &refusal.to_string());
                    continue;
                }
            };
            link.is_admitted = true;
            let former = self.clients.insert(id, handle);
            if let Some(former) = former.and_then(|former| self.endpoint.links.get_mut(&former)) {
                former.close(now, "another connection has taken over this id");
            }
            if let Err(error) = server.connect(world, id) {
                world.report(error.context(format_args!("cannot admit client {id}")));
            }
        }
    }

    fn send(&mut self, server: &mut Server, now: Instant) {
        self.clients.retain(|&id, handle| {
            let Some(link) = self.endpoint.links.get_mut(handle) else { return false };
            if server.has_client(id) {
                let budget = link.take_budget(now);
                link.send(server.send_at_most(id, budget, true));
            } else {
                link.close(now, "the server has dropped this client");
            }
            link.end.is_none()
        });
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        self.endpoint.close(self.timer.advance(Instant::now()).0, "the server has stopped");
    }
}

/// Prints the server without its keys.
impl fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpServer").field("address", &self.address()).finish_non_exhaustive()
    }
}
