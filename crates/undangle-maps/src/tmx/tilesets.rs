//! Tiled's tilesets: what drawing needs, and what tile objects inherit.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use undangle::Result;

use super::Reader;
use super::properties::PropertyMap;
use super::xml::{Element, Xml};
use crate::limits;
use crate::model::{Rect, Sheet, Tile, TileImages, TileLookup, Tileset};

/// A tileset, whichever ids a map or a template gives to its tiles.
pub(super) struct TilesetData {
    tile_size: (u32, u32),
    offset: (f64, f64),
    /// The pivot of its tile objects, unless that is left to the map's orientation.
    pivot: Option<(f64, f64)>,
    images: Arc<TileImages>,
    /// The tiles that have an element of their own.
    tiles: HashMap<u32, TileData>,
}

/// What a tileset says of one tile.
pub(super) struct TileData {
    pub(super) class: String,
    pub(super) fields: PropertyMap,
    /// Its own image, in a collection.
    image: Option<Tile>,
}

/// The tile that an object shows.
#[derive(Clone)]
pub(super) struct TileRef {
    tileset: Rc<TilesetData>,
    id: u32,
}

impl TileRef {
    pub(super) fn data(&self) -> Option<&TileData> {
        self.tileset.tiles.get(&self.id)
    }

    pub(super) fn pivot(&self) -> Option<(f64, f64)> {
        self.tileset.pivot
    }

    pub(super) fn size(&self) -> (u32, u32) {
        let image = self.data().and_then(|tile| tile.image.as_ref());
        image.map_or(self.tileset.tile_size, |image| (image.source.width, image.source.height))
    }
}

/// The tilesets of a map or a template, each with the global id of its first tile.
#[derive(Default)]
pub(super) struct TilesetList(Vec<(u32, Rc<TilesetData>)>);

impl TilesetList {
    /// Adds a tileset at the `firstgid` of `element`.
    pub(super) fn add(&mut self, element: &Element, tileset: Rc<TilesetData>) -> Result<()> {
        self.0.push((element.required("firstgid")?, tileset));
        element.locate(limits::check_tilesets(self.0.len()))
    }

    /// Finds the tile that an object's `gid` names.
    pub(super) fn tile_of(&self, object: &Element) -> Result<Option<TileRef>> {
        let global_id = TileLookup::without_flips(object.optional("gid")?.unwrap_or(0));
        if global_id == 0 {
            return Ok(None);
        }
        let before = self.0.iter().filter(|&&(first_id, _)| first_id <= global_id);
        Ok(before.max_by_key(|&&(first_id, _)| first_id).map(|(first_id, tileset)| TileRef {
            tileset: Rc::clone(tileset),
            id: global_id - first_id,
        }))
    }

    /// Gives what drawing needs of each, sorted by their first ids.
    pub(super) fn for_drawing(mut self) -> Vec<Tileset> {
        self.0.sort_by_key(|&(first_id, _)| first_id);
        let tileset = |(first_id, data): (u32, Rc<TilesetData>)| Tileset {
            first_id,
            offset: data.offset,
            images: Arc::clone(&data.images),
        };
        self.0.into_iter().map(tileset).collect()
    }
}

impl Reader<'_, '_> {
    /// Reads the open `tileset`, or the file that it names. Each file is read once.
    pub(super) fn tileset(&mut self, xml: &mut Xml, element: &Element) -> Result<Rc<TilesetData>> {
        let Some(path) = element.get("source") else {
            return self.tileset_contents(xml, element).map(Rc::new);
        };
        xml.skip()?;
        let path = self.resolve(element, path)?;
        if let Some(known) = self.tileset_files.get(&path) {
            return Ok(Rc::clone(known));
        }
        let tileset = Rc::new(element.locate(self.tileset_file(&path))?);
        self.tileset_files.insert(path, Rc::clone(&tileset));
        Ok(tileset)
    }

    fn tileset_file(&mut self, path: &str) -> Result<TilesetData> {
        let source = self.files.read(path)?;
        let (mut xml, root) = Xml::open(&source, "tileset")?;
        self.tileset_contents(&mut xml, &root)
    }

