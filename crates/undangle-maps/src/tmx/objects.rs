//! Tiled's objects.

use tiled::{ObjectAlignment, ObjectShape, Orientation};
use undangle::Result;

use super::tilesets::tile_size;
use super::{Reader, widen};
use crate::{Object, Shape};

impl Reader<'_> {
    /// Adds an object to the layer that is about to be added.
    pub(super) fn add_object(&mut self, object: tiled::Object) -> Result<()> {
        let uid = match object.id() {
            0 => self.naming.uid(self.level, format_args!("#{}", self.objects.len() + 1)),
            id => self.naming.uid(self.level, id),
        };
        let (pivot_x, pivot_y) = object.get_tile().map_or((0.0, 0.0), |tile| {
            pivot(tile.get_tileset().object_alignment, object.map().orientation)
        });
        // As in the editor, a tile object has the class and the properties of its tile.
        let tile = object.get_tile().and_then(|tile| tile.get_tile());
        let kind = match &tile {
            Some(tile) if object.user_type.is_empty() => {
                self.budget.decode(tile.user_type.len())?;
                tile.user_type.clone()
            }
            _ => object.user_type.clone(),
        };
        let fields = match &tile {
            Some(tile) => self.fields_over(&object.properties, &tile.properties)?,
            None => self.fields(&object.properties)?,
        };
        let (shape, width, height) = shape_and_size(&object.shape);
        let (tile_width, tile_height) = object.get_tile().map_or((0, 0), |tile| tile_size(&tile));
        // As in the editor, a tile object without a size has its tile's.
        let or_tile = |own: f32, of_tile: u32| if own == 0.0 { of_tile.into() } else { widen(own) };
        self.objects.push(Object {
            uid,
            name: Some(object.name.clone()).filter(|name| !name.is_empty()),
            kind,
            layer: self.layers.len(),
            x: widen(object.x),
            y: widen(object.y),
            width: or_tile(width, tile_width),
            height: or_tile(height, tile_height),
            pivot_x,
            pivot_y,
            rotation: widen(object.rotation),
            shape,
            fields,
        });
        Ok(())
    }
}

fn shape_and_size(shape: &ObjectShape) -> (Shape, f32, f32) {
    let line = |points: &[(f32, f32)]| points.iter().map(|&(x, y)| (widen(x), widen(y))).collect();
    match *shape {
        ObjectShape::Rect { width, height } => (Shape::Rectangle, width, height),
        ObjectShape::Ellipse { width, height } => (Shape::Ellipse, width, height),
        ObjectShape::Capsule { width, height } => (Shape::Capsule, width, height),
        ObjectShape::Text { ref text, width, height, .. } => {
            (Shape::Text(text.clone()), width, height)
        }
        ObjectShape::Point(..) => (Shape::Point, 0.0, 0.0),
        ObjectShape::Polygon { ref points } => (Shape::Polygon(line(points)), 0.0, 0.0),
        ObjectShape::Polyline { ref points } => (Shape::Polyline(line(points)), 0.0, 0.0),
    }
}

/// Of a tile object. All others hang from their top left corner.
fn pivot(alignment: ObjectAlignment, orientation: Orientation) -> (f64, f64) {
    match alignment {
        ObjectAlignment::TopLeft => (0.0, 0.0),
        ObjectAlignment::Top => (0.5, 0.0),
        ObjectAlignment::TopRight => (1.0, 0.0),
        ObjectAlignment::Left => (0.0, 0.5),
        ObjectAlignment::Center => (0.5, 0.5),
        ObjectAlignment::Right => (1.0, 0.5),
        ObjectAlignment::Unspecified if orientation == Orientation::Isometric => (0.5, 1.0),
        ObjectAlignment::Unspecified | ObjectAlignment::BottomLeft => (0.0, 1.0),
        ObjectAlignment::Bottom => (0.5, 1.0),
        ObjectAlignment::BottomRight => (1.0, 1.0),
    }
}
