//! A server's socket.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{SocketAddr, UdpSocket};
use std::time::Instant;

use renetcode::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult};
use undangle::{Error, Result, World};

use super::socket::Socket;
use super::stream::Stream;
use super::{NETCODE_PROTOCOL, ServerKey, failed, restart_timer, unix_time};
use crate::errors::{connection_failed, invalid};
use crate::{Limits, Protocol, Server};

/// netcode panics on more.
const MAX_CLIENTS: usize = 1024;

/// A UDP socket that serves a [`Server`]'s clients.
///
/// Dropping it ends their connections. To go on with the same `Server`,
/// [`disconnect`](Server::disconnect) them there too.
pub struct UdpServer {
    socket: Socket,
    netcode: NetcodeServer,
    /// The connections, under the same ids as in `netcode`.
    peers: BTreeMap<u64, Peer>,
    limits: Limits,
    last_update: Instant,
}

struct Peer {
    stream: Stream,
    /// Whether it has sent a packet. Until then it is sent nothing. If the end of the handshake is
    /// lost, netcode repeats that only on an idle connection, and resending the greeting would keep
    /// this one busy for good.
    has_sent: bool,
}

/// What netcode has to tell of a client.
enum NetcodeEvent<'a> {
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

    /// Lets in only those with a [ticket](ServerKey::ticket) that was made with `key`, for one of
    /// the addresses by which clients reach `socket`. Their connections are encrypted.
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

    /// Returns the address that the socket is bound to.
    pub fn address(&self) -> SocketAddr {
        self.socket.address
    }

    /// Returns the address of a client that is connected.
    pub fn address_of(&self, id: u64) -> Option<SocketAddr> {
        self.netcode.client_addr(id)
    }

    /// Receives, [updates](Server::update) and sends. Call it once a tick, after the world's step.
    ///
    /// It fails only for a world that is not the server's.
    pub fn update(&mut self, server: &mut Server, world: &mut World) -> Result<()> {
        let elapsed = restart_timer(&mut self.last_update);
        self.netcode.update(elapsed);
        self.peers.values_mut().for_each(|peer| peer.stream.advance_time(elapsed));

        for (sender, mut datagram) in self.socket.receive() {
            let result = self.netcode.process_packet(sender, &mut datagram);
            if let Some((id, event)) = answer(&self.socket, result) {
                self.act_on(server, world, id, event);
            }
        }
        for id in self.netcode.clients_id() {
            // This sends signs of life, and its only news is of a silence that has lasted too long.
            if answer(&self.socket, self.netcode.update_client(id)).is_some() {
                self.act_on(server, world, id, NetcodeEvent::Disconnected);
            }
        }

        server.update(world, elapsed)?;

        for id in self.netcode.clients_id() {
            if !server.has_client(id) {
                self.disconnect(id);
            } else if let Err(fault) = self.send(server, id) {
                self.drop_broken(server, world, id, &fault);
            }
        }
        Ok(())
    }

    fn act_on(&mut self, server: &mut Server, world: &mut World, id: u64, event: NetcodeEvent<'_>) {
        match event {
            // netcode allows that to one who answers a handshake with the challenge of another.
            NetcodeEvent::Connected if self.peers.contains_key(&id) => {
                let fault = invalid("it has connected twice under one id");
                self.drop_broken(server, world, id, &fault);
            }
            NetcodeEvent::Connected => {
                self.peers.insert(id, Peer { stream: Stream::new(&self.limits), has_sent: false });
                if let Err(error) = server.connect(world, id) {
                    world.report(error.context(format_args!("cannot admit client {id}")));
                }
            }
            NetcodeEvent::Sent(packet) => {
                let Some(peer) = self.peers.get_mut(&id) else { return };
                peer.has_sent = true;
                match peer.stream.receive(packet) {
                    Ok(bytes) => server.receive(world, id, &bytes),
                    Err(fault) => self.drop_broken(server, world, id, &fault),
                }
            }
            NetcodeEvent::Disconnected => {
                self.peers.remove(&id);
                server.disconnect(world, id);
            }
        }
    }

    fn send(&mut self, server: &mut Server, id: u64) -> Result<()> {
        let peer = self.peers.get_mut(&id).filter(|peer| peer.has_sent);
        let Some(Peer { stream, .. }) = peer else { return Ok(()) };
        for packet in stream.send(&server.send_at_most(id, stream.room()))? {
            let sealed = self.netcode.generate_payload_packet(id, &packet);
            let (client, datagram) = sealed.map_err(connection_failed)?;
            self.socket.send(datagram, client);
        }
        Ok(())
    }

    /// Drops a client whose stream is broken, and which therefore cannot be told why.
    fn drop_broken(&mut self, server: &mut Server, world: &mut World, id: u64, fault: &Error) {
        self.disconnect(id);
        server.drop_client(world, id, fault);
        server.disconnect(world, id);
    }

    /// Ends every connection that has this id.
    fn disconnect(&mut self, id: u64) {
        self.peers.remove(&id);
        while answer(&self.socket, self.netcode.disconnect(id)).is_some() {}
    }
}

/// Sends whatever netcode wants sent.
fn answer<'a>(socket: &Socket, result: ServerResult<'a, '_>) -> Option<(u64, NetcodeEvent<'a>)> {
    match result {
        ServerResult::None => None,
        ServerResult::PacketToSend { addr, payload } => {
            socket.send(payload, addr);
            None
        }
        ServerResult::Payload { client_id, payload } => {
            Some((client_id, NetcodeEvent::Sent(payload)))
        }
        ServerResult::ClientConnected { client_id, addr, payload, .. } => {
            socket.send(payload, addr);
            Some((client_id, NetcodeEvent::Connected))
        }
        ServerResult::ClientDisconnected { client_id, addr, payload } => {
            if let Some(payload) = payload {
                socket.send(payload, addr);
            }
            Some((client_id, NetcodeEvent::Disconnected))
        }
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        self.netcode.clients_id().into_iter().for_each(|id| self.disconnect(id));
    }
}

/// Prints the server without its keys.
impl fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpServer").field("address", &self.address()).finish_non_exhaustive()
    }
}
