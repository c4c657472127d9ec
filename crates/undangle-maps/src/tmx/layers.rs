//! Tiled's tree of layers, as a list.

use std::sync::Arc;

use tiled::LayerType;
use undangle::Result;

use super::{Reader, tilesets, widen};
use crate::model::{Art, Cells};
use crate::{Layer, LayerKind};

/// What a group passes on to its layers.
#[derive(Clone, Copy)]
pub(super) struct Look {
    offset_x: f64,
    offset_y: f64,
    opacity: f64,
    visible: bool,
}

impl Look {
    pub(super) const PLAIN: Self =
        Self { offset_x: 0.0, offset_y: 0.0, opacity: 1.0, visible: true };
}

impl Reader<'_> {
    pub(super) fn add_layer(&mut self, layer: tiled::Layer, outer: Look) -> Result<()> {
        let look = Look {
            offset_x: outer.offset_x + widen(layer.offset_x),
            offset_y: outer.offset_y + widen(layer.offset_y),
            opacity: outer.opacity * widen(layer.opacity),
            visible: outer.visible && layer.visible,
        };
        let (kind, cells, art) = match layer.layer_type() {
            LayerType::Group(group) => {
                return group.layers().try_for_each(|inner| self.add_layer(inner, look));
            }
            LayerType::Tiles(_) => {
                let cells = self.cells.next().unwrap_or_else(Cells::none);
                (LayerKind::Tiles, cells, Art::OfCells(Arc::clone(&self.palette)))
            }
            LayerType::Objects(group) => {
                group.objects().try_for_each(|object| self.add_object(object))?;
                (LayerKind::Objects, Cells::none(), Art::Listed(Vec::new()))
            }
            LayerType::Image(picture) => {
                let tiles = picture.image.iter().map(tilesets::whole_image).collect();
                (LayerKind::Image, Cells::none(), Art::Listed(tiles))
            }
        };
        self.layers.push(Layer {
            name: layer.name.clone(),
            kind,
            cell_width: layer.map().tile_width,
            cell_height: layer.map().tile_height,
            offset_x: look.offset_x,
            offset_y: look.offset_y,
            opacity: look.opacity,
            visible: look.visible,
            fields: self.fields(&layer.properties)?,
            cells,
            art,
        });
        Ok(())
    }
}
