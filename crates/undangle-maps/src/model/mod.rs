//! What a map holds, whichever editor made it.

mod cells;
mod layer;
mod level;
mod map;
mod object;
mod palette;
mod property;
mod tile;

pub(crate) use cells::{Cell, Cells};
pub(crate) use layer::Art;
pub use layer::{Layer, LayerKind};
pub use level::{Direction, Level, Neighbour};
pub use map::{BrokenLink, Map};
pub use object::{Object, Shape};
pub(crate) use palette::{Lattice, Palette, Pictures, Sheet, Tileset};
pub use property::{Properties, Property};
pub use tile::{Rect, Tile};
