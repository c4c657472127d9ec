//! Who may connect to a server, and under which id.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use undangle::Result;

use super::endpoint::origin;
use super::key::{Claim, Credentials, ServerKey, random_bytes, unix_nanoseconds};
use crate::Limits;
use crate::errors::{invalid, over_limit};

const MAX_CLIENTS: usize = 1024;

pub(super) struct Admission {
    /// Without this, anyone may come.
    tickets: Option<Tickets>,
    max_clients: usize,
    max_per_origin: usize,
}

pub(super) struct Tickets {
    key: ServerKey,
    addresses: Vec<SocketAddr>,
    /// By id, the latest ticket that has been used, until all that have been used have expired.
    used: BTreeMap<u64, Claim>,
}

impl Admission {
    pub(super) fn new(limits: &Limits, tickets: Option<Tickets>) -> Result<Self> {
        let max_clients = limits.udp_clients;
        let max_per_origin = limits.udp_clients_per_address.unwrap_or(max_clients.div_ceil(4));
        if !(1..=MAX_CLIENTS).contains(&max_clients) {
            return Err(invalid(format_args!("udp_clients must be from 1 to {MAX_CLIENTS}")));
        }
        if max_per_origin == 0 {
            return Err(invalid("udp_clients_per_address must be at least 1"));
        }
        Ok(Self { tickets, max_clients, max_per_origin })
    }

    /// Gives a newcomer its id, or says why it may not come. `present` has the address of each client. One
    /// whose id is there already takes that one's place, and so needs no room.
    pub(super) fn admit(
        &mut self,
        address: SocketAddr,
        credentials: &Credentials,
        present: &BTreeMap<u64, SocketAddr>,
    ) -> Result<u64> {
        let claim = self.tickets.as_ref().map(|tickets| tickets.check(credentials)).transpose()?;
        let returns = claim.as_ref().is_some_and(|claim| present.contains_key(&claim.id));
        if !returns && present.len() >= self.max_clients {
            return Err(over_limit("it is full"));
        }
        if let Some((tickets, claim)) = self.tickets.as_mut().zip(claim) {
            return Ok(tickets.spend(claim));
        }

        let neighbours =
            present.values().filter(|&&other| origin(other) == origin(address)).count();
        if neighbours >= self.max_per_origin {
            return Err(over_limit(format_args!(
                "it has {neighbours} from this address already, which is its udp_clients_per_address"
            )));
        }
        loop {
            // It fits a script's integers.
            let id = u64::from_le_bytes(random_bytes()) >> 1;
            if !present.contains_key(&id) {
                return Ok(id);
            }
        }
    }
}

impl Tickets {
    pub(super) fn new(key: &ServerKey, addresses: &[SocketAddr]) -> Result<Self> {
        if addresses.is_empty() {
            return Err(invalid("an authenticated server needs a public address"));
        }
        key.ensure_secret()?;
        Ok(Self { key: key.clone(), addresses: addresses.to_vec(), used: BTreeMap::new() })
    }

    fn check(&self, credentials: &Credentials) -> Result<Claim> {
        let claim = self.key.verify(credentials, &self.addresses);
        let claim = claim.ok_or_else(|| invalid("it admits only those with a ticket for it"))?;
        if claim.expires <= unix_nanoseconds() {
            return Err(invalid("the ticket has expired"));
        }
        if self.used.get(&claim.id).is_some_and(|used| used.issued >= claim.issued) {
            return Err(invalid("the ticket has been used, or a later one has"));
        }
        Ok(claim)
    }

    /// Notes that a ticket has been used, and returns its id.
    fn spend(&mut self, claim: Claim) -> u64 {
        let (now, id) = (unix_nanoseconds(), claim.id);
        self.used.retain(|_, used| used.expires > now);
        let expires = self.used.get(&id).map_or(0, |used| used.expires).max(claim.expires);
        self.used.insert(id, Claim { expires, ..claim });
        id
    }
}
