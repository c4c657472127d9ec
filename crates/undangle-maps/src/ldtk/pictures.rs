//! Where LDtk draws the picture of an entity, and the background of a level.

use std::sync::Arc;

use super::schema;
use crate::numbers::Real;
use crate::{Fill, Object, Rect, Tile};

/// Fits a tile to its entity, as the entity's definition says.
pub(super) fn of_entity(
    mut tile: Tile,
    entity: &Object,
    definition: &schema::EntityDefinition,
) -> Tile {
    let (own, room) = ((tile.width, tile.height), (entity.width, entity.height));
    let (across, down) = tile.scale_for(room);
    let scaled = |scale: f64| (own.0 * scale, own.1 * scale);
    (tile.width, tile.height) = match definition.tile_render_mode.as_deref().unwrap_or_default() {
        "FitInside" => scaled(across.min(down)),
        "FullSizeUncropped" => own,
        // The second is the name of the first before LDtk 1.0.
        "FullSizeCropped" | "Crop" => {
            let size = (own.0.min(room.0), own.1.min(room.1));
            tile.source = crop(tile.source, size, (0.0, 0.0));
            size
        }
        "Cover" => {
            let scale = across.max(down);
            tile.source = crop(
                tile.source,
                (room.0 / scale, room.1 / scale),
                (entity.pivot_x, entity.pivot_y),
            );
            room
        }
        "Repeat" => {
            tile.fill = Fill::Repeat;
            room
        }
        "NineSlice" => {
            let borders = definition.nine_slice_borders.as_deref().unwrap_or_default();
            tile.fill = borders.try_into().map_or(Fill::Stretch, Fill::NineSlice);
            room
        }
        _ => room,
    };
    Tile {
        x: entity.x + entity.offset_x - entity.pivot_x * tile.width,
        y: entity.y + entity.offset_y - entity.pivot_y * tile.height,
        opacity: definition.tile_opacity.map_or(1.0, |Real(it)| it),
        ..tile
    }
}

/// Cuts a rectangle down to a size, to the nearest pixel. The point `pivot` of it stays.
fn crop(source: Rect, size: (f64, f64), pivot: (f64, f64)) -> Rect {
    let along = |start: u32, own: u32, wanted: f64, pivot: f64| {
        let length = own.min(wanted.round() as u32);
        (start.saturating_add((f64::from(own - length) * pivot).round() as u32), length)
    };
    let (x, width) = along(source.x, source.width, size.0, pivot.0);
    let (y, height) = along(source.y, source.height, size.1, pivot.1);
    Rect { x, y, width, height }
}

/// Places a level's background. LDtk gives no place for an image that it could not open.
pub(super) fn background(image: Arc<str>, level: &schema::Level) -> Option<Tile> {
    let place = level.background_place.as_ref()?;
    let ([x, y], [scale_x, scale_y]) = (known(place.top_left_px)?, known(place.scale)?);
    let crop = known(place.crop_rect)?;
    let [left, top, width, height] = crop.map(|pixels| pixels.round() as u32);
    let tile = Tile::plain(Some(image), Rect { x: left, y: top, width, height });
    if level.bg_pos.as_deref() == Some("Repeat") {
        return Some(Tile {
            width: level.px_wid.0,
            height: level.px_hei.0,
            fill: Fill::Repeat,
            ..tile
        });
    }
    let [.., width, height] = crop;
    Some(Tile { x, y, width: width * scale_x, height: height * scale_y, ..tile })
}

fn known<const N: usize>(numbers: [Option<Real>; N]) -> Option<[f64; N]> {
    numbers.iter().all(Option::is_some).then(|| numbers.map(|it| it.unwrap_or_default().0))
}
