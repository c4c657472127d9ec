//! The shape and the size of a Tiled object.

use undangle::Result;

use super::element::Element;
use crate::{Shape, numbers};

/// What an object has of a shape, or can inherit from a template.
#[derive(Clone, Default)]
pub(super) struct Outline {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) rotation: f64,
    /// `None` for a rectangle.
    pub(super) shape: Option<Shape>,
}

impl Outline {
    /// Reads that of an `object`, and takes what it leaves out from its template's.
    pub(super) fn read(object: &Element, template: &Self) -> Result<Self> {
        let own = object.children.iter().rev().find_map(|child| shape(child).transpose());
        let shape = own.transpose()?.or_else(|| template.shape.clone());
        let (width, height) = match shape {
            Some(Shape::Point | Shape::Polygon(_) | Shape::Polyline(_)) => (0.0, 0.0),
            _ => (object.real("width", template.width)?, object.real("height", template.height)?),
        };
        Ok(Self { width, height, rotation: object.real("rotation", template.rotation)?, shape })
    }

    /// Estimates the bytes that a copy takes.
    pub(super) fn size(&self) -> usize {
        self.shape.as_ref().map_or(0, |it| size_of_val(it.points()) + it.text().map_or(0, str::len))
    }
}

/// Gives the shape that a child of an object stands for, if any.
fn shape(element: &Element) -> Result<Option<Shape>> {
    Ok(Some(match element.name {
        "ellipse" => Shape::Ellipse,
        "capsule" => Shape::Capsule,
        "point" => Shape::Point,
        "polygon" => Shape::Polygon(points(element)?),
        "polyline" => Shape::Polyline(points(element)?),
        "text" => Shape::Text(element.text.clone()),
        _ => return Ok(None),
    }))
}

fn points(element: &Element) -> Result<Vec<(f64, f64)>> {
    let point = |text: &str| {
        let point = text.split_once(',').and_then(|(x, y)| numbers::real(x).zip(numbers::real(y)));
        point.ok_or_else(|| element.bad_value("points", text))
    };
    element.get("points").unwrap_or_default().split_ascii_whitespace().map(point).collect()
}
