//! How a cell that holds a global tile id becomes a [`Tile`].

use std::sync::Arc;

use super::{Cell, Cells, Tileset};
use crate::Tile;

const FLIP_X: u32 = 1 << 31;
const FLIP_Y: u32 = 1 << 30;
const FLIP_DIAGONAL: u32 = 1 << 29;
/// Hexagonal maps have these two in place of the diagonal flip.
const TURN_60: u32 = FLIP_DIAGONAL;
const TURN_120: u32 = 1 << 28;

/// The tilesets and the geometry that the layers of one level share.
#[derive(Debug, PartialEq)]
pub(crate) struct TileLookup {
    /// Each with the global id of its first tile, and sorted by that.
    pub(crate) tilesets: Vec<(u32, Arc<Tileset>)>,
    pub(crate) layout: GridLayout,
    pub(crate) cell_size: (f64, f64),
    pub(crate) is_hexagonal: bool,
    /// Whether rows are drawn from the bottom up, and whether their cells from right to left.
    pub(crate) is_drawn_backwards: (bool, bool),
}

/// Where cells lie, in pixels: square, isometric and hexagonal grids differ only in these steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GridLayout {
    /// The bottom left corner of the box around cell (0, 0), on which tiles of any size stand.
    pub(crate) origin: (f64, f64),
    pub(crate) per_column: (f64, f64),
    pub(crate) per_row: (f64, f64),
    /// How far odd columns lie below even ones.
    pub(crate) odd_column: f64,
    /// How far odd rows lie to the right of even ones.
    pub(crate) odd_row: f64,
}

impl TileLookup {
    pub(crate) fn without_flips(value: u32) -> u32 {
        value & !(FLIP_X | FLIP_Y | FLIP_DIAGONAL | TURN_120)
    }

    /// Gives a tile object the flips of its global id.
    pub(crate) fn flipped(tile: Tile, value: u32) -> Tile {
        Tile { flip_x: value & FLIP_X != 0, flip_y: value & FLIP_Y != 0, ..tile }
    }

    /// Returns the tiles of these cells, the hindmost first.
    pub(crate) fn tiles<'a>(&'a self, cells: &'a Cells) -> impl Iterator<Item = Tile> + Send + 'a {
        let mut in_order = cells.in_use();
        let (odd_column, (upwards, leftwards)) = (self.layout.odd_column, self.is_drawn_backwards);
        if odd_column != 0.0 || upwards || leftwards {
            // Where every other cell of a row is lower, it is in front of both its neighbours.
            let is_lower =
                |cell: &Cell| odd_column != 0.0 && (cell.cx & 1 == 1) == (odd_column > 0.0);
            let along = |line: i32, backwards: bool| if backwards { !line } else { line };
            let mut sorted: Vec<_> = in_order.collect();
            sorted.sort_by_key(|it| (along(it.cy, upwards), is_lower(it), along(it.cx, leftwards)));
            in_order = Box::new(sorted.into_iter());
        }
        in_order.filter_map(|cell| self.tile(cell))
    }

    pub(super) fn tile(&self, cell: Cell) -> Option<Tile> {
        let global_id = Some(Self::without_flips(cell.value)).filter(|&id| id != 0)?;
        let after = self.tilesets.partition_point(|&(first_id, _)| first_id <= global_id);
        let (first_id, tileset) = self.tilesets[..after].last()?;
        let tile = tileset.tile(global_id - first_id)?;
        let size = if tileset.fits_grid { self.cell_size } else { (tile.width, tile.height) };
        let mut tile = Self::flipped(tileset.fit(tile, size), cell.value);

        let has = |flag: u32| cell.value & flag != 0;
        let turn = |flag, degrees| if self.is_hexagonal && has(flag) { degrees } else { 0.0 };
        tile.rotation = turn(TURN_60, 60.0) + turn(TURN_120, 120.0);
        tile.flip_diagonal = !self.is_hexagonal && has(FLIP_DIAGONAL);
        if tile.flip_diagonal {
            // It keeps its middle, and then the box around it moves back onto the cell's corner.
            let shift = ((tile.width - tile.height) - (size.0 - size.1)) / 2.0;
            (tile.width, tile.height) = (tile.height, tile.width);
            tile = tile.moved(shift, -shift - (size.0 - size.1));
        }
        let (left, bottom) = self.layout.corner(cell.cx, cell.cy);
        Some(tile.moved(left, bottom - size.1))
    }
}

impl GridLayout {
    pub(crate) fn corner(&self, cx: i32, cy: i32) -> (f64, f64) {
        let (column, row) = (f64::from(cx), f64::from(cy));
        let x = self.origin.0 + column * self.per_column.0 + row * self.per_row.0;
        let y = self.origin.1 + column * self.per_column.1 + row * self.per_row.1;
        (x + f64::from(cy & 1) * self.odd_row, y + f64::from(cx & 1) * self.odd_column)
    }
}
