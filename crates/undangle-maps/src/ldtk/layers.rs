//! The cells and tiles of an LDtk layer.

use std::mem;

use undangle::Result;

use super::tilesets::Tileset;
use super::{Reader, schema};
use crate::errors::invalid;
use crate::model::{Cell, Cells, TileSource};
use crate::{Layer, LayerKind, Level, Parallax, Tile};

impl Reader<'_, '_> {
    pub(super) fn layer(&mut self, layer: &mut schema::Layer, level: &Level) -> Result<Layer> {
        let (Ok(columns), Ok(rows)) = (layer.columns.try_into(), layer.rows.try_into()) else {
            return Err(invalid(format_args!("it cannot be {} by {}", layer.columns, layer.rows)));
        };
        let (kind, cells) = match layer.kind.as_str() {
            "IntGrid" => (LayerKind::Grid, grid_cells(layer, columns, rows)?),
            "Entities" => (LayerKind::Objects, Cells::none()),
            _ => (LayerKind::Tiles, Cells::sparse(0..columns, 0..rows, tile_cells(layer))),
        };
        let definition = layer.layer_def_uid.and_then(|uid| self.layers.get(&uid));
        let definition = definition.copied().unwrap_or_default();
        let (tiles, topmost) = self.tiles(layer, definition)?;
        Ok(Layer {
            id: layer.layer_def_uid,
            offset_x: layer.offset_x.0,
            offset_y: layer.offset_y.0,
            opacity: layer.opacity.unwrap_or(1.0),
            visible: layer.visible.unwrap_or(true),
            parallax: parallax(definition, level),
            cells,
            tiles: TileSource::Listed(tiles, Cells::sparse(0..columns, 0..rows, topmost)),
            ..Layer::new(&layer.identifier, kind, (layer.grid_size, layer.grid_size))
        })
    }

    /// Lists the tiles that have a picture, and a cell for each that has its position among them.
    fn tiles(
        &mut self,
        layer: &schema::Layer,
        definition: schema::LayerDefinition,
    ) -> Result<(Vec<Tile>, Vec<Cell>)> {
        let undefined = Tileset::of_image(self.image(layer.image.as_deref())?);
        let tileset = self.tileset(layer.tileset).unwrap_or(&undefined);
        let size = tileset.tile_size.unwrap_or(layer.grid_size).into();
        // A rule has put its tiles where they belong already.
        let spare = f64::from(layer.grid_size) - size as f64;
        let pivot = (definition.tile_pivot_x.0 * spare, definition.tile_pivot_y.0 * spare);
        let by_rules = layer.auto_layer_tiles.iter().map(|tile| (tile, (0.0, 0.0)));

        let (mut tiles, mut cells) = (Vec::new(), Vec::new());
        for (written, (right, down)) in
            by_rules.chain(layer.grid_tiles.iter().map(|it| (it, pivot)))
        {
            let Some([Some(x), Some(y)]) = written.src else { continue };
            let Some(tile) = tileset.tile([x, y, size, size], written.id) else { continue };
            tiles.push(Tile {
                image: tile.image.or_else(|| undefined.image.clone()),
                x: f64::from(written.px[0]) + right,
                y: f64::from(written.px[1]) + down,
                flip_x: written.flips & 1 != 0,
                flip_y: written.flips & 2 != 0,
                opacity: written.opacity.unwrap_or(1.0),
                ..tile
            });
            cells.extend(cell(layer, written, tiles.len() as u32));
        }
        Ok((tiles, cells))
    }
}

/// LDtk shrinks a layer towards the level's corner, or else keeps it in place about its middle.
fn parallax(definition: schema::LayerDefinition, level: &Level) -> Parallax {
    const SMALLEST_SCALE: f64 = 0.01;
    let factor_x = 1.0 - definition.parallax_factor_x.0;
    let plain = Parallax {
        factor_x,
        factor_y: 1.0 - definition.parallax_factor_y.0,
        ..Parallax::default()
    };
    match definition.parallax_scaling {
        true => Parallax { scale: factor_x.max(SMALLEST_SCALE), ..plain },
        false => Parallax { origin_x: level.width / 2.0, origin_y: level.height / 2.0, ..plain },
    }
}

fn grid_cells(layer: &mut schema::Layer, columns: i32, rows: i32) -> Result<Cells> {
    let values = mem::take(&mut layer.int_grid_csv);
    if values.is_empty() {
        let cells = layer.int_grid.iter().flatten().filter_map(|cell| {
            Some(Cell {
                cx: cell.coord_id.checked_rem(layer.columns)?.try_into().ok()?,
                cy: cell.coord_id.checked_div(layer.columns)?.try_into().ok()?,
                value: cell.value.saturating_add(1),
            })
        });
        return Ok(Cells::sparse(0..columns, 0..rows, cells.collect()));
    }
    let count = values.len();
    if count as u64 != u64::from(layer.columns) * u64::from(layer.rows) {
        return Err(invalid(format_args!("it is {columns} by {rows}, but has {count} cells")));
    }
    Ok(Cells::dense(columns, rows, values))
}

fn tile_cells(layer: &schema::Layer) -> Vec<Cell> {
    let tiles = layer.auto_layer_tiles.iter().chain(&layer.grid_tiles);
    let value = |tile: &schema::Tile| u32::try_from(tile.id.unwrap_or(0)).ok()?.checked_add(1);
    tiles.filter_map(|tile| cell(layer, tile, value(tile)?)).collect()
}

/// Makes a cell with this value where a tile is.
fn cell(layer: &schema::Layer, tile: &schema::Tile, value: u32) -> Option<Cell> {
    let size = i32::try_from(layer.grid_size).unwrap_or(i32::MAX);
    let [cx, cy] = tile.px.map(|pixels| pixels.checked_div_euclid(size));
    Some(Cell { cx: cx?, cy: cy?, value })
}
