//! A socket for ggrs, on which only invited peers are heard.

mod screen;

use std::collections::BTreeMap;
use std::fmt;
use std::net::{SocketAddr, UdpSocket};
use std::time::Instant;

use ggrs::{Message, NonBlockingSocket};
use ring::hmac;
use undangle::Result;

use self::screen::{MAX_BYTES, Screen};
use super::client::local_address_for;
use super::endpoint::{Endpoint, Handle};
use super::key::{Credentials, ensure_reachable, random_bytes};
use super::link::Link;
use super::tls::Purpose;
use super::{Fingerprint, ServerKey, failed};
use crate::Packets;
use crate::wire::{Inbox, MAX_DATAGRAM, Outbox};

const PURPOSE: Purpose = Purpose("undangle-rollback");

/// The most connections at a time. Two peers that dial each other have two.
const MAX_LINKS: usize = 64;

/// Tells a socket from the others of its match.
type Nonce = [u8; 24];

/// The socket for a ggrs session. It hears only peers that have the same key, encrypts what crosses, and
/// lets through no message that could make ggrs panic or allocate without limit.
///
/// Every peer must be a player, and the session's input delay and prediction window may add up to 32.
///
/// ```
/// use undangle_net::{RollbackSocket, ServerKey};
///
/// let key = ServerKey::random(); // For this match, and only for its players.
/// let mut host = RollbackSocket::bind("127.0.0.1:0".parse()?, &key)?;
/// let mut guest = RollbackSocket::connect(host.address(), &key)?;
/// while host.peers()?.is_empty() {
///     guest.peers()?;
/// }
/// assert_eq!(host.peers()?, [guest.address()]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct RollbackSocket {
    endpoint: Endpoint,
    fingerprint: Fingerprint,
    membership: hmac::Key,
    nonce: Nonce,
    /// What has come on each connection's stream, which has the messages that are too long for datagrams
    /// or too early.
    inboxes: BTreeMap<Handle, Inbox>,
    /// One for each address that the session has sent to. Others are not heard.
    screens: BTreeMap<SocketAddr, Screen>,
    /// The peer that [`connect`](Self::connect) was given.
    host: Option<SocketAddr>,
}

impl RollbackSocket {
    /// Listens on an address. It connects to a peer when the session first sends to that.
    pub fn bind(address: SocketAddr, key: &ServerKey) -> Result<Self> {
        key.ensure_secret()?;
        let socket =
            UdpSocket::bind(address).map_err(failed(format!("cannot listen on {address}")))?;
        Ok(Self {
            endpoint: Endpoint::new(socket, Some(key), PURPOSE)?,
            fingerprint: key.fingerprint(),
            membership: hmac::Key::new(hmac::HMAC_SHA256, &key.derive("membership")),
            nonce: random_bytes(),
            inboxes: BTreeMap::new(),
            screens: BTreeMap::new(),
            host: None,
        })
    }

    /// Begins to connect from any free port, to a host that does not know this side's address.
    pub fn connect(host: SocketAddr, key: &ServerKey) -> Result<Self> {
        ensure_reachable(host)?;
        let mut socket = Self::bind(local_address_for(host), key)?;
        socket.host = Some(host);
        socket.dial(Instant::now(), host).map(|()| socket)
    }

    /// Returns the address that it is bound to.
    pub fn address(&self) -> SocketAddr {
        self.endpoint.address()
    }

    /// Goes on with handshakes, and lists the peers that have shown the key. Call it once a tick until
    /// they are all there, and then start the session. It fails if [`connect`](Self::connect) has.
    pub fn peers(&mut self) -> Result<Vec<SocketAddr>> {
        // Those who have started their sessions repeat what they say.
        self.receive_all_messages();
        if let Some(host) = self.host
            && !self
                .endpoint
                .links
                .values()
                .any(|link| link.address() == host && link.end.is_none())
        {
            let ended = self.endpoint.links.values().find(|link| link.address() == host);
            let reason =
                ended.and_then(|link| link.end.as_deref()).unwrap_or("the attempt has ended");
            return Err(failed(format!("cannot connect to {host}"))(reason));
        }
        let mut peers = Vec::from_iter(
            self.endpoint.links.values().filter(|it| is_ready(it)).map(Link::address),
        );
        peers.sort_unstable();
        peers.dedup();
        Ok(peers)
    }

