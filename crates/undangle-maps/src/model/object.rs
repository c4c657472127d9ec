//! What a designer has placed in a level.

use std::fmt;

use undangle::Uid;

use crate::{Properties, Shape, Tile};

/// An LDtk entity or a Tiled object. Lengths are in the level's pixels, as the file gives them.
/// On an isometric or oblique Tiled map, that is along the grid's axes and not the screen's.
///
/// It prints so that a designer can find it: `Door "cellar" at (128, 352)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// LDtk's `iid`, or [`Uid::named`] of `map/level/id` for Tiled. An object that has no id in its
    /// file, or shares one, gets one that is made from all that the designer has given it.
    pub uid: Uid,
    /// The object's name in Tiled, if it has one.
    pub name: Option<String>,
    /// LDtk's identifier or Tiled's class, which may be empty.
    pub kind: String,
    /// The index of its layer in [`Level::layers`](crate::Level::layers).
    pub layer: usize,
    /// How far right its pivot is.
    pub x: f64,
    /// How far down its pivot is.
    pub y: f64,
    /// What its layer and that layer's groups add to `x`, along the same axis.
    pub offset_x: f64,
    /// What they add to `y`.
    pub offset_y: f64,
    /// The object's width; 0 for a point, a polygon or a polyline.
    pub width: f64,
    /// The object's height.
    pub height: f64,
    /// Which point of it `x` gives: 0 is its left edge and 1 its right.
    pub pivot_x: f64,
    /// Which point of it `y` gives: 0 is its top edge and 1 its bottom.
    pub pivot_y: f64,
    /// Degrees clockwise about the pivot.
    pub rotation: f64,
    /// The object's outline.
    pub shape: Shape,
    /// Whether the editor shows it, and its layer too.
    pub visible: bool,
    /// The tags of an LDtk entity.
    pub tags: Vec<String>,
    /// The object's picture, where the editor draws it.
    pub tile: Option<Box<Tile>>,
    /// The designer's fields, with those that it inherits from its template, its tile and its class.
    pub fields: Properties,
    /// Whether its id is made from its content.
    pub(crate) has_derived_id: bool,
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
