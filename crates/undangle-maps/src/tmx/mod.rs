//! Reads a Tiled map: [`screen`] makes its files safe, the `tiled` crate parses them and applies
//! templates, and a [`Reader`] turns the result into a level.

mod data;
mod document;
mod geometry;
mod layers;
mod objects;
mod properties;
mod screen;
mod tilesets;
mod vocabulary;
mod xml;

use std::sync::Arc;
use std::vec;

use undangle::Result;

use self::screen::Screened;
use crate::files::Files;
use crate::limits::Budget;
use crate::model::{Cells, Palette};
use crate::open::Naming;
use crate::{Layer, Level, Object};

struct Reader<'a> {
    naming: Naming<'a>,
    level: &'a str,
    budget: &'a mut Budget,
    palette: Arc<Palette>,
    /// Of the tile layers that are still to come.
    cells: vec::IntoIter<Cells>,
    layers: Vec<Layer>,
    objects: Vec<Object>,
}

pub(crate) fn read(path: &str, naming: Naming, files: &mut Files) -> Result<Level> {
    let Screened { documents, map, cells, first_ids } = screen::screen(path, files)?;
    let map = document::parse(&documents, map)?;
    drop(documents);
    level(&map, cells, &first_ids, naming, &mut files.budget).map_err(|error| error.context(path))
}

fn level(
    map: &tiled::Map,
    cells: Vec<Cells>,
    first_ids: &[u32],
    naming: Naming,
    budget: &mut Budget,
) -> Result<Level> {
    let name = naming.level(naming.map)?;
    let tilesets = tilesets::convert(map, first_ids, budget)?;
    let (lattice, (width, height)) = geometry::lattice_and_size(map);
    let is_hexagonal = map.orientation == tiled::Orientation::Hexagonal;
    let mut reader = Reader {
        naming,
        level: &name,
        budget,
        palette: Arc::new(Palette { tilesets, lattice, is_hexagonal }),
        cells: cells.into_iter(),
        layers: Vec::new(),
        objects: Vec::new(),
    };
    for layer in map.layers() {
        reader.add_layer(layer, layers::Look::PLAIN)?;
    }
    let fields = reader.fields(&map.properties)?;
    let Reader { layers, objects, .. } = reader;
    let neighbours = Vec::new();
    Ok(Level {
        name,
        world: None,
        x: 0.0,
        y: 0.0,
        width,
        height,
        fields,
        neighbours,
        layers,
        objects,
    })
}

/// The number that the file had, as far as 32 bits have kept it: 0.1, not 0.10000000149.
fn widen(number: f32) -> f64 {
    if number.fract() == 0.0 {
        return number.into();
    }
    number.to_string().parse().unwrap_or(number.into())
}
