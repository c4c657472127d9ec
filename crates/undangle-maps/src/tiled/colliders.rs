//! The collision shapes of a tile.

use std::f64::consts::TAU;

use undangle::Result;

use super::element::Element;
use super::objects::ObjectData;
use super::projection::Projection;
use crate::{Collider, Properties, Shape};

/// How many corners an ellipse gets where it has to become a polygon.
const ELLIPSE_CORNERS: u32 = 16;

/// Makes a collider in the pixels of a tile that is `tile_height` high. `grid` is its tileset's.
pub(super) fn collider(
    element: &Element,
    (data, fields): (ObjectData, Properties),
    grid: Option<&Element>,
    tile_height: f64,
) -> Result<Collider> {
    let collider = Collider {
        name: data.name,
        kind: data.class,
        x: element.real("x", 0.0)?,
        y: element.real("y", 0.0)?,
        width: data.outline.width,
        height: data.outline.height,
        rotation: data.outline.rotation,
        shape: data.outline.shape.unwrap_or(Shape::Rectangle),
        fields,
    };
    match grid.filter(|grid| grid.get("orientation") == Some("isometric")) {
        Some(grid) => {
            let cell = (grid.required_whole("width")?, grid.required_whole("height")?);
            Ok(from_isometric(collider, cell, tile_height))
        }
        None => Ok(collider),
    }
}

/// Converts a shape that is drawn on the diamond of a cell, at the foot of its tile. A rectangle or
/// an ellipse is slanted there, so it becomes a polygon.
fn from_isometric(collider: Collider, cell: (u32, u32), tile_height: f64) -> Collider {
    let Collider { width, height, .. } = collider;
    let on_ellipse = |corner| {
        let (sin, cos) = libm::sincos(f64::from(corner) * TAU / f64::from(ELLIPSE_CORNERS));
        ((1.0 + cos) * width / 2.0, (1.0 + sin) * height / 2.0)
    };
    let mut shape = match collider.shape {
        shape @ (Shape::Point | Shape::Polygon(_) | Shape::Polyline(_)) => shape,
        Shape::Ellipse => Shape::Polygon((0..ELLIPSE_CORNERS).map(on_ellipse).collect()),
        _ => Shape::Polygon(vec![(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]),
    };
    let projection = Projection::isometric(cell, 1.0);
    if let Shape::Polygon(points) | Shape::Polyline(points) = &mut shape {
        points.iter_mut().for_each(|point| *point = projection.vector(*point));
    }
    let (x, y) = projection.point((collider.x, collider.y));
    let y = y + tile_height - f64::from(cell.1);
    Collider { x, y, width: 0.0, height: 0.0, shape, ..collider }
}
