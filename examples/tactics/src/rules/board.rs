//! The grid: what a cell is made of, who stands on it, and what can be seen from it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Error, Result};
use undangle_maps::{Layer, Level};

use super::{Scene, Solid, Team, Unit};

/// A square of the board. As a component, where a piece stands.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// Its column, from 0 on the left.
    pub x: i32,
    /// Its row, from 0 at the top.
    pub y: i32,
}

impl Cell {
    /// In steps, of which none is diagonal.
    pub fn distance(self, other: Self) -> u32 {
        self.x.abs_diff(other.x).saturating_add(self.y.abs_diff(other.y))
    }

    /// The cell so far to the right and down.
    pub fn offset(self, right: i32, down: i32) -> Self {
        Self { x: self.x.saturating_add(right), y: self.y.saturating_add(down) }
    }

    /// The four cells that share a side with it.
    pub fn neighbours(self) -> [Self; 4] {
        [self.offset(1, 0), self.offset(-1, 0), self.offset(0, 1), self.offset(0, -1)]
    }
}

/// The values of the map's layer "Terrain".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Terrain {
    Ground,
    Wall,
    Water,
    Rough,
    Paving,
    Pillar,
    Tree,
    Carpet,
}

/// A view of the level that is being played, with its pieces as they stand.
pub struct Board<'w> {
    /// The level, as its designer made it.
    pub level: &'w Level,
    terrain: &'w Layer,
    units: BTreeMap<Cell, (Entity, Team)>,
    solids: BTreeSet<Cell>,
}

impl<'w> Board<'w> {
    /// Only one level is loaded at a time, so every piece that a query finds is in it.
    pub fn of(world: &'w World) -> Result<Self> {
        let level = Level::find(world, &world.resource::<Scene>()?.level)?;
        let terrain = level.layer("Terrain").ok_or_else(|| {
            Error::other(format_args!("the level {:?} has no layer \"Terrain\"", level.name))
        })?;
        let units = world.query_ref::<(Entity, &Cell, &Unit)>().into_iter();
        let units = units.map(|(entity, &cell, unit)| (cell, (entity, unit.team))).collect();
        let solids = world.query_ref::<&Cell>().with::<Solid>().into_iter().copied().collect();
        Ok(Self { level, terrain, units, solids })
    }

    /// Row by row from the top.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.terrain.rows().flat_map(|y| self.terrain.columns().map(move |x| Cell { x, y }))
    }

    /// Beyond the edge there is only wall.
    pub fn terrain(&self, cell: Cell) -> Terrain {
        match self.terrain.get(cell.x, cell.y) {
            Some(0) => Terrain::Ground,
            Some(2) => Terrain::Water,
            Some(3) => Terrain::Rough,
            Some(4) => Terrain::Paving,
            Some(5) => Terrain::Pillar,
            Some(6) => Terrain::Tree,
            Some(7) => Terrain::Carpet,
            _ => Terrain::Wall,
        }
    }

    /// Whoever stands there.
    pub fn unit_at(&self, cell: Cell) -> Option<Entity> {
        self.units.get(&cell).map(|&(unit, _)| unit)
    }

    /// The team of whoever stands there.
    pub fn team_at(&self, cell: Cell) -> Option<Team> {
        self.units.get(&cell).map(|&(_, team)| team)
    }

    /// The steps that it takes to enter a cell, units aside, if it can be entered.
    pub fn cost(&self, cell: Cell) -> Option<u32> {
        match self.terrain(cell) {
            _ if self.solids.contains(&cell) => None,
            Terrain::Ground | Terrain::Paving | Terrain::Carpet => Some(1),
            Terrain::Rough => Some(2),
            Terrain::Wall | Terrain::Water | Terrain::Pillar | Terrain::Tree => None,
        }
    }

    /// Whether nothing tall lies on the line between two cells. It is the same both ways.
    pub fn in_sight(&self, from: Cell, to: Cell) -> bool {
        let (from, to) = (from.min(to), from.max(to));
        let length = from.x.abs_diff(to.x).max(from.y.abs_diff(to.y));
        (1..length).all(|step| {
            let share = f64::from(step) / f64::from(length);
            let between = |a: i32, b: i32| {
                (f64::from(a) + (f64::from(b) - f64::from(a)) * share).round() as i32
            };
            let cell = Cell { x: between(from.x, to.x), y: between(from.y, to.y) };
            self.cost(cell).is_some() || self.terrain(cell) == Terrain::Water
        })
    }
}
