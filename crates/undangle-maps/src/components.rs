//! The components that a map's entities have.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use undangle::reflect::Value;
use undangle::{Reflect, Result};

use crate::{Level, Object};

/// Where and as what the designer has placed an entity. Lengths are in the level's pixels. It
/// changes only when the map does. [`Map::add_to`](crate::Map::add_to) has an example.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placed {
    /// LDtk's identifier or Tiled's class, which may be empty.
    pub kind: String,
    /// The level that it was placed in, wherever it is now.
    pub level: String,
    /// The name of its layer.
    pub layer: String,
    /// How far right its pivot is, with the offsets of its layer and of that layer's groups.
    pub x: f64,
    /// How far down its pivot is.
    pub y: f64,
    /// The object's width.
    pub width: f64,
    /// The object's height.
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
    /// Whether the editor shows it, and its layer too.
    pub visible: bool,
    /// The tags of an LDtk entity.
    pub tags: Vec<String>,
}

/// An object of an older save, which lacks `visible`, is visible.
impl Default for Placed {
    fn default() -> Self {
        let (kind, level, layer, shape, points, text, tags) = Default::default();
        let [x, y, width, height, pivot_x, pivot_y, rotation] = [0.0; 7];
        Self {
            kind,
            level,
            layer,
            x,
            y,
            width,
            height,
            pivot_x,
            pivot_y,
            rotation,
            shape,
            points,
            text,
            visible: true,
            tags,
        }
    }
}

impl Placed {
    pub(crate) fn of(level: &Level, object: &Object) -> Self {
        Self {
            kind: object.kind.clone(),
            level: level.name.clone(),
            layer: level.layers[object.layer].name.clone(),
            x: object.x + object.offset_x,
            y: object.y + object.offset_y,
            width: object.width,
            height: object.height,
            pivot_x: object.pivot_x,
            pivot_y: object.pivot_y,
            rotation: object.rotation,
            shape: object.shape.name().to_owned(),
            points: object.shape.points().to_vec(),
            text: object.shape.text().map(str::to_owned),
            visible: object.visible,
            tags: object.tags.clone(),
        }
    }
}

/// The designer's fields of an entity, by name, without those that are null. A link is a handle.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(transparent)]
pub struct Fields(pub BTreeMap<String, Value>);

impl Fields {
    /// Copies the fields into a serde type, in which a link is an [`Entity`](undangle::Entity), an
    /// enum's value is a variant, and a field that may be null is an `Option`. The error names the
    /// field at fault.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_maps::{Fields, Map};
    /// # let file = r#"
    /// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
    /// #       <objectgroup><object id="1" type="Chest"><properties>
    /// #         <property name="gold" type="int" value="30"/>
    /// #       </properties></object></objectgroup>
    /// #     </map>"#;
    /// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
    /// # let mut world = World::new();
    /// # map.add_to(&mut world)?;
    /// #[derive(serde::Deserialize)]
    /// struct Chest { gold: u32, key: Option<Entity> }
    ///
    /// world.load_level("cellar")?; // Its one object has a field `gold` of 30.
    /// let chest: Chest = world.query::<&Fields>().single()?.read()?;
    /// assert_eq!((chest.gold, chest.key), (30, None));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let entry = |(name, value): (&String, &Value)| (Value::Text(name.clone()), value.clone());
        Value::Map(self.0.iter().map(entry).collect()).into_serde()
    }
}
