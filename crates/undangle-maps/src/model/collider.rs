//! The collision shapes of tiles.

use crate::{Properties, Shape};

/// A shape from Tiled's collision editor; see [`Tile::colliders`](crate::Tile::colliders).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Collider {
    /// The collider's name, which may be empty.
    pub name: String,
    /// The collider's class, which may be empty.
    pub kind: String,
    /// The collider's left edge, or the place that its points are relative to.
    pub x: f64,
    /// The collider's top edge.
    pub y: f64,
    /// The collider's width; 0 for a point, a polygon or a polyline.
    pub width: f64,
    /// The collider's height.
    pub height: f64,
    /// Degrees clockwise about `x` and `y`. It is 0 for a shape that lies along the axes, and for one
    /// that is made of points.
    pub rotation: f64,
    /// The collider's outline.
    pub shape: Shape,
    /// The designer's fields.
    pub fields: Properties,
}

/// Turns a vector by degrees clockwise. Quarter turns are exact, and all are the same on every platform.
pub(crate) fn turned((x, y): (f64, f64), degrees: f64) -> (f64, f64) {
    let (sin, cos) = libm::sincos(degrees.to_radians());
    let (sin, cos) = if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) };
    (x * cos - y * sin, x * sin + y * cos)
}

impl Collider {
    /// Makes a copy whose every point is where `place` puts it. That may scale, mirror and turn.
    pub(super) fn transformed(&self, place: impl Fn((f64, f64)) -> (f64, f64)) -> Self {
        let (x, y) = place((self.x, self.y));
        let vector = |own| {
            let (right, down) = turned(own, self.rotation);
            let end = place((self.x + right, self.y + down));
            (end.0 - x, end.1 - y)
        };
        let mut copy = Self { x, y, rotation: 0.0, ..self.clone() };
        if let Shape::Polygon(points) | Shape::Polyline(points) = &mut copy.shape {
            points.iter_mut().for_each(|point| *point = vector(*point));
        }
        copy.with_sides(vector((self.width, 0.0)), vector((0.0, self.height)))
    }

    /// Becomes the box that has these two sides from its corner.
    fn with_sides(self, across: (f64, f64), down: (f64, f64)) -> Self {
        let is_along_axis = |(x, y): (f64, f64)| x == 0.0 || y == 0.0;
        if is_along_axis(across) && is_along_axis(down) {
            let (width, height) = (across.0 + down.0, across.1 + down.1);
            let (x, y) = (self.x + width.min(0.0), self.y + height.min(0.0));
            return Self { x, y, width: width.abs(), height: height.abs(), ..self };
        }
        // A mirrored box is a turned one that begins at the other end of its top side.
        if across.0 * down.1 < across.1 * down.0 {
            let from_other_end = Self { x: self.x + across.0, y: self.y + across.1, ..self };
            return from_other_end.with_sides((-across.0, -across.1), down);
        }
        let (width, height) = (libm::hypot(across.0, across.1), libm::hypot(down.0, down.1));
        let angle = if width > 0.0 {
            libm::atan2(across.1, across.0)
        } else {
            libm::atan2(-down.0, down.1)
        };
        Self { width, height, rotation: angle.to_degrees(), ..self }
    }
}
