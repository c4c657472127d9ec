//! Making a map's levels those of a world.

mod blueprint;
mod fields;
mod former_ids;
mod replacement;
mod world_maps;

pub use replacement::Replacement;
