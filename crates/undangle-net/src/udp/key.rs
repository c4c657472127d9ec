//! The secret that decides who may connect, and the tickets that are made with it.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use renetcode::{ConnectToken, generate_random_bytes};
use undangle::Result;

use super::{NETCODE_PROTOCOL, failed, unix_time};
use crate::errors::invalid;

/// The seconds of silence after which either side ends a connection.
const TIMEOUT: i32 = 15;

/// The secret of an [authenticated](crate::UdpServer::authenticated) server, which it shares with
/// whatever gives out its [tickets](Self::ticket). No client may have it.
#[derive(Clone)]
pub struct ServerKey([u8; 32]);

impl ServerKey {
    /// What netcode uses for a server that has no authentication.
    pub(super) const PUBLIC: Self = Self([0; 32]);

    /// Makes a new key, from the operating system's generator.
    pub fn random() -> Self {
        Self(generate_random_bytes())
    }

    /// Makes a key from what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Returns the key, for storing or for another process.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// Makes a ticket, which lets one client [connect](crate::UdpClient::authenticated) under `id`
    /// to the server at a public address, if it begins within `lifetime`. A ticket holds that
    /// connection's keys, so send it over a secure channel.
    pub fn ticket(&self, id: u64, server: SocketAddr, lifetime: Duration) -> Result<Vec<u8>> {
        let mut ticket = Vec::new();
        self.token(id, server, lifetime)?.write(&mut ticket).map_err(failed(MAKING))?;
        Ok(ticket)
    }

    pub(super) fn token(
        &self,
        id: u64,
        server: SocketAddr,
        lifetime: Duration,
    ) -> Result<ConnectToken> {
        if server.ip().is_unspecified() || server.port() == 0 {
            return Err(invalid(format_args!("{server} is no address that a client can reach")));
        }
        // netcode adds this to the time.
        let seconds = lifetime.as_secs().min(u32::MAX.into());
        let (now, servers) = (unix_time(), vec![server]);
        ConnectToken::generate(now, NETCODE_PROTOCOL, seconds, id, TIMEOUT, servers, None, &self.0)
            .map_err(failed(MAKING))
    }
}

const MAKING: &str = "cannot make a ticket";

impl fmt::Debug for ServerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerKey").finish_non_exhaustive()
    }
}

/// Reads and checks a ticket. netcode takes one that has no address, or ends before it begins, and
/// panics on it later.
pub(super) fn read_ticket(mut ticket: &[u8]) -> Result<ConnectToken> {
    let is_sound = |token: &ConnectToken| {
        token.server_addresses[0].is_some() && token.create_timestamp <= token.expire_timestamp
    };
    let token = ConnectToken::read(&mut ticket).ok().filter(is_sound);
    token.ok_or_else(|| invalid("the ticket is damaged"))
}
