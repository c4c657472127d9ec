//! What scripts and a game's connections know of each other.
//!
//! It needs no network, so a game that could be played online also runs where there is none.
#![cfg_attr(
    not(feature = "network"),
    allow(dead_code, reason = "only connections read much of it")
)]

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use undangle::{Entity, EntityMap, Error, Result};

use crate::Input;

/// A transient resource of every game.
#[derive(Default)]
pub(crate) struct NetworkState {
    pub(crate) role: Role,
    pub(crate) declaration: Option<Declaration>,
    /// A client's own entity, once it has joined.
    pub(crate) client: Option<Entity>,
    /// Those of each connection, by its client's entity.
    pub(crate) statistics: EntityMap<Statistics>,
    /// The clients whose connections scripts want ended, each with the reason.
    pub(crate) leaving: EntityMap<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Role {
    #[default]
    Alone,
    Server,
    Client,
    /// The player of a rollback match with this number, from 0.
    Peer(usize),
}

impl Role {
    /// Gives what `network.lua` knows it by. Two peers must not be able to tell each other apart.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Server => "Server",
            Self::Client => "Client",
            Self::Alone | Self::Peer(_) => "neither",
        }
    }
}

/// What a top level has said about playing online.
#[derive(Clone)]
pub(crate) enum Declaration {
    Replication(Box<Listing>),
    Rollback(Keys),
}

/// A protocol, as a script writes it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Listing {
    pub(crate) name: String,
    pub(crate) components: Vec<String>,
    pub(crate) resources: Vec<String>,
    pub(crate) relations: Vec<String>,
    pub(crate) server_events: Vec<String>,
    pub(crate) client_events: Vec<String>,
    pub(crate) input: Option<String>,
    pub(crate) precision: BTreeMap<String, f64>,
    pub(crate) interpolate: Vec<String>,
    pub(crate) interpolation_delay: Option<f64>,
    pub(crate) limits: ListedLimits,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ListedLimits {
    pub(crate) bytes_per_tick: Option<usize>,
    pub(crate) event_bytes: Option<usize>,
    pub(crate) events_per_second: Option<u32>,
    pub(crate) replicas: Option<usize>,
    pub(crate) udp_clients: Option<usize>,
    pub(crate) udp_clients_per_address: Option<usize>,
}

/// The keys of each of two players.
#[derive(Clone)]
pub(crate) struct Keys(pub(crate) [Vec<String>; 2]);

impl Keys {
    /// So many fit the number that crosses for each tick.
    const MAX: usize = u32::BITS as usize;

    pub(crate) fn new(first: Vec<String>, second: Vec<String>) -> Result<Self> {
        if first.len().max(second.len()) > Self::MAX {
            return Err(Error::invalid(format_args!(
                "a player may have at most {} keys",
                Self::MAX
            )));
        }
        let mut seen = BTreeSet::new();
        for key in first.iter().chain(&second) {
            Input::default().try_is_key_down(key)?;
            if !seen.insert(key) {
                return Err(Error::invalid(format_args!("the key {key:?} is listed twice")));
            }
        }
        Ok(Self([first, second]))
    }
}

/// How one connection is doing, as scripts read it.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Statistics {
    pub(crate) round_trip: f64,
    pub(crate) loss: f64,
    pub(crate) bytes_sent: u64,
    pub(crate) bytes_received: u64,
    pub(crate) server_tick: u64,
    pub(crate) corrections: Option<u64>,
}
