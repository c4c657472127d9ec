//! A Tiled tileset, whichever ids a map or a template gives to its tiles.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Group, Rect, Tile, TileDetails};

#[derive(Debug, PartialEq)]
pub(crate) struct Tileset {
    pub(crate) group: Arc<Group>,
    pub(crate) images: TileImages,
    /// Those of the tiles that have any.
    pub(crate) details: HashMap<u32, Arc<TileDetails>>,
    /// How far its tiles are drawn from their places.
    pub(crate) offset: (f64, f64),
    /// Whether a tile layer draws its tiles at the size of a cell.
    pub(crate) fits_grid: bool,
    /// Whether a tile that is drawn at another size keeps its proportions.
    pub(crate) keeps_aspect: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum TileImages {
    Sheet(Sheet),
    Collection(HashMap<u32, Tile>),
}

/// One image, cut into tiles of one size.
#[derive(Debug, PartialEq)]
pub(crate) struct Sheet {
    /// Tile 0.
    pub(crate) first: Tile,
    /// The image's height, if it is known.
    pub(crate) image_height: Option<u32>,
    pub(crate) spacing: u32,
    pub(crate) columns: u32,
}

impl Tileset {
    /// Returns a tile at its own size and at the origin, if it has a picture.
    pub(crate) fn tile(&self, id: u32) -> Option<Tile> {
        let mut tile = self.images.get(id)?;
        tile.tileset = Arc::clone(&self.group);
        if let Some(details) = self.details.get(&id) {
            tile.details = Arc::clone(details);
        }
        Some(tile)
    }

    /// Fits one of its tiles into a box of this size at the origin, and moves it by the offset.
    pub(crate) fn fit(&self, tile: Tile, size: (f64, f64)) -> Tile {
        let (mut scale, (mut width, mut height)) = (tile.scale_for(size), size);
        if self.keeps_aspect {
            scale = (scale.0.min(scale.1), scale.0.min(scale.1));
            (width, height) = (tile.width * scale.0, tile.height * scale.1);
        }
        let x = (size.0 - width) / 2.0 + self.offset.0 * scale.0;
        let y = (size.1 - height) / 2.0 + self.offset.1 * scale.1;
        Tile { x, y, width, height, ..tile }
    }
}

impl TileImages {
    /// Returns the picture of a tile, without what else its tileset says of it.
    pub(crate) fn get(&self, id: u32) -> Option<Tile> {
        match self {
            Self::Sheet(sheet) => sheet.get(id),
            Self::Collection(images) => images.get(&id).cloned(),
        }
    }
}

impl Sheet {
    fn get(&self, id: u32) -> Option<Tile> {
        let first = self.first.source;
        let edge = |first: u32, size: u32, index: u32| {
            size.checked_add(self.spacing)?.checked_mul(index)?.checked_add(first)
        };
        let x = edge(first.x, first.width, id.checked_rem(self.columns)?)?;
        let y = edge(first.y, first.height, id.checked_div(self.columns)?)?;
        let in_image = self.image_height.is_none_or(|height| y < height);
        in_image.then(|| Tile { source: Rect { x, y, ..first }, ..self.first.clone() })
    }
}
