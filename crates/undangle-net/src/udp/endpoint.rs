//! A socket and the connections on it.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::{
    ClientConfig, ConnectionHandle, DatagramEvent, Incoming, ServerConfig, Transmit,
};
use undangle::Result;

use super::failed;
use super::key::{Credentials, Fingerprint, ServerKey};
use super::link::{self, Link};
use super::socket::Socket;
use super::tls::{self, Purpose};
use crate::Packets;
use crate::errors::connection_failed;

/// How long one who has begun to connect may take to show its credentials.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// How long the proof of an address holds. That goes by the system's clock, which must not run out first
/// where the caller's own is slower.
const PROOF_LIFETIME: Duration = Duration::from_secs(300);

/// The most connections that have not been let in or are closing, in all and from one origin. Further
/// ones get no answer, and try again.
const MAX_HANDSHAKES: usize = 256;
const MAX_HANDSHAKES_PER_ORIGIN: usize = 16;

/// The most handshakes that begin in one update, since each costs a key exchange and a signature.
const MAX_NEW_HANDSHAKES: usize = 16;

/// Names a connection on its endpoint. It is used again once that has gone.
pub(super) type Handle = ConnectionHandle;

/// Gives what one party can be taken to own: an IPv4 address, or an IPv6 network of 64 bits.
pub(super) fn origin(address: SocketAddr) -> IpAddr {
    match address.ip().to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}

pub(super) struct Endpoint {
    socket: Socket,
    quic: quinn_proto::Endpoint,
    purpose: Purpose,
    /// One that has ended stays until the other side has had time to learn so.
    pub(super) links: BTreeMap<Handle, Link>,
}

impl Endpoint {
    /// With a key, others can connect to it.
    pub(super) fn new(
        socket: UdpSocket,
        key: Option<&ServerKey>,
        purpose: Purpose,
    ) -> Result<Self> {
        let socket = Socket::new(socket).map_err(failed("cannot set the socket up"))?;
        let server = key.map(|key| tls::server(key, purpose)).transpose()?.map(|tls| {
            let mut config = ServerConfig::with_crypto(Arc::new(tls));
            // A connection keeps its address, which is what the limits on strangers go by.
            config.transport_config(link::settings()).migration(false);
            config.retry_token_lifetime(PROOF_LIFETIME);
            Arc::new(config)
        });
        let quic = quinn_proto::Endpoint::new(Arc::default(), server, false, None);
        Ok(Self { socket, quic, purpose, links: BTreeMap::new() })
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.socket.address
    }

    /// Begins a connection. The credentials are sent only once the other side has proved its key.
    pub(super) fn dial(
        &mut self,
        now: Instant,
        address: SocketAddr,
        expected: Option<Fingerprint>,
        credentials: &Credentials,
    ) -> Result<Handle> {
        let mut config = ClientConfig::new(Arc::new(tls::client(expected, self.purpose)?));
        config.transport_config(link::settings());
        let dialled = self.quic.connect(now, config, address, "undangle");
        let (handle, connection) = dialled.map_err(connection_failed)?;
        let mut link = Link::new(connection, now);
        link.is_admitted = true;
        link.send(Packets { stream: credentials.to_vec(), datagrams: Vec::new() });
        self.links.insert(handle, link);
        Ok(handle)
    }

    /// Reads the socket, and brings every connection up to date. The handles of those that had ended
    /// before may be given to others.
    pub(super) fn receive(&mut self, now: Instant) {
        self.forget_drained();
        let (mut reply, mut allowance) = (Vec::new(), MAX_NEW_HANDSHAKES);
        for (sender, datagram) in self.socket.receive() {
            reply.clear();
            let answer =
                match self.quic.handle(now, sender, None, None, datagram[..].into(), &mut reply) {
                    Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                        if let Some(link) = self.links.get_mut(&handle) {
                            link.connection.handle_event(event);
                        }
                        None
                    }
                    Some(DatagramEvent::NewConnection(new)) => {
                        self.answer(now, new, &mut allowance, &mut reply)
                    }
                    Some(DatagramEvent::Response(answer)) => Some(answer),
                    None => None,
                };
            // If it is lost, the other side asks again.
            _ = answer.map(|answer| self.socket.send(&reply[..answer.size], answer.destination));
        }
        for link in self.links.values_mut() {
            link.poll(now);
            if !link.is_admitted && now - link.began > HANDSHAKE_TIMEOUT {
                link.close(now, "the handshake has taken too long");
            }
        }
    }

    /// Sends what every connection has to send.
    pub(super) fn transmit(&mut self, now: Instant) {
        self.links.values_mut().for_each(|link| link.transmit(now, &self.socket));
    }

    /// Ends every connection, and tells the other sides at once.
    pub(super) fn close(&mut self, now: Instant, reason: &str) {
        self.links.values_mut().for_each(|link| link.close(now, reason));
        self.transmit(now);
    }

    /// Lists the connections whose credentials have come, and that have not been let in.
    pub(super) fn newcomers(&mut self) -> Vec<(Handle, Credentials)> {
        let waiting =
            self.links.iter_mut().filter(|(_, link)| !link.is_admitted && link.end.is_none());
        waiting.filter_map(|(&handle, link)| Some((handle, link.read_credentials()?))).collect()
    }

    /// Answers the first packet of a handshake. Nothing is kept until the sender has shown that it gets
    /// packets at its address.
    fn answer(
        &mut self,
        now: Instant,
        new: Incoming,
        allowance: &mut usize,
        reply: &mut Vec<u8>,
    ) -> Option<Transmit> {
        if !new.remote_address_validated() {
            return self
                .quic
                .retry(new, reply)
                .map_err(|it| self.quic.ignore(it.into_incoming()))
                .ok();
        }
        if *allowance == 0 || !self.has_room_for(new.remote_address()) {
            self.quic.ignore(new);
            return None;
        }
        *allowance -= 1;
        match self.quic.accept(new, now, reply, None) {
            Ok((handle, connection)) => _ = self.links.insert(handle, Link::new(connection, now)),
            Err(error) => return error.response,
        }
        None
    }

    fn has_room_for(&self, address: SocketAddr) -> bool {
        let unsettled = self.links.values().filter(|link| !link.is_admitted || link.end.is_some());
        let from_there = unsettled.clone().filter(|link| origin(link.address()) == origin(address));
        unsettled.count() < MAX_HANDSHAKES && from_there.count() < MAX_HANDSHAKES_PER_ORIGIN
    }

    /// Passes on what connections have to tell the endpoint, and drops those that are done.
    fn forget_drained(&mut self) {
        self.links.retain(|&handle, Link { connection, .. }| {
            while let Some(event) = connection.poll_endpoint_events() {
                if let Some(answer) = self.quic.handle_event(handle, event) {
                    connection.handle_event(answer);
                }
            }
            !connection.is_drained()
        });
    }
}
