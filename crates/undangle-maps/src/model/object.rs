//! What a designer has placed in a level.

use std::fmt;

use undangle::Uid;

use crate::Properties;

/// An LDtk entity or a Tiled object. Lengths are in the level's pixels, as the file gives them.
/// On an isometric or oblique Tiled map, that is along the grid's axes and not the screen's.
///
/// It prints so that a designer can find it: `Door "cellar" at (128, 352)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// LDtk's `iid`, or else [`Uid::named`] of `map/level/number`. The number is Tiled's object
    /// id; in a file too old for ids it is `#1` for the level's first object, and so on.
    pub uid: Uid,
    /// Its name in Tiled, if it has one.
    pub name: Option<String>,
    /// LDtk's identifier or Tiled's class, which may be empty.
    pub kind: String,
    /// The index of its layer in [`Level::layers`](crate::Level::layers). That layer's offset is
    /// not part of `x` and `y`.
    pub layer: usize,
    /// How far right its pivot is.
    pub x: f64,
    /// How far down its pivot is.
    pub y: f64,
    /// Its width; 0 for a point, a polygon or a polyline.
    pub width: f64,
    /// Its height.
    pub height: f64,
    /// Which point of it `x` gives: 0 is its left edge and 1 its right.
    pub pivot_x: f64,
    /// Which point of it `y` gives: 0 is its top edge and 1 its bottom.
    pub pivot_y: f64,
    /// Degrees clockwise about the pivot.
    pub rotation: f64,
    /// Its outline.
    pub shape: Shape,
    /// The designer's fields, with those that it inherits from its template and its tile.
    pub fields: Properties,
}

/// The outline of an [`Object`]. LDtk has only rectangles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// Its whole width and height.
    Rectangle,
    /// The ellipse that fits its width and height.
    Ellipse,
    /// A rectangle whose short sides are half circles.
    Capsule,
    /// Only a position.
    Point,
    /// A closed line through these points, which are relative to the object's position.
    Polygon(Vec<(f64, f64)>),
    /// An open line through these points, such as a patrol route.
    Polyline(Vec<(f64, f64)>),
    /// A rectangle with this text in it.
    Text(String),
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.kind.is_empty() { "object" } else { &self.kind })?;
        if let Some(name) = &self.name {
            write!(f, " {name:?}")?;
        }
        write!(f, " at ({}, {})", self.x, self.y)
    }
}
