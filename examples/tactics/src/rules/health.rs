//! Wounds, healing and death.

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Despawn, Result};

use super::{Cell, Figure};

const SECONDS_TO_FADE: f32 = 1.1;

/// A unit dies at 0.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug)]
pub struct Health {
    /// What is left.
    pub hp: u32,
    /// What healing can restore.
    pub max: u32,
}

/// What a despawned piece leaves behind, for as long as it takes to fall and fade.
#[derive(Reflect, Serialize, Deserialize)]
pub struct Remains {
    /// What it looked like.
    pub figure: Figure,
    /// Where it stood.
    pub at: Cell,
    /// From 0 to 1.
    pub progress: f32,
}

/// Emitted on a unit that has lost health.
#[derive(Event, Serialize, Deserialize, Clone)]
pub struct Hurt {
    /// How much.
    pub amount: u32,
    /// Where, since it may be gone by the time that this is read.
    pub at: Cell,
    /// Who or what did it.
    pub cause: String,
    /// Whether it was a lucky blow.
    pub is_critical: bool,
}

/// Emitted on a unit that has regained health.
#[derive(Event, Serialize, Deserialize, Clone)]
pub struct Healed {
    /// How much.
    pub amount: u32,
    /// Where.
    pub at: Cell,
}

/// Takes health away. A unit with none left lives until the next run of the health system, so
/// that no ability loses its target halfway through.
pub fn hurt(
    world: &mut World,
    unit: Entity,
    amount: u32,
    cause: String,
    is_critical: bool,
) -> Result<()> {
    let (health, &at) = world.query_one::<(&mut Health, &Cell)>(unit)?;
    health.hp = health.hp.saturating_sub(amount);
    world.emit(unit, Hurt { amount, at, cause, is_critical })
}

/// Gives health back, up to the unit's most.
pub fn heal(world: &mut World, unit: Entity, amount: u32) -> Result<()> {
    let (health, &at) = world.query_one::<(&mut Health, &Cell)>(unit)?;
    let amount = amount.min(health.max.saturating_sub(health.hp));
    health.hp += amount;
    world.emit(unit, Healed { amount, at })
}

/// A unit that has no health left, and is about to be despawned.
pub(super) fn first_slain(world: &World) -> Option<Entity> {
    let slain = world.query_ref::<(Entity, &Health)>().filter(|(_, health)| health.hp == 0);
    slain.first().map(|(unit, _)| unit)
}

/// Each despawn takes along the unit's abilities, its effects and whatever it has summoned.
pub(super) fn bury(world: &mut World) -> Result<()> {
    while let Some(unit) = first_slain(world) {
        world.despawn(unit)?;
    }
    Ok(())
}

/// It listens for every despawn, so a summon and a banner fall like anything else.
pub(super) fn leave_remains(world: &mut World, piece: Entity, _: &Despawn) {
    if let (Some(&figure), Some(&at)) = (world.try_get(piece), world.try_get(piece)) {
        world.spawn((Remains { figure, at, progress: 0.0 },));
    }
}

pub(super) fn fade(fallen: Query<(Entity, &mut Remains)>, time: Time, commands: &mut Commands) {
    for (entity, remains) in fallen {
        remains.progress += time.dt() as f32 / SECONDS_TO_FADE;
        if remains.progress >= 1.0 {
            commands.despawn(entity);
        }
    }
}
