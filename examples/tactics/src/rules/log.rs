//! The combat log. It only listens: nothing else in the rules knows of it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Despawn, Result};

use super::action::Cast;
use super::health::{Healed, Hurt};
use super::{Team, Unit, name_of};

const LINES_KEPT: usize = 40;

/// A resource, so that it is saved, and an undo takes back its lines too.
#[derive(Reflect, Serialize, Deserialize, Default)]
pub struct Log {
    /// Oldest first.
    pub lines: VecDeque<Line>,
}

/// One thing that has happened.
#[derive(Reflect, Serialize, Deserialize)]
pub struct Line {
    /// In words.
    pub text: String,
    /// Whom it favours, if anyone.
    pub favours: Option<Team>,
}

/// Emitted on the world by a script that has a line for the log.
#[derive(Event, Serialize, Deserialize)]
pub struct News(pub String);

pub(super) fn install(world: &mut World) -> Result<()> {
    world.insert_resource(Log::default());
    world.on_any(|world, unit, hurt: &Hurt| {
        let verb = if hurt.is_critical { "crits" } else { "hits" };
        let text = format!("{} {verb} {} for {}", hurt.cause, name_of(world, unit)?, hurt.amount);
        write(world, text, Some(world.get::<Unit>(unit)?.team.opponent()))
    });
    world.on_any(|world, unit, healed: &Healed| {
        let text = format!("{} regains {}", name_of(world, unit)?, healed.amount);
        write(world, text, Some(world.get::<Unit>(unit)?.team))
    });
    world.on_any(|world, ability, &Cast { caster, .. }| {
        let text = format!("{} uses {}", name_of(world, caster)?, name_of(world, ability)?);
        write(world, text, Some(world.get::<Unit>(caster)?.team))
    });
    world.on_any(|world, entity, _: &Despawn| {
        let Some(unit) = world.try_get::<Unit>(entity) else { return Ok(()) };
        write(world, format!("{} falls", name_of(world, entity)?), Some(unit.team.opponent()))
    });
    world.on(Scope::World, |world, News(text)| write(world, text.clone(), None))?;
    Ok(())
}

fn write(world: &mut World, text: String, favours: Option<Team>) -> Result<()> {
    let lines = &mut world.resource_mut::<Log>()?.lines;
    lines.push_back(Line { text, favours });
    if lines.len() > LINES_KEPT {
        lines.pop_front();
    }
    Ok(())
}
