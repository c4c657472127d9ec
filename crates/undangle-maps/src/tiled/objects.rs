//! What a Tiled object has, and what it inherits from its template, its tile and its class.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use undangle::Result;

use super::element::Element;
use super::outline::Outline;
use super::properties::{Classes, PropertyMap, inherit};
use crate::files::Files;
use crate::limits::{self, Budget};
use crate::model::{TileLookup, Tileset, turned};
use crate::{Properties, Tile};

/// What an object has, or can inherit from a template: all but its id and its position.
#[derive(Default)]
pub(super) struct ObjectData {
    pub(super) name: String,
    pub(super) class: String,
    pub(super) outline: Outline,
    pub(super) is_hidden: bool,
    /// `None` for an opaque one.
    opacity: Option<f64>,
    tile: Option<TileRef>,
    fields: PropertyMap,
}

/// A tileset, with what it passes on to tile objects.
pub(super) struct TilesetData {
    pub(super) tileset: Arc<Tileset>,
    pub(super) tile_size: (u32, u32),
    /// The pivot of its tile objects, unless that is left to the map's orientation.
    pub(super) pivot: Option<(f64, f64)>,
    /// The class and the own properties of each tile that has an element.
    pub(super) tiles: HashMap<u32, (String, PropertyMap)>,
}

/// The tile that an object shows.
#[derive(Clone)]
struct TileRef {
    data: Rc<TilesetData>,
    id: u32,
    /// The tile's global id, with its flips.
    value: u32,
}

/// The tilesets of a map or a template, each with the global id of its first tile.
#[derive(Default)]
pub(super) struct TilesetList(Vec<(u32, Rc<TilesetData>)>);

impl TilesetList {
    /// Adds a tileset at the `firstgid` of `element`.
    pub(super) fn add(&mut self, element: &Element, tileset: Rc<TilesetData>) -> Result<()> {
        self.0.push((element.required_whole("firstgid")?, tileset));
        element.locate(limits::check_tilesets(self.0.len()))
    }

    /// Finds the tile that an object's `gid` names.
    fn tile_of(&self, object: &Element) -> Result<Option<TileRef>> {
        let value = object.whole("gid")?.unwrap_or(0);
        let global_id = TileLookup::without_flips(value);
        let before =
            self.0.iter().filter(|&&(first_id, _)| global_id != 0 && first_id <= global_id);
        let found = before.max_by_key(|&&(first_id, _)| first_id);
        Ok(found.map(|(first, data)| TileRef {
            data: Rc::clone(data),
            id: global_id - first,
            value,
        }))
    }

    /// Gives what drawing needs of each, sorted by their first ids.
    pub(super) fn for_drawing(&self) -> Vec<(u32, Arc<Tileset>)> {
        let mut all: Vec<_> =
            self.0.iter().map(|(first, it)| (*first, it.tileset.clone())).collect();
        all.sort_by_key(|&(first_id, _)| first_id);
        all
    }
}

/// Gives the `object` of a `template`.
pub(super) fn object_of_template<'e, 'a>(root: &'e Element<'a>) -> Result<&'e Element<'a>> {
    let object = root.child("object").ok_or_else(|| root.error("the template has no object"))?;
    match object.given("template") {
        Some(_) => Err(object.error("a template cannot have a template of its own")),
        None => Ok(object),
    }
}

impl ObjectData {
    /// Reads an `object`, and takes what it leaves out from `template`.
    pub(super) fn read(
        element: &Element,
        template: &Self,
        tilesets: &TilesetList,
        (classes, files): (&Classes, &mut Files),
    ) -> Result<Self> {
        let copied = template.name.len() + template.class.len() + template.outline.size();
        element.locate(files.budget.decode(copied))?;
        let mut fields = classes.own_fields(element, files)?;
        element.locate(inherit(&mut fields, &template.fields, &mut files.budget))?;
        Ok(Self {
            name: element.given("name").unwrap_or(&template.name).to_owned(),
            class: element.kind().unwrap_or(&template.class).to_owned(),
            outline: Outline::read(element, &template.outline)?,
            is_hidden: !element.flag("visible", !template.is_hidden)?,
            opacity: Some(element.real("opacity", template.opacity.unwrap_or(1.0))?),
            tile: tilesets.tile_of(element)?.or_else(|| template.tile.clone()),
            fields,
        })
    }

    /// Takes the size, class and properties that it lacks from its tile, as the editor does, and
    /// then the defaults of its class. It gives up its fields.
    pub(super) fn complete(
        mut self,
        classes: &Classes,
        budget: &mut Budget,
    ) -> Result<(Self, Properties)> {
        let mut usage = "object";
        if let Some(TileRef { data, id, .. }) = &self.tile {
            let source = data.tileset.images.get(*id).map(|it| (it.source.width, it.source.height));
            let ((width, height), outline) = (source.unwrap_or(data.tile_size), &mut self.outline);
            let or_tile = |own: f64, of_tile: u32| if own == 0.0 { of_tile.into() } else { own };
            (outline.width, outline.height) =
                (or_tile(outline.width, width), or_tile(outline.height, height));
            if let Some((class, fields)) = data.tiles.get(id) {
                inherit(&mut self.fields, fields, budget)?;
                if self.class.is_empty() {
                    budget.decode(class.len())?;
                    (self.class, usage) = (class.clone(), "tile");
                }
            }
        }
        let own = std::mem::take(&mut self.fields);
        classes.with_defaults(own, &self.class, usage, budget).map(|fields| (self, fields))
    }

    /// Gives the point of it that its position is of. A tile object has its tile's, and all others
    /// hang from their top left corner.
    pub(super) fn pivot(&self, is_isometric: bool) -> (f64, f64) {
        let unspecified = if is_isometric { (0.5, 1.0) } else { (0.0, 1.0) };
        self.tile.as_ref().map_or((0.0, 0.0), |tile| tile.data.pivot.unwrap_or(unspecified))
    }

    /// Gives its picture, if it has one, with its pivot at the origin.
    pub(super) fn picture(&self, pivot: (f64, f64)) -> Option<Tile> {
        let (TileRef { data, id, value }, outline) = (self.tile.as_ref()?, &self.outline);
        let tile = data.tileset.fit(data.tileset.tile(*id)?, (outline.width, outline.height));
        let tile = tile.moved(-pivot.0 * outline.width, -pivot.1 * outline.height);
        // An object turns about its pivot, and a tile about its centre.
        let centre = (tile.x + tile.width / 2.0, tile.y + tile.height / 2.0);
        let turned = turned(centre, outline.rotation);
        let tile =
            TileLookup::flipped(tile, *value).moved(turned.0 - centre.0, turned.1 - centre.1);
        Some(Tile { rotation: outline.rotation, opacity: self.opacity.unwrap_or(1.0), ..tile })
    }
}
