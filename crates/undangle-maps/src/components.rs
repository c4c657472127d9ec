//! The components that a map's entities have.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use undangle::reflect::Value;
use undangle::{Reflect, Result};

/// Where and as what the designer has placed an entity. Lengths are in the level's pixels, as the
/// file gives them. The runtime never changes it.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Placed {
    /// LDtk's identifier or Tiled's class, which may be empty.
    pub kind: String,
    /// The level that it was placed in, wherever it is now.
    pub level: String,
    /// The name of its layer.
    pub layer: String,
    /// How far right its pivot is.
    pub x: f64,
    /// How far down its pivot is.
    pub y: f64,
    /// Its width.
    pub width: f64,
    /// Its height.
    pub height: f64,
    /// Which point of it `x` gives: 0 is its left edge and 1 its right.
    pub pivot_x: f64,
    /// Which point of it `y` gives: 0 is its top edge and 1 its bottom.
    pub pivot_y: f64,
    /// Degrees clockwise about the pivot.
    pub rotation: f64,
    /// "rectangle", "ellipse", "capsule", "point", "polygon", "polyline" or "text".
    pub shape: String,
    /// The corners of a polygon or a polyline, relative to `x` and `y`.
    pub points: Vec<(f64, f64)>,
    /// The text of a text object.
    pub text: Option<String>,
}

/// The designer's fields of an entity, by name, without those that are null. A link is a handle.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(transparent)]
pub struct Fields(pub BTreeMap<String, Value>);

impl Fields {
    /// Copies the fields into a serde type, in which a link is an [`Entity`](undangle::Entity), an
    /// enum's value is a variant, and a field that may be null is an `Option`. The error names the
    /// field at fault.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let entry = |(name, value): (&String, &Value)| (Value::Text(name.clone()), value.clone());
        Value::Map(self.0.iter().map(entry).collect()).into_serde()
    }
}
