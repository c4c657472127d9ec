//! Tiled's tilesets: what drawing and collision need, and what tile objects inherit.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use undangle::{Result, Uid};

use super::colliders::collider;
use super::document;
use super::element::Element;
use super::images::{Images, cut, pixels};
use super::objects::{ObjectData, TilesetData, TilesetList, object_of_template};
use super::properties::{Classes, linked_number};
use crate::files::Files;
use crate::model::{Sheet, TileImages, Tileset};
use crate::{Collider, Frame, Group, Properties, Property, Rect, Tile, TileDetails};

/// What a tileset is read with.
pub(super) struct TilesetReader<'a, 'l> {
    pub(super) files: &'a mut Files<'l>,
    pub(super) classes: &'a Classes,
    pub(super) images: &'a mut Images,
    /// The templates of collision shapes, by path.
    pub(super) shapes: &'a mut HashMap<String, Rc<ObjectData>>,
}

impl TilesetReader<'_, '_> {
    /// Reads a `tileset` that has its content in it.
    pub(super) fn read(mut self, element: &Element) -> Result<TilesetData> {
        let tile_size =
            (element.required_whole("tilewidth")?, element.required_whole("tileheight")?);
        let images = match element.child("image") {
            Some(image) => TileImages::Sheet(self.sheet(element, image, tile_size)?),
            None => TileImages::Collection(self.collection(element)?),
        };
        let mut tiles = HashMap::new();
        let mut details = HashMap::new();
        let grid = element.child("grid");
        for tile in element.all("tile") {
            let (id, kind) = (tile.required_whole("id")?, tile.kind().unwrap_or_default());
            let own = self.classes.own_fields(tile, self.files)?;
            let fields =
                self.classes.with_defaults(own.clone(), kind, "tile", &mut self.files.budget);
            let described = TileDetails {
                kind: kind.to_owned(),
                tags: Vec::new(),
                fields: without_links(tile.locate(fields)?),
                animation: animation(tile, &images)?,
                colliders: self.colliders(
                    tile,
                    grid,
                    images.get(id).map_or(0.0, |it| it.height),
                )?,
            };
            details.insert(id, Arc::new(described));
            tiles.insert(id, (kind.to_owned(), own));
        }

        let offset =
            element.child("tileoffset").map(|it| Ok((it.real("x", 0.0)?, it.real("y", 0.0)?)));
        let group = Group {
            name: element.get("name").unwrap_or_default().to_owned(),
            class: element.get("class").unwrap_or_default().to_owned(),
            fields: without_links(self.classes.fields(element, "tileset", self.files)?),
        };
        let tileset = Tileset {
            group: Arc::new(group),
            images,
            details,
            offset: offset.unwrap_or(Result::Ok((0.0, 0.0)))?,
            fits_grid: element.get("tilerendersize") == Some("grid"),
            keeps_aspect: element.get("fillmode") == Some("preserve-aspect-fit"),
        };
        Ok(TilesetData { tileset: Arc::new(tileset), tile_size, pivot: pivot(element)?, tiles })
    }

    /// Works out how a tileset cuts up its one image.
    fn sheet(
        &mut self,
        tileset: &Element,
        image: &Element,
        (width, height): (u32, u32),
    ) -> Result<Sheet> {
        if width == 0 || height == 0 {
            return Err(tileset.error(format_args!("tiles cannot be {width} by {height}")));
        }
        let margin = tileset.whole("margin")?.unwrap_or(0);
        let spacing = tileset.whole("spacing")?.unwrap_or(0);
        let (image, columns) = match pixels(tileset, "columns", 0)? {
            // Older files do not say.
            0 => {
                let image = self.images.with_size(image, self.files)?;
                let room = image.source.width.saturating_sub(margin).saturating_add(spacing);
                (image, room / width.saturating_add(spacing))
            }
            columns => (Images::as_written(image, self.files)?, columns),
        };
        let image_height = Some(image.source.height).filter(|&height| height > 0);
        let first = cut(image, Rect { x: margin, y: margin, width, height });
        Ok(Sheet { first, image_height, spacing, columns })
    }

    /// Reads the images of a tileset that has one for each tile.
    fn collection(&mut self, tileset: &Element) -> Result<HashMap<u32, Tile>> {
        let mut images = HashMap::new();
        for (tile, image) in tileset.all("tile").filter_map(|it| Some((it, it.child("image")?))) {
            let image = self.images.with_size(image, self.files)?;
            let source = Rect {
                x: pixels(tile, "x", 0)?,
                y: pixels(tile, "y", 0)?,
                width: pixels(tile, "width", image.source.width)?,
                height: pixels(tile, "height", image.source.height)?,
            };
            images.insert(tile.required_whole("id")?, cut(image, source));
        }
        Ok(images)
    }

    fn colliders(
        &mut self,
        tile: &Element,
        grid: Option<&Element>,
        height: f64,
    ) -> Result<Vec<Collider>> {
        let read = |element: &Element| {
            let template =
                element.given("template").map(|path| self.template(element.file(), path));
            let template = element.locate(template.transpose())?.unwrap_or_default();
            let data =
                self.shape(element, &template)?.complete(self.classes, &mut self.files.budget);
            let (data, fields) = element.locate(data)?;
            collider(element, (data, without_links(fields)), grid, height)
        };
        tile.all("objectgroup").flat_map(|layer| layer.all("object")).map(read).collect()
    }

    /// Reads an `object` without its tile, which may be one of this very tileset.
    fn shape(&mut self, element: &Element, template: &ObjectData) -> Result<ObjectData> {
        ObjectData::read(element, template, &TilesetList::default(), (self.classes, self.files))
    }

    /// Gives the template that the file `from` names for a shape.
    fn template(&mut self, from: &str, path: &str) -> Result<Rc<ObjectData>> {
        let path = self.files.resolve(from, path)?;
        if !self.shapes.contains_key(&path) {
            let source = self.files.read(&path)?;
            let root = document::parse(&source, "template", &mut self.files.budget)?;
            let shape = self.shape(object_of_template(&root)?, &ObjectData::default())?;
            self.shapes.insert(path.clone(), Rc::new(shape));
        }
        Ok(Rc::clone(&self.shapes[&path]))
    }
}

/// Turns links into plain numbers. A tileset belongs to no one map, so they name no object of any.
fn without_links(mut fields: Properties) -> Properties {
    fields.replace_links(&|target: Uid| Property::Int(linked_number(target).into()));
    fields
}

/// Reads a tile's frames. One whose tile has no picture draws nothing for its time.
fn animation(tile: &Element, images: &TileImages) -> Result<Vec<Frame>> {
    let frame = |frame: &Element| {
        let shown =
            frame.required_whole::<i64>("tileid")?.try_into().ok().and_then(|id| images.get(id));
        let nothing = (None, Rect { x: 0, y: 0, width: 0, height: 0 });
        let (image, source) = shown.map_or(nothing, |it| (it.image, it.source));
        Ok(Frame { image, source, seconds: frame.real("duration", 0.0)? / 1000.0 })
    };
    tile.all("animation").flat_map(|it| it.all("frame")).map(frame).collect()
}

fn pivot(tileset: &Element) -> Result<Option<(f64, f64)>> {
    Ok(Some(match tileset.given("objectalignment") {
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
