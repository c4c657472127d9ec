//! What scripts may ask of the rules. Components, resources and events need no code here.

use serde::Serialize;
use undangle::{Entity, Result};
use undangle_lua::Scripts;

use crate::rules::{Board, Cell, Routes, Unit, action, health, movement, turn};

/// A cell, and what it costs to walk there.
#[derive(Serialize)]
struct Stop {
    cell: Cell,
    cost: u32,
}

fn stops(routes: &Routes) -> Vec<Stop> {
    routes.nearest_first().map(|(cell, cost)| Stop { cell, cost }).collect()
}

pub(crate) fn install(scripts: &Scripts) -> Result<()> {
    scripts.add_function("battle.is_idle", |world, ()| turn::is_idle(world))?;
    scripts.add_function("battle.begin_turn", |world, (team,)| turn::begin(world, team))?;
    scripts.add_function("battle.distance", |_, (from, to): (Cell, Cell)| Ok(from.distance(to)))?;
    scripts.add_function("battle.in_sight", |world, (from, to)| {
        Ok(Board::of(world)?.in_sight(from, to))
    })?;
    scripts.add_function("battle.unit_at", |world, (cell,)| Ok(Board::of(world)?.unit_at(cell)))?;
    // Everywhere that could be walked to, if no unit were in the way.
    scripts.add_function("battle.routes", |world, (from,)| {
        let board = Board::of(world)?;
        Ok(stops(&Routes::search(from, u32::MAX, |cell| board.cost(cell))))
    })?;

    scripts
        .add_entity_method("reach", |world, unit, ()| Ok(stops(&movement::reach(world, unit)?)))?;
    scripts.add_entity_method("walk_to", |world, unit, (to,)| movement::walk(world, unit, to))?;
    scripts.add_entity_method(
        "targets",
        |world, unit, (from, ability): (Cell, Option<Entity>)| {
            action::targets(world, unit, from, ability)
        },
    )?;
    scripts.add_entity_method("act", |world, unit, (at, ability)| {
        action::act(world, unit, at, ability)
    })?;
    scripts.add_entity_method("rest", |world, unit, ()| world.get_mut(unit).map(Unit::rest))?;
    scripts.add_entity_method("strike", |world, unit, (victim,)| {
        action::strike(world, unit, victim)
    })?;
    scripts.add_entity_method("hurt", |world, unit, (amount, cause)| {
        health::hurt(world, unit, amount, cause, false)
    })?;
    scripts.add_entity_method("heal", |world, unit, (amount,)| health::heal(world, unit, amount))
}
