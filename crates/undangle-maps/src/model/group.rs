//! What layers or tiles have in common.

use crate::Properties;

/// A group of layers, or a tileset.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Group {
    /// The group's or the tileset's name.
    pub name: String,
    /// The group's or the tileset's class in Tiled, which may be empty.
    pub class: String,
    /// The designer's fields, which its layers or tiles do not inherit.
    pub fields: Properties,
}
