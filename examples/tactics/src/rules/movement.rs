//! Where a unit can go, and taking it there.

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Error, Result};

use super::{Board, Cell, Routes, Unit, turn};

const CELLS_PER_SECOND: f32 = 8.0;

/// A unit that is on its way.
#[derive(Reflect, Serialize, Deserialize)]
pub struct Walk {
    /// The cells that it has still to enter.
    pub path: Vec<Cell>,
    /// How far it is towards the first of them, from 0 to 1.
    pub progress: f32,
}

/// Emitted on a unit at the end of its walk.
#[derive(Event, Serialize, Deserialize)]
pub struct Arrived;

/// Where a unit can go with the steps that it has left.
pub fn reach(world: &World, unit: Entity) -> Result<Routes> {
    reach_with(world, unit, world.get::<Unit>(unit)?.steps)
}

/// Where a unit could go with so many steps. It passes its friends, but not its enemies.
pub fn reach_with(world: &World, unit: Entity, steps: u32) -> Result<Routes> {
    let (&start, team) = (world.get::<Cell>(unit)?, world.get::<Unit>(unit)?.team);
    let board = Board::of(world)?;
    let is_passable = |cell| board.team_at(cell).is_none_or(|other| other == team);
    let routes =
        Routes::search(start, steps, |cell| board.cost(cell).filter(|_| is_passable(cell)));
    Ok(routes.ending_only(|cell| cell == start || board.unit_at(cell).is_none()))
}

/// Orders a unit to walk to another cell that it can [`reach`].
pub fn walk(world: &mut World, unit: Entity, goal: Cell) -> Result<()> {
    turn::ensure_may_order(world, unit)?;
    let route = reach(world, unit)?.path_to(goal).filter(|(path, _)| !path.is_empty());
    let (path, cost) = route.ok_or_else(|| Error::other("That is out of reach."))?;
    world.get_mut::<Unit>(unit)?.steps -= cost;
    world.insert_one(unit, Walk { path, progress: 0.0 })
}

pub(super) fn advance(
    walkers: Query<(Entity, &mut Cell, &mut Walk)>,
    time: Time,
    commands: &mut Commands,
) {
    for (unit, cell, walk) in walkers {
        walk.progress += CELLS_PER_SECOND * time.dt() as f32;
        while walk.progress >= 1.0 && !walk.path.is_empty() {
            walk.progress -= 1.0;
            *cell = walk.path.remove(0);
        }
        if walk.path.is_empty() {
            commands.remove_one::<Walk>(unit);
            commands.emit(unit, Arrived);
        }
    }
}
