//! What layers or tiles have in common.

use crate::Properties;

/// A group of layers, or a tileset.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Group {
    /// Its name.
    pub name: String,
    /// Its class in Tiled, which may be empty.
    pub class: String,
    /// The designer's fields, which its layers or tiles do not inherit.
    pub fields: Properties,
}
