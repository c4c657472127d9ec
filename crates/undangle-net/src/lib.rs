//! Replication and rollback for [`undangle`], with references that cross as they are.
//!
//! A [`Server`] turns a world into bytes, and a [`Client`] turns them back. A reference to something
//! that a client has not been shown is unloaded; it comes alive when that arrives, and dies with it.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use undangle::{EntityState, prelude::*};
//! use undangle_net::{Client, Protocol, Replicated, Server};
//!
//! #[derive(Reflect, Serialize, Deserialize)]
//! struct Hunts(Entity);
//!
//! let protocol = Protocol::new("hunt").component("Hunts");
//! let (mut world, mut view) = (World::new(), World::new());
//! let mut server = Server::new(&mut world, &protocol)?;
//! let mut client = Client::new(&mut view, &protocol)?;
//! server.connect(&mut world, 1)?;
//! let mut tick = |world: &mut World, view: &mut World| {
//!     server.receive(world, 1, &client.send(view));
//!     server.update(world, std::time::Duration::from_millis(16))?;
//!     client.receive(view, &server.send(1))
//! };
//!
//! let deer = world.spawn(());
//! world.spawn((Replicated, Hunts(deer)));
//! tick(&mut world, &mut view)?;
//! let prey = view.query::<&Hunts>().first().unwrap().0;
//! assert_eq!(view.state(prey), EntityState::Unloaded);
//!
//! world.insert_one(deer, Replicated)?;
//! tick(&mut world, &mut view)?;
//! assert_eq!(view.state(prey), EntityState::Alive);
//! # Ok::<(), undangle::Error>(())
//! ```
//!
//! | Feature, on by default | Adds |
//! |---|---|
//! | `udp` | `UdpServer`, `UdpClient` and `ServerKey`, and with `ggrs` also `RollbackSocket`. They speak QUIC, and show no other crate's types |
//! | `ggrs` | `Rollback`, which serves a ggrs session from a world's snapshots, and `ggrs` 0.13 itself |
//!
//! ggrs's types are part of this API, so a move to its next minor version is a breaking release.

mod builtins;
mod client;
mod errors;
mod ids;
mod inputs;
mod packets;
mod protocol;
mod recorder;
#[cfg(feature = "ggrs")]
mod rollback;
mod schema;
mod server;
#[cfg(feature = "udp")]
mod udp;
mod wire;

pub use builtins::{
    ClientDisconnected, ClientDropped, ClientJoined, Concealed, PREDICTED_BY, RemoteClient,
    Replicated, SEES_AS, SendPriority, VISIBLE_TO,
};
pub use client::Client;
pub use inputs::{is_replaying, spawn_predicted};
pub use packets::Packets;
pub use protocol::{Limits, Protocol};
pub use server::Server;
#[cfg(all(feature = "ggrs", feature = "udp"))]
pub use udp::RollbackSocket;
#[cfg(feature = "udp")]
pub use udp::{Fingerprint, ServerKey, Statistics, UdpClient, UdpServer};
#[cfg(feature = "ggrs")]
pub use {ggrs, rollback::Rollback};
