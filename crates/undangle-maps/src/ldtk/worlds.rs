//! What a level owes to the others: its name, its position and its neighbours.

use std::collections::HashMap;

use undangle::Result;

use super::schema;
use crate::errors::duplicate;
use crate::limits::Budget;
use crate::naming::{LevelId, Naming};
use crate::{Direction, Level, Neighbour};

/// Makes the levels of all worlds of the project at `path` in order, still without contents.
pub(super) fn lay_out(
    worlds: &[schema::World],
    path: &str,
    naming: Naming,
    budget: &mut Budget,
) -> Result<Vec<Level>> {
    let written: Vec<_> = worlds.iter().flat_map(|world| &world.levels).collect();
    let (mut uses, mut numbers) = (HashMap::<&str, usize>::new(), HashMap::<_, usize>::new());
    for level in &written {
        *uses.entry(&level.identifier).or_default() += 1;
        *numbers.entry(level.uid).or_default() += 1;
    }

    let mut levels = Vec::with_capacity(written.len());
    for world in worlds {
        let (mut right, mut bottom) = (0.0, 0.0);
        for level in &world.levels {
            let copied = world.identifier.as_ref().map_or(0, String::len) + 4 * path.len();
            budget.decode(size_of::<Level>() + copied)?;
            let name = match &world.identifier {
                Some(world) if uses[level.identifier.as_str()] > 1 => {
                    format!("{world}/{}", level.identifier)
                }
                _ => level.identifier.clone(),
            };
            let number = level.uid.filter(|_| numbers[&level.uid] == 1);
            let id = match level.iid.as_deref() {
                None | Some("") => number.map_or(LevelId::None, LevelId::Number),
                Some(iid) => LevelId::Global(iid, number),
            };
            // In a linear layout the file has -1 for both.
            let (x, y) = match world.world_layout.as_deref() {
                Some("LinearHorizontal") => (right, 0.0),
                Some("LinearVertical") => (0.0, bottom),
                _ => (level.world_x.0, level.world_y.0),
            };
            let (width, height) = (level.px_wid.0, level.px_hei.0);
            (right, bottom) = (x + width, y + height);
            levels.push(Level {
                world: world.identifier.clone(),
                x,
                y,
                depth: level.world_depth,
                width,
                height,
                ..naming.level(path, &name, id)?
            });
        }
    }
    add_neighbours(&mut levels, &written, budget)?;
    Ok(levels)
}

fn add_neighbours(
    levels: &mut [Level],
    written: &[&schema::Level],
    budget: &mut Budget,
) -> Result<()> {
    let (mut by_iid, mut by_uid) = (HashMap::new(), HashMap::new());
    for (index, level) in written.iter().enumerate() {
        by_uid.extend(level.uid.map(|uid| (uid, index)));
        if let Some(iid) = &level.iid
            && let Some(other) = by_iid.insert(iid, index)
        {
            let (first, second) = (&levels[other].name, &levels[index].name);
            return Err(duplicate(format_args!(
                "duplicate id {iid}: both level {first:?} and level {second:?} have it"
            )));
        }
    }
    for (index, level) in written.iter().enumerate() {
        for neighbour in &level.neighbours {
            let found = match &neighbour.level_iid {
                Some(iid) => by_iid.get(iid),
                None => neighbour.level_uid.and_then(|uid| by_uid.get(&uid)),
            };
            // LDtk derives this list, so a stale entry is not worth failing for.
            if let (Some(&other), Some(direction)) = (found, direction(&neighbour.dir)) {
                let level = levels[other].name.clone();
                budget.decode(level.len())?;
                levels[index].neighbours.push(Neighbour { level, direction });
            }
        }
    }
    Ok(())
}

fn direction(dir: &str) -> Option<Direction> {
    Some(match dir {
        "n" => Direction::North,
        "ne" => Direction::NorthEast,
        "e" => Direction::East,
        "se" => Direction::SouthEast,
        "s" => Direction::South,
        "sw" => Direction::SouthWest,
        "w" => Direction::West,
        "nw" => Direction::NorthWest,
        ">" => Direction::Above,
        "<" => Direction::Below,
        "o" => Direction::Overlapping,
        _ => return None,
    })
}
