//! What a map holds, whichever editor made it.

mod cells;
mod collider;
mod color;
mod group;
mod layer;
mod level;
mod map;
mod object;
mod property;
mod shape;
mod tile;
mod tile_lookup;
mod tileset;

pub(crate) use cells::{Cell, Cells};
pub use collider::Collider;
pub(crate) use collider::turned;
pub use color::Color;
pub use group::Group;
pub(crate) use layer::TileSource;
pub use layer::{Layer, LayerKind, Parallax};
pub(crate) use level::Identity;
pub use level::{Direction, Level, Neighbour};
pub use map::{BrokenLink, Map};
pub use object::Object;
pub use property::{Properties, Property};
pub use shape::Shape;
pub use tile::{Fill, Frame, Rect, Tile, TileDetails};
pub(crate) use tile_lookup::{GridLayout, TileLookup};
pub(crate) use tileset::{Sheet, TileImages, Tileset};
