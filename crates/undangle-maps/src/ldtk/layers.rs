//! The cells and tiles of an LDtk layer.

use std::mem;

use undangle::Result;

use super::{Reader, schema};
use crate::errors::invalid;
use crate::model::{Cell, Cells, TileSource};
use crate::{Layer, LayerKind, Properties, Rect, Tile};

impl Reader<'_, '_> {
    pub(super) fn layer(&mut self, layer: &mut schema::Layer) -> Result<Layer> {
        let (Ok(columns), Ok(rows)) = (layer.columns.try_into(), layer.rows.try_into()) else {
            return Err(invalid(format_args!("it cannot be {} by {}", layer.columns, layer.rows)));
        };
        let (kind, cells) = match layer.kind.as_str() {
            "IntGrid" => (LayerKind::Grid, grid_cells(layer, columns, rows)?),
            "Entities" => (LayerKind::Objects, Cells::none()),
            _ => (LayerKind::Tiles, Cells::sparse(0..columns, 0..rows, tile_cells(layer))),
        };
        Ok(Layer {
            name: layer.identifier.clone(),
            kind,
            cell_width: layer.grid_size,
            cell_height: layer.grid_size,
            offset_x: layer.offset_x,
            offset_y: layer.offset_y,
            opacity: layer.opacity.unwrap_or(1.0),
            visible: layer.visible.unwrap_or(true),
            fields: Properties::default(),
            cells,
            tiles: TileSource::Listed(self.tiles(layer)?),
        })
    }

    fn tiles(&mut self, layer: &schema::Layer) -> Result<Vec<Tile>> {
        let tileset = layer.tileset.and_then(|uid| self.tilesets.get(&uid));
        let tileset = tileset.cloned().unwrap_or_default();
        let image = match tileset.image {
            None => self.image(layer.image.as_deref())?,
            defined => defined,
        };
        let size = tileset.tile_size.unwrap_or(layer.grid_size);
        let source = |[x, y]: [u32; 2]| Rect { x, y, width: size, height: size };
        let tiles = written_tiles(layer).map(|tile| Tile {
            x: tile.px[0].into(),
            y: tile.px[1].into(),
            flip_x: tile.flips & 1 != 0,
            flip_y: tile.flips & 2 != 0,
            opacity: tile.opacity.unwrap_or(1.0),
            ..Tile::plain(image.clone(), source(tile.src))
        });
        Ok(tiles.collect())
    }
}

fn written_tiles<'a>(layer: &'a schema::Layer) -> impl Iterator<Item = &'a schema::Tile> {
    layer.auto_layer_tiles.iter().chain(&layer.grid_tiles)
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
    let size = i32::try_from(layer.grid_size).unwrap_or(i32::MAX);
    let cells = written_tiles(layer).filter_map(|tile| {
        Some(Cell {
            cx: tile.px[0].checked_div_euclid(size)?,
            cy: tile.px[1].checked_div_euclid(size)?,
            value: tile.id.saturating_add(1),
        })
    });
    cells.collect()
}
