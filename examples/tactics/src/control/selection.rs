//! Which unit the player is looking at, and which ability they are aiming.

use serde::{Deserialize, Serialize};
use undangle::Result;
use undangle::prelude::*;

use crate::rules::action::{self, Acted};
use crate::rules::turn::{self, TurnBegan};
use crate::rules::{Team, Unit, name_of};

/// A resource. Nothing clears it when its unit dies or is left behind in another level: the
/// reference says so itself, and the panel shows that.
#[derive(Reflect, Serialize, Deserialize, Default)]
pub struct Selection {
    /// Of either team.
    pub unit: Option<Entity>,
    /// Its name, which a dead unit could no longer tell.
    pub name: String,
    /// What the next click will aim, in place of the weapon.
    pub ability: Option<Entity>,
}

impl Selection {
    /// The selected unit, if it is a hero who can take an order now.
    pub fn commanded(world: &World) -> Result<Option<Entity>> {
        let unit = world.resource::<Self>()?.unit.filter(|&unit| is_ready_hero(world, unit));
        Ok(if turn::is_idle(world)? { unit } else { None })
    }
}

fn is_ready_hero(world: &World, entity: Entity) -> bool {
    world.try_get::<Unit>(entity).is_some_and(|unit| unit.team == Team::Heroes && unit.is_ready)
}

pub(super) fn install(world: &mut World) -> Result<()> {
    world.insert_resource(Selection::default());
    world.on_any(|world, unit, _: &Acted| match world.get::<Unit>(unit)?.team {
        Team::Heroes => select_next(world),
        Team::Foes => Ok(()),
    });
    world.on(Scope::World, |world, &TurnBegan { team }| {
        let selection = world.resource_mut::<Selection>()?;
        selection.ability = None;
        // One who has just fallen stays in the panel until the player moves on.
        let stays = selection.unit.is_some_and(|unit| {
            is_ready_hero(world, unit) || world.state(unit) == undangle::EntityState::Dead
        });
        if team == Team::Heroes && !stays { select_next(world) } else { Ok(()) }
    })?;
    Ok(())
}

pub(super) fn select(world: &mut World, unit: Option<Entity>) -> Result<()> {
    let name = unit.map_or(Ok(""), |unit| name_of(world, unit))?.to_owned();
    world.insert_resource(Selection { unit, name, ability: None });
    Ok(())
}

/// Goes round the heroes by name, since a query's order changes as they move between tables.
pub(super) fn select_next(world: &mut World) -> Result<()> {
    let current = world.resource::<Selection>()?.unit;
    let mut units: Vec<Entity> = world.query_ref::<Entity>().with::<Unit>().into_iter().collect();
    units.sort_by_key(|&unit| world.name(unit).ok());
    let after = units.iter().position(|&unit| Some(unit) == current).map_or(0, |at| at + 1);
    units.rotate_left(after);
    let next = units.into_iter().find(|&unit| is_ready_hero(world, unit));
    select(world, next.or(current.filter(|&unit| world.is_alive(unit))))
}

pub(super) fn cancel(world: &mut World) -> Result<()> {
    match world.resource_mut::<Selection>()?.ability.take() {
        Some(_) => Ok(()),
        None => select(world, None),
    }
}

/// Asking for the ability that is being aimed puts it away.
pub(super) fn aim(world: &mut World, number: usize) -> Result<()> {
    let Some(hero) = Selection::commanded(world)? else { return Ok(()) };
    let Some(&ability) = action::abilities_of(world, hero)?.get(number) else { return Ok(()) };
    action::ensure_usable(world, hero, ability)?;
    let aimed = &mut world.resource_mut::<Selection>()?.ability;
    *aimed = Some(ability).filter(|_| *aimed != Some(ability));
    Ok(())
}
