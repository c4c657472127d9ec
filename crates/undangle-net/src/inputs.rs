//! Running the listeners of one input, which both sides do alike, and what those may call.

use std::collections::BTreeMap;

use undangle::reflect::Value;
use undangle::{Entity, Result, World};

use crate::errors::invalid;
use crate::ids::private_uid;
use crate::wire::SpawnName;
use crate::{PREDICTED_BY, Replicated};

/// The entities that inputs have spawned.
pub(crate) type Spawns = BTreeMap<SpawnName, Entity>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    OnServer,
    Prediction,
    Replay,
}

/// One input of one client.
#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub(crate) client: Entity,
    pub(crate) number: u64,
    pub(crate) occasion: Occasion,
}

/// The resource that a world has while the listeners of an input run.
struct Running {
    input: Input,
    /// With those of earlier runs, whose handles a replay uses again.
    spawns: Spawns,
    /// What this run has spawned, each with its kind.
    spawned: Vec<(String, Entity)>,
}

impl Input {
    /// Emits the input on its client's entity, and adds what it spawns to `spawns`.
    pub(crate) fn run(self, world: &mut World, event: &str, data: &Value, spawns: &mut Spawns) {
        world.mark_transient::<Running>();
        let running = Running { input: self, spawns: std::mem::take(spawns), spawned: Vec::new() };
        world.insert_resource(running);
        // This fails if the game has despawned the client, or for a listener, which is reported.
        _ = world.emit_dynamic(self.client, event, data);
        let Some(running) = world.remove_resource::<Running>() else { return };
        *spawns = running.spawns;
        // As on any replica, the tag comes last. This fails for one that has died already.
        running.spawned.into_iter().for_each(|(_, it)| _ = world.insert_one(it, Replicated));
    }
}

/// Spawns an entity without components from a listener of the [input](crate::Protocol::input). It is
/// [`PREDICTED_BY`] that client, and gains [`Replicated`] when the listeners have run.
///
/// On the client it is there at once, and keeps its handle if the server spawns the same `kind` for the
/// same input. Otherwise it dies, so a handle to an arrow never reaches a bomb.
///
/// ```
/// # use serde::{Deserialize, Serialize};
/// # use undangle::prelude::*;
/// #[derive(Serialize, Deserialize, Event)]
/// struct Controls { shoots: bool }
///
/// #[derive(Reflect, Serialize, Deserialize)]
/// struct Arrow { archer: Entity }
///
/// # let mut world = World::new();
/// world.on_any(|world, archer, controls: &Controls| {
///     if controls.shoots {
///         let arrow = undangle_net::spawn_predicted(world, "arrow")?;
///         world.insert_one(arrow, Arrow { archer })?;
///     }
///     Ok(())
/// });
/// ```
pub fn spawn_predicted(world: &mut World, kind: &str) -> Result<Entity> {
    let Ok(&Running { input, ref spawns, ref spawned }) = world.resource() else {
        return Err(invalid("only a listener of the protocol's input can predict a spawn"));
    };
    let rank = spawned.iter().filter(|(other, _)| other == kind).count();
    let name = SpawnName { input: input.number, kind: kind.to_owned(), rank };
    let entity = match spawns.get(&name) {
        Some(&earlier) => earlier,
        None if input.occasion == Occasion::OnServer => world.try_spawn(())?,
        None => world.refer_replica(private_uid())?,
    };
    let running = world.resource_mut::<Running>()?;
    running.spawns.insert(name, entity);
    running.spawned.push((kind.to_owned(), entity));

    if input.occasion != Occasion::OnServer {
        world.load_replica(entity)?;
    }
    world.link(entity, world.find_relation(PREDICTED_BY)?, input.client).map(|()| entity)
}

/// Says whether a client is running an [input](crate::Protocol::input) again, after a correction. A
/// listener should then skip what is no change to a predicted entity, such as playing a sound.
///
/// ```
/// assert!(!undangle_net::is_replaying(&undangle::World::new()));
/// ```
pub fn is_replaying(world: &World) -> bool {
    world.resource::<Running>().is_ok_and(|running| running.input.occasion == Occasion::Replay)
}
