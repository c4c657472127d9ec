//! A server's secret, and the fingerprint and the tickets that are made from it.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use ring::rand::{SecureRandom, SystemRandom};
use ring::signature::{Ed25519KeyPair, KeyPair};
use ring::{digest, hmac};
use undangle::{Error, Result};

use crate::errors::invalid;
use crate::wire::{Put, Reader};

/// The first bytes that a client sends inside its connection, which say who it is.
pub(super) type Credentials = [u8; 56];

/// Those of a client without a ticket.
pub(super) const ANONYMOUS: Credentials = [0; _];

/// Makes bytes that nobody can predict.
pub(super) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the operating system gives random numbers");
    bytes
}

/// The secret of a server, by which it proves who it is. An [authenticated](crate::UdpServer::authenticated)
/// one shares it with whatever gives out its [tickets](Self::ticket). No client may have it.
///
/// ```
/// let key = undangle_net::ServerKey::random();
/// let stored = key.to_bytes();
/// assert_eq!(undangle_net::ServerKey::from_bytes(stored).fingerprint(), key.fingerprint());
/// ```
#[derive(Clone)]
pub struct ServerKey([u8; 32]);

impl ServerKey {
    /// Makes a new key, from the operating system's generator.
    pub fn random() -> Self {
        Self(random_bytes())
    }

    /// Makes a key from what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Returns the key, for storing or for another process.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// Returns what clients know a server with this key by. It is no secret.
    pub fn fingerprint(&self) -> Fingerprint {
        let pair = Ed25519KeyPair::from_seed_unchecked(&self.signing_seed());
        Fingerprint::of_public_key(pair.expect("any 32 bytes are a seed").public_key().as_ref())
    }

    /// Makes a ticket, which lets one client [connect](crate::UdpClient::authenticated) under `id`
    /// to the server at a public address, if it begins within `lifetime`. Whoever has a ticket can use it,
    /// so send it over a secure channel.
    pub fn ticket(&self, id: u64, server: SocketAddr, lifetime: Duration) -> Result<Vec<u8>> {
        ensure_reachable(server)?;
        let issued = unix_nanoseconds();
        let expires = issued.saturating_add(lifetime.as_nanos().try_into().unwrap_or(u64::MAX));
        let claim = Claim { id, issued, expires }.to_bytes();
        let signature = hmac::sign(&self.ticket_key(), &signed_text(&claim, server));

        let mut ticket = [&self.fingerprint().0[..], &claim, signature.as_ref()].concat();
        ticket.put_text(&server.to_string());
        Ok(ticket)
    }

    /// Reads a client's credentials, if they are of a ticket that this key has made for one of the addresses.
    pub(super) fn verify(
        &self,
        credentials: &Credentials,
        addresses: &[SocketAddr],
    ) -> Option<Claim> {
        let ((claim, signature), key) = (credentials.split_first_chunk()?, self.ticket_key());
        let is_for = |&address| hmac::verify(&key, &signed_text(claim, address), signature).is_ok();
        addresses.iter().any(is_for).then(|| Claim::from_bytes(claim))
    }

    /// Fails for a key that cannot be a secret.
    pub(super) fn ensure_secret(&self) -> Result<()> {
        if self.0 == [0; 32] {
            Err(invalid("a key of all zeros would let anyone in"))
        } else {
            Ok(())
        }
    }

    pub(super) fn signing_seed(&self) -> [u8; 32] {
        self.derive("signing")
    }

    /// Makes a secret for one purpose, which tells nothing of those for others.
    pub(super) fn derive(&self, purpose: &str) -> [u8; 32] {
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &self.0), purpose.as_bytes());
        std::array::from_fn(|position| tag.as_ref()[position])
    }

    fn ticket_key(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, &self.derive("tickets"))
    }
}

impl fmt::Debug for ServerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerKey").finish_non_exhaustive()
    }
}

/// Tells one server from all others, so that a client can be sure whom it has
/// [reached](crate::UdpClient::connect_verified). As text it is 32 hexadecimal digits.
///
/// ```
/// let fingerprint = undangle_net::ServerKey::random().fingerprint();
/// assert_eq!(fingerprint.to_string().parse::<undangle_net::Fingerprint>()?, fingerprint);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint([u8; 16]);

impl Fingerprint {
    pub(super) fn of_public_key(key: &[u8]) -> Self {
        let hash = digest::digest(&digest::SHA256, key);
        Self(std::array::from_fn(|position| hash.as_ref()[position]))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bits = u128::from_str_radix(text, 16).ok().filter(|_| text.len() == 32);
        let bad =
            || invalid(format_args!("{text:?} is no fingerprint, which has 32 hexadecimal digits"));
        bits.map(|bits| Self(bits.to_be_bytes())).ok_or_else(bad)
    }
}

/// What a ticket says of its holder. Its times are nanoseconds since 1970.
pub(super) struct Claim {
    pub(super) id: u64,
    pub(super) issued: u64,
    pub(super) expires: u64,
}

impl Claim {
    fn to_bytes(&self) -> [u8; 24] {
        let words = [self.id, self.issued, self.expires].map(u64::to_le_bytes);
        std::array::from_fn(|position| words.as_flattened()[position])
    }

    fn from_bytes(bytes: &[u8; 24]) -> Self {
        let [id, issued, expires] =
            std::array::from_fn(|n| u64::from_le_bytes(bytes.as_chunks().0[n]));
        Self { id, issued, expires }
    }
}

fn signed_text(claim: &[u8; 24], server: SocketAddr) -> Vec<u8> {
    [claim, server.to_string().as_bytes()].concat()
}

/// What a client needs to connect.
pub(super) struct Ticket {
    pub(super) server: SocketAddr,
    pub(super) fingerprint: Option<Fingerprint>,
    pub(super) credentials: Credentials,
}

impl Ticket {
    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        let read = |mut reader: Reader<'_>| {
            let (fingerprint, credentials) = (reader.array().ok()?, reader.array().ok()?);
            let server = reader.text().ok()?.parse().ok()?;
            reader.finish().ok()?;
            Some(Self { server, fingerprint: Some(Fingerprint(fingerprint)), credentials })
        };
        read(Reader::new(bytes)).ok_or_else(|| invalid("the ticket is damaged"))
    }
}

pub(super) fn ensure_reachable(server: SocketAddr) -> Result<()> {
    if server.ip().is_unspecified() || server.port() == 0 {
        return Err(invalid(format_args!("{server} is no address that a client can reach")));
    }
    Ok(())
}

pub(super) fn unix_nanoseconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64)
}
