//! What a map holds, whichever editor made it.

mod cells;
mod layer;
mod level;
mod map;
mod object;
mod property;
mod tile;
mod tile_lookup;

pub(crate) use cells::{Cell, Cells};
pub(crate) use layer::TileSource;
pub use layer::{Layer, LayerKind};
pub use level::{Direction, Level, Neighbour};
pub use map::{BrokenLink, Map};
pub use object::{Object, Shape};
pub use property::{Properties, Property};
pub use tile::{Rect, Tile};
pub(crate) use tile_lookup::{GridLayout, Sheet, TileImages, TileLookup, Tileset};
