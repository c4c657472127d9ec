//! A server's socket.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{SocketAddr, UdpSocket};
use std::time::Instant;

use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};
use undangle::{Error, Result, World};

use super::link::Link;
use super::socket::Socket;
use super::{NETCODE_PROTOCOL, ServerKey, failed, lap, unix_time};
use crate::errors::{connection_failed, invalid};
use crate::{Limits, Protocol, Server};

/// netcode panics on more.
const MAX_CLIENTS: usize = 1024;

/// A UDP socket that serves a [`Server`]'s clients.
///
/// Dropping it hangs up on them. To go on with the same `Server`, [`disconnect`](Server::disconnect)
/// them there too.
pub struct UdpServer {
    socket: Socket,
    netcode: NetcodeServer,
    /// Has the same ids as `netcode`.
    peers: BTreeMap<u64, Peer>,
    limits: Limits,
    last_update: Instant,
}

struct Peer {
    link: Link,
    /// Until then it is sent nothing. If the end of the handshake is lost, netcode repeats that only
    /// on an idle connection, and resending the greeting would keep this one busy for good.
    has_spoken: bool,
}

/// What netcode has to tell of a client.
enum News<'a> {
    Connected,
    Sent(&'a [u8]),
    Disconnected,
}

impl UdpServer {
    /// Lets anyone in, under any id, **with no secrecy**. Port 0 picks a free one.
    pub fn bind(address: SocketAddr, protocol: &Protocol) -> Result<Self> {
        let socket = UdpSocket::bind(address);
        let socket = socket.map_err(failed(format!("cannot listen on {address}")))?;
        Self::new(socket, Vec::new(), ServerAuthentication::Unsecure, protocol)
    }

    /// Lets in only those with a [ticket](ServerKey::ticket) that was made with `key`, for one of the
    /// addresses by which clients reach `socket`. Their connections are encrypted.
    pub fn authenticated(
        socket: UdpSocket,
        public_addresses: &[SocketAddr],
        key: &ServerKey,
        protocol: &Protocol,
    ) -> Result<Self> {
        if public_addresses.is_empty() {
            return Err(invalid("an authenticated server needs a public address"));
        }
        if key.to_bytes() == ServerKey::PUBLIC.to_bytes() {
            return Err(invalid("a key of all zeros would let anyone in"));
        }
        let authentication = ServerAuthentication::Secure { private_key: key.to_bytes() };
        Self::new(socket, public_addresses.to_vec(), authentication, protocol)
    }

    fn new(
        socket: UdpSocket,
        public_addresses: Vec<SocketAddr>,
        authentication: ServerAuthentication,
        &Protocol { limits, .. }: &Protocol,
    ) -> Result<Self> {
        if !(1..=MAX_CLIENTS).contains(&limits.udp_clients) {
            return Err(invalid(format_args!("udp_clients must be from 1 to {MAX_CLIENTS}")));
        }
        let socket = Socket::new(socket).map_err(failed("cannot listen"))?;
        let netcode = NetcodeServer::new(ServerConfig {
            current_time: unix_time(),
            max_clients: limits.udp_clients,
            protocol_id: NETCODE_PROTOCOL,
            public_addresses,
            authentication,
        });
        Ok(Self { socket, netcode, peers: BTreeMap::new(), limits, last_update: Instant::now() })
    }

    /// The address that the socket is bound to.
    pub fn address(&self) -> SocketAddr {
        self.socket.address
    }

    /// The address of a client that is connected.
    pub fn address_of(&self, id: u64) -> Option<SocketAddr> {
        self.netcode.client_addr(id)
    }