    fn dial(&mut self, now: Instant, peer: SocketAddr) -> Result<()> {
        let proof = hmac::sign(&self.membership, &self.nonce);
        let bytes = [&self.nonce[..], proof.as_ref()].concat();
        let credentials: Credentials = std::array::from_fn(|position| bytes[position]);
        self.endpoint.dial(now, peer, Some(self.fingerprint), &credentials).map(drop)
    }

    fn admit_newcomers(&mut self, now: Instant) {
        for (handle, credentials) in self.endpoint.newcomers() {
            let (nonce, proof) = credentials.split_at(size_of::<Nonce>());
            // Someone on the way could send this socket's own handshake back to it.
            let is_member =
                nonce != self.nonce && hmac::verify(&self.membership, nonce, proof).is_ok();
            let count = self.endpoint.links.values().filter(|link| is_ready(link)).count();
            match self.endpoint.links.get_mut(&handle) {
                Some(link) if !is_member => link.close(now, "it admits only those with its key"),
                Some(link) if count >= MAX_LINKS => link.close(now, "it is full"),
                Some(link) => link.is_admitted = true,
                None => {}
            }
        }
    }
}

fn has_met(link: &Link) -> bool {
    link.is_admitted && link.has_opened()
}

fn is_ready(link: &Link) -> bool {
    has_met(link) && link.end.is_none()
}

impl NonBlockingSocket<SocketAddr> for RollbackSocket {
    /// What cannot be sent counts as lost, and ggrs sends it again.
    fn send_to(&mut self, message: &Message, &peer: &SocketAddr) {
        let (now, Ok(bytes)) = (Instant::now(), bincode::serialize(message)) else { return };
        self.screens.entry(peer).or_default().note_sent(&bytes);
        if self.endpoint.links.values().all(|link| link.address() != peer || !link.is_admitted) {
            _ = self.dial(now, peer);
        }
        // One that this side has dialled keeps the message until the other side has proved its key.
        let links = self.endpoint.links.values_mut().filter(|link| link.address() == peer);
        let open = links.filter(|link| link.is_admitted && link.end.is_none());
        if let Some(link) = open.max_by_key(|link| link.has_opened()) {
            let mut packets = Packets::default();
            if bytes.len() <= MAX_DATAGRAM && link.has_opened() {
                packets.datagrams.push(bytes);
            } else if link.backlog() < MAX_BYTES {
                let mut outbox = Outbox::default();
                outbox.push(&[&bytes]);
                packets.stream = outbox.take(usize::MAX);
            }
            link.send(packets);
        }
        self.endpoint.transmit(now);
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let (now, mut messages) = (Instant::now(), Vec::new());
        self.endpoint.receive(now);
        self.admit_newcomers(now);
        // A peer's last inputs may have come together with its farewell.
        self.inboxes.retain(|handle, _| self.endpoint.links.get(handle).is_some_and(has_met));
        for (&handle, link) in self.endpoint.links.iter_mut().filter(|(_, link)| has_met(link)) {
            let (Packets { stream, datagrams: mut received }, peer) =
                (link.receive(), link.address());
            let inbox = self.inboxes.entry(handle).or_default();
            inbox.push(&stream);
            loop {
                match inbox.pop(MAX_BYTES) {
                    Ok(Some(frame)) => received.push(frame),
                    Ok(None) => break,
                    Err(error) => break link.close(now, &error.to_string()),
                }
            }
            if let Some(screen) = self.screens.get_mut(&peer) {
                messages
                    .extend(received.iter().filter_map(|bytes| Some((peer, screen.pass(bytes)?))));
            }
        }
        self.endpoint.transmit(now);
        messages
            .extend(self.screens.iter().filter_map(|(&peer, it)| Some((peer, it.sign_of_life()?))));
        messages
    }
}

impl Drop for RollbackSocket {
    fn drop(&mut self) {
        self.endpoint.close(Instant::now(), "the peer has left");
    }
}

/// Prints the socket without its keys.
impl fmt::Debug for RollbackSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RollbackSocket").field("address", &self.address()).finish_non_exhaustive()
    }
}
