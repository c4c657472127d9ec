//! What stands on the board. Scripts spawn all of it.

use serde::{Deserialize, Serialize};
use undangle::Result;
use undangle::prelude::*;

/// A side of the battle.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Team {
    /// The player's.
    #[default]
    Heroes,
    /// The keep's.
    Foes,
}

impl Team {
    /// The other one.
    pub fn opponent(self) -> Self {
        match self {
            Self::Heroes => Self::Foes,
            Self::Foes => Self::Heroes,
        }
    }
}

/// Something that takes turns: it may move, and then act once.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
pub struct Unit {
    /// Whose it is.
    pub team: Team,
    /// The steps that each turn gives it.
    pub speed: u32,
    /// The steps left in this turn.
    pub steps: u32,
    /// False once it has acted or rested.
    pub is_ready: bool,
}

impl Unit {
    /// Ends its turn. A team's turn ends with that of its last unit.
    pub fn rest(&mut self) {
        (self.steps, self.is_ready) = (0, false);
    }
}

/// What a piece looks like.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Figure {
    Knight,
    Ranger,
    Druid,
    Wolf,
    Skeleton,
    Archer,
    Spider,
    Brute,
    Lich,
    Banner,
    Torch,
    Door,
    Gate,
    OpenGate,
    Lever,
    PulledLever,
}

/// A piece that nobody can walk or see through.
#[derive(Reflect, Serialize, Deserialize)]
pub struct Solid;

/// The cells around a piece that it has power over.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy)]
pub struct Aura {
    /// How far it reaches.
    pub radius: u32,
}

/// A condition of a unit. It is that unit's child, so it travels and dies with it.
#[derive(Reflect, Serialize, Deserialize, Default)]
pub struct Effect {
    /// How it is shown.
    pub mark: Mark,
    /// Added to the damage that the unit deals.
    pub might: u32,
    /// Taken from the damage of each blow that the unit suffers.
    pub armour: u32,
}

/// The sign of an [`Effect`].
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Mark {
    #[default]
    Blessing,
    Poison,
    Sleep,
    Bond,
}

/// The effects that are on a unit, oldest first.
pub fn effects_on(world: &World, unit: Entity) -> Result<impl Iterator<Item = (Entity, &Effect)>> {
    Ok(world.query_ref::<(Entity, &Effect)>().among(world.children(unit)?).into_iter())
}

/// A name for the player to read.
pub fn name_of(world: &World, entity: Entity) -> Result<&str> {
    Ok(world.name(entity)?.unwrap_or("Something"))
}