    /// Receives, [updates](Server::update) and sends. Call it once a tick, after the world's step.
    ///
    /// It fails only for a world that is not the server's.
    pub fn update(&mut self, server: &mut Server, world: &mut World) -> Result<()> {
        let elapsed = lap(&mut self.last_update);
        self.netcode.update(elapsed);
        self.peers.values_mut().for_each(|peer| peer.link.pass_time(elapsed));

        for (sender, mut datagram) in self.socket.receive() {
            let result = self.netcode.process_packet(sender, &mut datagram);
            if let Some((id, news)) = answer(&self.socket, result) {
                self.act_on(server, world, id, news);
            }
        }
        for id in self.netcode.clients_id() {
            // This sends signs of life, and its only news is of a silence that has lasted too long.
            if answer(&self.socket, self.netcode.update_client(id)).is_some() {
                self.act_on(server, world, id, News::Disconnected);
            }
        }

        server.update(world, elapsed)?;

        for id in self.netcode.clients_id() {
            if !server.has_client(id) {
                self.hang_up(id);
            } else if let Err(fault) = self.send(server, id) {
                self.expel(server, world, id, &fault);
            }
        }
        Ok(())
    }

    fn act_on(&mut self, server: &mut Server, world: &mut World, id: u64, news: News<'_>) {
        match news {
            // netcode allows that to one who answers a handshake with the challenge of another.
            News::Connected if self.peers.contains_key(&id) => {
                self.expel(server, world, id, &invalid("it has connected twice under one id"));
            }
            News::Connected => {
                self.peers.insert(id, Peer { link: Link::new(&self.limits), has_spoken: false });
                if let Err(error) = server.connect(world, id) {
                    world.report(error.context(format_args!("cannot admit client {id}")));
                }
            }
            News::Sent(packet) => {
                let Some(peer) = self.peers.get_mut(&id) else { return };
                peer.has_spoken = true;
                match peer.link.receive(packet) {
                    Ok(bytes) => server.receive(world, id, &bytes),
                    Err(fault) => self.expel(server, world, id, &fault),
                }
            }
            News::Disconnected => {
                self.peers.remove(&id);
                server.disconnect(world, id);
            }
        }
    }

    fn send(&mut self, server: &mut Server, id: u64) -> Result<()> {
        let peer = self.peers.get_mut(&id).filter(|peer| peer.has_spoken);
        let Some(Peer { link, .. }) = peer else { return Ok(()) };
        for packet in link.send(&server.send_at_most(id, link.room()))? {
            let sealed = self.netcode.generate_payload_packet(id, &packet);
            let (client, datagram) = sealed.map_err(connection_failed)?;
            self.socket.send(datagram, client);
        }
        Ok(())
    }

    /// Drops a client whose link is broken, and which therefore cannot be told why.
    fn expel(&mut self, server: &mut Server, world: &mut World, id: u64, fault: &Error) {
        self.hang_up(id);
        server.drop_client(world, id, fault);
        server.disconnect(world, id);
    }

    /// Ends every connection that has this id.
    fn hang_up(&mut self, id: u64) {
        self.peers.remove(&id);
        while answer(&self.socket, self.netcode.disconnect(id)).is_some() {}
    }
}

/// Sends whatever netcode wants sent.
fn answer<'a>(socket: &Socket, result: ServerResult<'a, '_>) -> Option<(u64, News<'a>)> {
    match result {
        ServerResult::None => None,
        ServerResult::PacketToSend { addr, payload } => {
            socket.send(payload, addr);
            None
        }
        ServerResult::Payload { client_id, payload } => Some((client_id, News::Sent(payload))),
        ServerResult::ClientConnected { client_id, addr, payload, .. } => {
            socket.send(payload, addr);
            Some((client_id, News::Connected))
        }
        ServerResult::ClientDisconnected { client_id, addr, payload } => {
            if let Some(payload) = payload {
                socket.send(payload, addr);
            }
            Some((client_id, News::Disconnected))
        }
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        self.netcode.clients_id().into_iter().for_each(|id| self.hang_up(id));
    }
}

/// It leaves out the keys.
impl fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpServer").field("address", &self.address()).finish_non_exhaustive()
    }
}
