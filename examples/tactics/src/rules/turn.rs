//! Whose turn it is, and when an order may be given.

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Error, Result};

use super::action::{Ability, Action};
use super::movement::Walk;
use super::{Scene, Team, Unit, health, name_of};

/// The resource that says whose turn it is.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
pub struct Turn {
    /// Who may give orders.
    pub team: Team,
    /// How many turns the heroes have begun.
    pub round: u32,
    /// The world's time when it began.
    pub began: f64,
}

/// Emitted on the world once a team's units have been made ready.
#[derive(Event, Serialize, Deserialize)]
pub struct TurnBegan {
    /// Whose turn it is.
    pub team: Team,
}

/// Whether the last order is still being carried out.
pub fn is_in_motion(world: &World) -> bool {
    !world.query_ref::<Or<&Walk, &Action>>().is_empty() || health::first_slain(world).is_some()
}

/// Whether the battle is waiting for an order.
pub fn is_idle(world: &World) -> Result<bool> {
    let scene = world.resource::<Scene>()?;
    Ok(scene.speech.is_none() && scene.verdict.is_none() && !is_in_motion(world))
}

/// Fails, in words for the player, unless a unit can take an order now.
pub fn ensure_may_order(world: &World, entity: Entity) -> Result<()> {
    let (unit, name) = (world.get::<Unit>(entity)?, name_of(world, entity)?);
    let refusal = if unit.team != world.resource::<Turn>()?.team || !is_idle(world)? {
        "must wait"
    } else if !unit.is_ready {
        "has acted already"
    } else {
        return Ok(());
    };
    Err(Error::other(format_args!("{name} {refusal}.")))
}

/// Gives the turn to a team.
pub fn begin(world: &mut World, team: Team) -> Result<()> {
    for unit in world.query::<&mut Unit>() {
        unit.is_ready = unit.team == team;
        unit.steps = if unit.is_ready { unit.speed } else { 0 };
    }
    world.query::<(Entity, &mut Ability)>().for_each_with(|(entity, ability), others| {
        let owner = others.parent(entity).ok().flatten();
        if owner.and_then(|it| others.try_get::<Unit>(it)).is_some_and(|unit| unit.is_ready) {
            ability.wait = ability.wait.saturating_sub(1);
        }
    });
    let began = world.time();
    let turn = world.resource_mut::<Turn>()?;
    *turn = Turn { team, round: turn.round + u32::from(team == Team::Heroes), began };
    world.emit(Scope::World, TurnBegan { team })
}

pub(super) fn advance(world: &mut World) -> Result<()> {
    if !is_idle(world)? || world.query_ref::<&Unit>().into_iter().any(|unit| unit.is_ready) {
        return Ok(());
    }
    begin(world, world.resource::<Turn>()?.team.opponent())
}
