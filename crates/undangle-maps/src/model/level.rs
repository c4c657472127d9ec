//! One level, and where it lies among the others.

use undangle::dynamic::Origin;

use crate::{Color, Group, Layer, Object, Properties, Tile};

/// A part of a [`Map`](crate::Map) that loads and unloads as one. Lengths are in pixels.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Level {
    /// The prefix, then LDtk's identifier or the name of Tiled's file. Where several LDtk worlds
    /// use one identifier, those levels are called `World/Level`. Where several maps of a Tiled world
    /// have one name, those are called by their paths from the world's folder.
    pub name: String,
    /// What LDtk knows it by, whatever it is called: its `iid`, or `#` and its number in an old project.
    pub id: Option<String>,
    /// The class of a Tiled map, which may be empty.
    pub class: String,
    /// The level's world, in an LDtk project that has several.
    pub world: Option<String>,
    /// The level's left edge in its world. The levels of LDtk's linear layouts lie end to end from
    /// 0.
    pub x: f64,
    /// The level's top edge in its world.
    pub y: f64,
    /// The level's storey in an LDtk world. Higher ones lie above.
    pub depth: i32,
    /// Where it begins in its own pixels. That is 0, except in an infinite Tiled map.
    pub left: f64,
    /// The same for its top edge.
    pub top: f64,
    /// The level's width, from `left`. An infinite Tiled map is as large as its cells in use.
    pub width: f64,
    /// The level's height.
    pub height: f64,
    /// The colour behind all of it.
    pub background: Option<Color>,
    /// LDtk's picture between that colour and the layers.
    pub background_image: Option<Tile>,
    /// The designer's fields of the level itself.
    pub fields: Properties,
    /// The levels of its world that touch it.
    pub neighbours: Vec<Neighbour>,
    /// The level's layers in drawing order, the hindmost first. Tiled's groups are replaced by
    /// their layers.
    pub layers: Vec<Layer>,
    /// Tiled's groups of layers, in the order of the file.
    pub groups: Vec<Group>,
    /// The objects of all layers, in the order of the file.
    pub objects: Vec<Object>,
    pub(crate) identity: Identity,
}

/// What saves know a level and its objects by.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Identity {
    /// What the ids that are made from objects' content begin with.
    pub(crate) scope: String,
    /// What the ids that are made from objects' numbers begin with.
    pub(crate) numbering: String,
    /// All of its origin but the path of its map.
    pub(crate) origin: Origin,
}

impl Level {
    /// Returns the hindmost layer with this name. [`Layer::get`] has an example.
    pub fn layer(&self, name: &str) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.name == name)
    }
}

/// A level that touches another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbour {
    /// The neighbouring level's [name](Level::name).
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