    fn tileset_contents(&mut self, xml: &mut Xml, element: &Element) -> Result<TilesetData> {
        self.count(element, 0)?;
        let (mut image, mut offset, mut tiles) = (None, (0.0, 0.0), HashMap::new());
        while let Some(child) = xml.child()? {
            match child.name.as_str() {
                "image" => image = Some(self.image(xml, &child)?),
                "tile" => _ = tiles.insert(child.required("id")?, self.tile(xml, &child)?),
                "tileoffset" => {
                    offset = (child.real("x", 0.0)?, child.real("y", 0.0)?);
                    xml.skip()?;
                }
                _ => xml.skip()?,
            }
        }
        let tile_size = (element.required("tilewidth")?, element.required("tileheight")?);
        let own_image = |(&id, tile): (&u32, &TileData)| Some((id, tile.image.clone()?));
        let images = Arc::new(match image {
            Some(image) => TileImages::Sheet(sheet(element, tile_size, image)?),
            None => TileImages::Collection(tiles.iter().filter_map(own_image).collect()),
        });
        Ok(TilesetData { tile_size, offset, pivot: pivot(element)?, images, tiles })
    }

    /// Reads the open `tile` of a tileset, without its collision shapes and its animation.
    fn tile(&mut self, xml: &mut Xml, element: &Element) -> Result<TileData> {
        self.count(element, 0)?;
        let (mut image, mut fields) = (None, PropertyMap::new());
        while let Some(child) = xml.child()? {
            match child.name.as_str() {
                "image" => image = Some(self.image(xml, &child)?),
                "properties" => fields = self.properties(xml, 0)?,
                _ => xml.skip()?,
            }
        }
        if let Some(Tile { source, .. }) = &mut image {
            *source = Rect {
                x: pixels(element, "x", 0)?,
                y: pixels(element, "y", 0)?,
                width: pixels(element, "width", source.width)?,
                height: pixels(element, "height", source.height)?,
            };
        }
        Ok(TileData { class: element.class().unwrap_or_default().to_owned(), fields, image })
    }

    /// Reads the open `image` as one tile. Tiled writes no size for one that it could not find.
    pub(super) fn image(&mut self, xml: &mut Xml, element: &Element) -> Result<Tile> {
        self.count(element, 0)?;
        xml.skip()?;
        let path = element.get("source").filter(|path| !path.is_empty());
        let path = path.map(|path| self.resolve(element, path)).transpose()?;
        let (width, height) = (pixels(element, "width", 0)?, pixels(element, "height", 0)?);
        Ok(Tile::plain(path.map(Arc::from), Rect { x: 0, y: 0, width, height }))
    }
}

/// Works out how a tileset cuts up its one image.
fn sheet(tileset: &Element, (width, height): (u32, u32), image: Tile) -> Result<Sheet> {
    if width == 0 || height == 0 {
        return Err(tileset.error(format_args!("tiles cannot be {width} by {height}")));
    }
    let margin = tileset.optional("margin")?.unwrap_or(0);
    let spacing = tileset.optional("spacing")?.unwrap_or(0);
    let columns = match tileset.optional("columns")? {
        // Older files do not say.
        None | Some(0) => {
            let room = image.source.width.saturating_sub(margin).saturating_add(spacing);
            room / width.saturating_add(spacing)
        }
        Some(columns) => columns,
    };
    Ok(Sheet {
        image: image.image,
        image_height: Some(image.source.height).filter(|&height| height > 0),
        first: Rect { x: margin, y: margin, width, height },
        spacing,
        columns,
    })
}

fn pivot(tileset: &Element) -> Result<Option<(f64, f64)>> {
    Ok(Some(match tileset.get("objectalignment") {
        None | Some("unspecified") => return Ok(None),
        Some("topleft") => (0.0, 0.0),
        Some("top") => (0.5, 0.0),
        Some("topright") => (1.0, 0.0),
        Some("left") => (0.0, 0.5),
        Some("center") => (0.5, 0.5),
        Some("right") => (1.0, 0.5),
        Some("bottomleft") => (0.0, 1.0),
        Some("bottom") => (0.5, 1.0),
        Some("bottomright") => (1.0, 1.0),
        Some(other) => return Err(tileset.bad_value("objectalignment", other)),
    }))
}

/// Parses a length or a position in an image. A negative one counts as 0.
fn pixels(element: &Element, name: &str, default: u32) -> Result<u32> {
    Ok(element.optional::<i32>(name)?.map_or(default, |length| length.try_into().unwrap_or(0)))
}
