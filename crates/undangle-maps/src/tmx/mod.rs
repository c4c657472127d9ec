//! Reads a Tiled map, with its tilesets and templates, in one pass over each file.
//!
//! A map names templates and tilesets, a template names tilesets, and a tileset names nothing that
//! is opened. So files cannot name each other in a circle.
//!
//! The `tiled` crate is not used because it trusts its input: it recurses without bound, allocates
//! what `tilecount` says, and inflates cells without limit.

mod data;
mod geometry;
mod layers;
mod objects;
mod properties;
mod tilesets;
mod xml;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use undangle::Result;

use self::geometry::Geometry;
use self::layers::Appearance;
use self::objects::ObjectData;
use self::properties::PropertyMap;
use self::tilesets::{TilesetData, TilesetList};
use self::xml::{Element, Xml};
use crate::files::Files;
use crate::model::{Layer, LayerKind, Level, Object, Properties, TileLookup, TileSource};
use crate::naming::Naming;

/// What an element that is kept counts for in a map's decoded size, however short its text.
const ELEMENT_BYTES: usize = 128;

/// What has been read of a map so far.
struct Reader<'a, 'l> {
    files: &'a mut Files<'l>,
    naming: Naming<'a>,
    /// The name of the map's one level.
    level: String,
    geometry: Geometry,
    /// The map's own tilesets, without those of its templates.
    tilesets: TilesetList,
    tileset_files: HashMap<String, Rc<TilesetData>>,
    template_files: HashMap<String, Rc<ObjectData>>,
    object_ids: HashSet<u32>,
    layers: Vec<Layer>,
    objects: Vec<Object>,
}

/// Reads the map at `path` as one level.
pub(crate) fn read(path: &str, naming: Naming, files: &mut Files) -> Result<Level> {
    let source = files.read(path)?;
    let (mut xml, root) = Xml::open(&source, "map")?;
    let reader = Reader {
        files,
        naming,
        level: naming.level(naming.map).map_err(|error| error.context(path))?,
        geometry: Geometry::of(&root)?,
        tilesets: TilesetList::default(),
        tileset_files: HashMap::new(),
        template_files: HashMap::new(),
        object_ids: HashSet::new(),
        layers: Vec::new(),
        objects: Vec::new(),
    };
    reader.level(&mut xml)
}

impl Reader<'_, '_> {
    /// Reads the contents of the open `map`.
    fn level(mut self, xml: &mut Xml) -> Result<Level> {
        let mut fields = PropertyMap::new();
        while let Some(child) = xml.child()? {
            match child.name.as_str() {
                "properties" => fields = self.properties(xml, 0)?,
                "tileset" => {
                    let tileset = self.tileset(xml, &child)?;
                    self.tilesets.add(&child, tileset)?;
                }
                _ => self.add_layers(xml, &child, Appearance::DEFAULT, 0)?,
            }
        }

        let Geometry { layout, size: (width, height), is_hexagonal, .. } = self.geometry;
        let tilesets = self.tilesets.for_drawing();
        let lookup = Arc::new(TileLookup { tilesets, layout, is_hexagonal });
        for layer in self.layers.iter_mut().filter(|layer| layer.kind == LayerKind::Tiles) {
            layer.tiles = TileSource::Cells(Arc::clone(&lookup));
        }
        Ok(Level {
            name: self.level,
            world: None,
            x: 0.0,
            y: 0.0,
            width,
            height,
            fields: Properties::from_map(fields),
            neighbours: Vec::new(),
            layers: self.layers,
            objects: self.objects,
        })
    }

    /// Counts an element that is kept, and the bytes that it copies, towards the decoded size.
    fn count(&mut self, element: &Element, copied: usize) -> Result<()> {
        element.locate(self.files.budget.decode(ELEMENT_BYTES + copied))
    }

    /// Gives the loader's path for one that is written in `element`.
    fn resolve(&mut self, element: &Element, path: &str) -> Result<String> {
        element.locate(self.files.resolve(element.file(), path))
    }
}
