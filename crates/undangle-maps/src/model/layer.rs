//! A layer: cells to collide with, and tiles to draw.

use std::ops::Range;
use std::sync::Arc;

use super::{Cells, TileLookup};
use crate::{Properties, Tile};

/// One layer of a [`Level`](crate::Level). In a Tiled group, its offset, opacity and visibility
/// include the group's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layer {
    /// Its name, which Tiled does not keep unique.
    pub name: String,
    /// What it is for.
    pub kind: LayerKind,
    /// The width of a cell in pixels.
    pub cell_width: u32,
    /// The height of a cell in pixels.
    pub cell_height: u32,
    /// How many pixels it is moved to the right.
    pub offset_x: f64,
    /// How many pixels it is moved down.
    pub offset_y: f64,
    /// How opaque it is, from 0 to 1.
    pub opacity: f64,
    /// Whether the editor shows it. A hidden layer has its cells, tiles and objects all the same.
    pub visible: bool,
    /// The designer's fields of a Tiled layer.
    pub fields: Properties,
    pub(crate) cells: Cells,
    pub(crate) tiles: TileSource,
}

/// What a [`Layer`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayerKind {
    /// LDtk's IntGrid: numbers of the designer's, and perhaps tiles that rules made from them.
    Grid,
    /// Tiles, placed by hand or by rules.
    Tiles,
    /// Only [objects](crate::Object::layer).
    Objects,
    /// One image, which is its only tile.
    Image,
}

/// Where a layer's tiles come from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TileSource {
    Listed(Vec<Tile>),
    /// One for each cell, made when asked for: a tile is many times the size of a cell.
    Cells(Arc<TileLookup>),
}

impl Layer {
    /// Returns the value of the cell in column `cx` and row `cy`: 0 if it is empty, and `None`
    /// outside [`columns`](Self::columns) and [`rows`](Self::rows).
    ///
    /// In a [grid](LayerKind::Grid) it is the designer's number. Among LDtk's tiles it is the id
    /// of the topmost plus 1, and among Tiled's the global tile id, without its flips.
    pub fn get(&self, cx: i32, cy: i32) -> Option<u32> {
        let value = self.cells.get(cx, cy)?;
        Some(match self.tiles {
            TileSource::Listed(_) => value,
            TileSource::Cells(_) => TileLookup::without_flips(value),
        })
    }

    /// Returns the columns that it has. They start at 0, except in an infinite Tiled map, where
    /// they span the cells in use.
    pub fn columns(&self) -> Range<i32> {
        self.cells.columns.clone()
    }

    /// Returns the rows that it has, as for [`columns`](Self::columns).
    pub fn rows(&self) -> Range<i32> {
        self.cells.rows.clone()
    }

    /// Lists the tiles to draw, the hindmost first; for Tiled, row by row. A cell whose tile is in
    /// no tileset is left out.
    pub fn tiles(&self) -> impl Iterator<Item = Tile> + Send + '_ {
        let tiles: Box<dyn Iterator<Item = Tile> + Send> = match &self.tiles {
            TileSource::Listed(tiles) => Box::new(tiles.iter().cloned()),
            TileSource::Cells(lookup) => Box::new(lookup.tiles(&self.cells)),
        };
        tiles.map(|tile| tile.moved(self.offset_x, self.offset_y))
    }
}
