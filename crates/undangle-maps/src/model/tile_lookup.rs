//! How a cell that holds a global tile id becomes a [`Tile`].

use std::collections::HashMap;
use std::sync::Arc;

use super::{Cell, Cells};
use crate::{Rect, Tile};

const FLIP_X: u32 = 1 << 31;
const FLIP_Y: u32 = 1 << 30;
const FLIP_DIAGONAL: u32 = 1 << 29;
/// Hexagonal maps have these two in place of the diagonal flip.
const TURN_60: u32 = FLIP_DIAGONAL;
const TURN_120: u32 = 1 << 28;

/// The tilesets and the geometry that the layers of one level share.
#[derive(Debug, PartialEq)]
pub(crate) struct TileLookup {
    /// Sorted by `first_id`.
    pub(crate) tilesets: Vec<Tileset>,
    pub(crate) layout: GridLayout,
    pub(crate) is_hexagonal: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Tileset {
    pub(crate) first_id: u32,
    pub(crate) offset: (f64, f64),
    pub(crate) images: Arc<TileImages>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum TileImages {
    Sheet(Sheet),
    Collection(HashMap<u32, Tile>),
}

/// One image, cut into tiles of one size.
#[derive(Debug, PartialEq)]
pub(crate) struct Sheet {
    pub(crate) image: Option<Arc<str>>,
    /// The image's height, if the map gives it.
    pub(crate) image_height: Option<u32>,
    /// Where tile 0 is.
    pub(crate) first: Rect,
    pub(crate) spacing: u32,
    pub(crate) columns: u32,
}

/// Where cells lie, in pixels: square, isometric and hexagonal grids differ only in these steps.
#[derive(Debug, Default, PartialEq)]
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

    /// Returns the tiles of these cells, the hindmost first.
    pub(crate) fn tiles<'a>(&'a self, cells: &'a Cells) -> impl Iterator<Item = Tile> + Send + 'a {
        let mut in_order = cells.in_use();
        // Every other cell of a row is then lower, and so in front of both its neighbours.
        if self.layout.odd_column != 0.0 {
            let is_lower = |cell: &Cell| (cell.cx & 1 == 1) == (self.layout.odd_column > 0.0);
            let mut sorted: Vec<_> = in_order.collect();
            sorted.sort_by_key(|cell| (cell.cy, is_lower(cell)));
            in_order = Box::new(sorted.into_iter());
        }
        in_order.filter_map(|cell| self.tile(cell))
    }

    fn tile(&self, cell: Cell) -> Option<Tile> {
        let global_id = Self::without_flips(cell.value);
        let after = self.tilesets.partition_point(|tileset| tileset.first_id <= global_id);
        let tileset = self.tilesets[..after].last()?;
        let id = global_id - tileset.first_id;
        let image = match &*tileset.images {
            TileImages::Sheet(sheet) => sheet.image(id)?,
            TileImages::Collection(images) => images.get(&id)?.clone(),
        };
        let has = |flag: u32| cell.value & flag != 0;
        let turn = |flag, degrees| if self.is_hexagonal && has(flag) { degrees } else { 0.0 };
        let flip_diagonal = !self.is_hexagonal && has(FLIP_DIAGONAL);
        let height = if flip_diagonal { image.source.width } else { image.source.height };
        let (left, bottom) = self.layout.corner(cell.cx, cell.cy);
        Some(Tile {
            x: left + tileset.offset.0,
            y: bottom - f64::from(height) + tileset.offset.1,
            flip_x: has(FLIP_X),
            flip_y: has(FLIP_Y),
            flip_diagonal,
            rotation: turn(TURN_60, 60.0) + turn(TURN_120, 120.0),
            ..image
        })
    }
}

impl Sheet {
    fn image(&self, id: u32) -> Option<Tile> {
        let edge = |first: u32, size: u32, index: u32| {
            size.checked_add(self.spacing)?.checked_mul(index)?.checked_add(first)
        };
        let x = edge(self.first.x, self.first.width, id.checked_rem(self.columns)?)?;
        let y = edge(self.first.y, self.first.height, id.checked_div(self.columns)?)?;
        let in_image = self.image_height.is_none_or(|height| y < height);
        in_image.then(|| Tile::plain(self.image.clone(), Rect { x, y, ..self.first }))
    }
}

impl GridLayout {
    fn corner(&self, cx: i32, cy: i32) -> (f64, f64) {
        let (column, row) = (f64::from(cx), f64::from(cy));
        let x = self.origin.0 + column * self.per_column.0 + row * self.per_row.0;
        let y = self.origin.1 + column * self.per_column.1 + row * self.per_row.1;
        (x + f64::from(cy & 1) * self.odd_row, y + f64::from(cx & 1) * self.odd_column)
    }
}
