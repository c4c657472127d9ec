//! Shortest paths.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::Cell;

/// The cheapest way from one cell to each that can be reached from it, itself included.
pub struct Routes {
    /// Where a route may end, nearest first, with the cost.
    ends: Vec<(Cell, u32)>,
    came_from: BTreeMap<Cell, Option<Cell>>,
}

impl Routes {
    /// Dijkstra's search, as far as `budget`. `cost` is that of entering a cell, if that is allowed.
    pub fn search(start: Cell, budget: u32, cost: impl Fn(Cell) -> Option<u32>) -> Self {
        let mut routes = Self { ends: Vec::new(), came_from: BTreeMap::new() };
        let mut frontier = BinaryHeap::from([Reverse((0, start, None))]);
        while let Some(Reverse((spent, cell, previous))) = frontier.pop() {
            if spent > budget || routes.came_from.contains_key(&cell) {
                continue;
            }
            routes.ends.push((cell, spent));
            routes.came_from.insert(cell, previous);
            for next in cell.neighbours() {
                frontier.extend(cost(next).map(|step| Reverse((spent + step, next, Some(cell)))));
            }
        }
        routes
    }

    /// Routes still pass through the other cells.
    pub fn ending_only(mut self, may_end: impl Fn(Cell) -> bool) -> Self {
        self.ends.retain(|&(cell, _)| may_end(cell));
        self
    }

    /// Each cell where a route ends, with its cost.
    pub fn nearest_first(&self) -> impl Iterator<Item = (Cell, u32)> {
        self.ends.iter().copied()
    }

    /// The cells that are entered on the way to `goal`, and the cost.
    pub fn path_to(&self, goal: Cell) -> Option<(Vec<Cell>, u32)> {
        let (_, cost) = self.nearest_first().find(|&(cell, _)| cell == goal)?;
        let mut path: Vec<Cell> =
            std::iter::successors(Some(goal), |cell| self.came_from[cell]).collect();
        path.pop();
        path.reverse();
        Some((path, cost))
    }
}
