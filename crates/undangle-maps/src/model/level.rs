//! One level, and where it lies among the others.

use crate::{Layer, Object, Properties};

/// A part of a [`Map`](crate::Map) that loads and unloads as one. Lengths are in pixels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Level {
    /// The prefix, then LDtk's identifier or the name of Tiled's file. Where several LDtk worlds
    /// use one identifier, those levels are called `World/Level`.
    pub name: String,
    /// Its world, in an LDtk project that has several.
    pub world: Option<String>,
    /// Its left edge in its world. The levels of LDtk's linear layouts lie end to end from 0.
    pub x: f64,
    /// Its top edge in its world.
    pub y: f64,
    /// Its width. The layers of an infinite Tiled map can reach beyond it.
    pub width: f64,
    /// Its height.
    pub height: f64,
    /// The designer's fields of the level itself.
    pub fields: Properties,
    /// The levels that LDtk lists as touching it.
    pub neighbours: Vec<Neighbour>,
    /// Its layers in drawing order, the hindmost first. Tiled's groups are replaced by their
    /// layers.
    pub layers: Vec<Layer>,
    /// The objects of all layers, in the order of the file.
    pub objects: Vec<Object>,
}

impl Level {
    /// Returns the hindmost layer with this name.
    pub fn layer(&self, name: &str) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.name == name)
    }
}

/// A level that touches another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its [name](Level::name).
    pub level: String,
    /// Where it lies, seen from the level that lists it.
    pub direction: Direction,
}

/// Where a [`Neighbour`] lies. North is up on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// Along the top edge.
    North,
    /// At the top right corner.
    NorthEast,
    /// Along the right edge.
    East,
    /// At the bottom right corner.
    SouthEast,
    /// Along the bottom edge.
    South,
    /// At the bottom left corner.
    SouthWest,
    /// Along the left edge.
    West,
    /// At the top left corner.
    NorthWest,
    /// On a higher storey of the world.
    Above,
    /// On a lower storey of the world.
    Below,
    /// On the same storey, and overlapping.
    Overlapping,
}
