//! Tiled's tilesets, cut down to what drawing needs.

use std::collections::HashMap;
use std::sync::Arc;

use undangle::Result;

use crate::limits::Budget;
use crate::model::{Pictures, Sheet, Tileset};
use crate::{Rect, Tile};

/// The map's tilesets, sorted by their first ids.
pub(super) fn convert(
    map: &tiled::Map,
    first_ids: &[u32],
    budget: &mut Budget,
) -> Result<Vec<Tileset>> {
    let mut tilesets = Vec::new();
    for (tileset, &first_id) in map.tilesets().iter().zip(first_ids) {
        let pictures = match &tileset.image {
            Some(image) => Pictures::Sheet(sheet(tileset, image)),
            None => Pictures::Collection(collection(tileset, budget)?),
        };
        let offset = (tileset.offset_x.into(), tileset.offset_y.into());
        tilesets.push(Tileset { first_id, offset, pictures });
    }
    tilesets.sort_by_key(|tileset| tileset.first_id);
    Ok(tilesets)
}

fn sheet(tileset: &tiled::Tileset, image: &tiled::Image) -> Sheet {
    let &tiled::Tileset { tile_width, tile_height, margin, spacing, .. } = tileset;
    let columns = match tileset.columns {
        // Older files do not say.
        0 => {
            let room = pixels(image.width).saturating_sub(margin).saturating_add(spacing);
            room.checked_div(tile_width.saturating_add(spacing)).unwrap_or(0)
        }
        columns => columns,
    };
    Sheet {
        image: path(image),
        image_height: Some(pixels(image.height)).filter(|&height| height > 0),
        first: Rect { x: margin, y: margin, width: tile_width, height: tile_height },
        spacing,
        columns,
    }
}

fn collection(tileset: &tiled::Tileset, budget: &mut Budget) -> Result<HashMap<u32, Tile>> {
    let mut pictures = HashMap::new();
    for (id, tile) in tileset.tiles() {
        // A map can name one large tileset many times.
        let path_length = tile.image.as_ref().map_or(0, |image| image.source.as_os_str().len());
        budget.decode(size_of::<Tile>() + path_length)?;
        if let (Some(image), Some(part)) = (&tile.image, tile.image_rect) {
            let [x, y, width, height] = [part.x, part.y, part.width, part.height].map(pixels);
            pictures.insert(id, Tile::plain(path(image), Rect { x, y, width, height }));
        }
    }
    Ok(pictures)
}

pub(super) fn tile_size(tile: &tiled::ObjectTile) -> (u32, u32) {
    match tile.get_tile().and_then(|tile| tile.image_rect) {
        Some(own) => (pixels(own.width), pixels(own.height)),
        None => (tile.get_tileset().tile_width, tile.get_tileset().tile_height),
    }
}

pub(super) fn whole_image(image: &tiled::Image) -> Tile {
    let (width, height) = (pixels(image.width), pixels(image.height));
    Tile::plain(path(image), Rect { x: 0, y: 0, width, height })
}

fn path(image: &tiled::Image) -> Option<Arc<str>> {
    image.source.to_str().filter(|path| !path.is_empty()).map(Arc::from)
}

fn pixels(length: i32) -> u32 {
    length.try_into().unwrap_or(0)
}
