//! Tiled's objects, and the templates that they inherit from.

use std::rc::Rc;

use undangle::Result;

use super::Reader;
use super::properties::{PropertyMap, inherit};
use super::tilesets::{TileRef, TilesetList};
use super::xml::{Element, Real, Xml};
use crate::errors::duplicate;
use crate::model::{Object, Properties, Shape};

/// What an object has, or can inherit from a template: all but its id and its position.
#[derive(Default)]
pub(super) struct ObjectData {
    name: String,
    class: String,
    width: f64,
    height: f64,
    rotation: f64,
    /// The outline, or `None` for a rectangle.
    shape: Option<Shape>,
    tile: Option<TileRef>,
    fields: PropertyMap,
}

impl Reader<'_, '_> {
    /// Adds the open `object` to the layer that is being read.
    pub(super) fn add_object(&mut self, xml: &mut Xml, element: &Element) -> Result<()> {
        let uid = match element.optional("id")?.unwrap_or(0) {
            0 => self.naming.uid(&self.level, format_args!("#{}", self.objects.len() + 1)),
            id if self.object_ids.insert(id) => self.naming.uid(&self.level, id),
            id => {
                let reason = format_args!("duplicate id {id}: an earlier object has it");
                return element.locate(Err(duplicate(reason)));
            }
        };
        let (x, y) = (element.real("x", 0.0)?, element.real("y", 0.0)?);
        let template = element.get("template").map(|path| self.template(element, path));
        let template = template.transpose()?.unwrap_or_default();
        let mut data = self.object(xml, element, self.tilesets.tile_of(element)?, &template)?;

        // A tile object has its tile's pivot. All others hang from their top left corner.
        let mut pivot = (0.0, 0.0);
        if let Some(tile) = data.tile.take() {
            let unspecified = if self.geometry.is_isometric { (0.5, 1.0) } else { (0.0, 1.0) };
            pivot = tile.pivot().unwrap_or(unspecified);
            self.count(element, data.inherit_from_tile(&tile))?;
        }
        self.objects.push(Object {
            uid,
            name: Some(data.name).filter(|name| !name.is_empty()),
            kind: data.class,
            layer: self.layers.len(),
            x,
            y,
            width: data.width,
            height: data.height,
            pivot_x: pivot.0,
            pivot_y: pivot.1,
            rotation: data.rotation,
            shape: data.shape.unwrap_or(Shape::Rectangle),
            fields: Properties::from_map(data.fields),
        });
        Ok(())
    }

    /// Reads the open `object`, and takes what it leaves out from `template`.
    fn object(
        &mut self,
        xml: &mut Xml,
        element: &Element,
        tile: Option<TileRef>,
        template: &ObjectData,
    ) -> Result<ObjectData> {
        let (mut shape, mut fields) = (None, PropertyMap::new());
        while let Some(child) = xml.child()? {
            match child.name.as_str() {
                "properties" => fields = self.properties(xml, 0)?,
                "text" => shape = Some(Shape::Text(xml.text(|_| Ok(()))?)),
                _ => {
                    shape = outline(&child)?.or(shape);
                    xml.skip()?;
                }
            }
        }
        let copied = inherit(&mut fields, &template.fields);
        self.count(element, copied + template.size_without_fields())?;

        let shape = shape.or_else(|| template.shape.clone());
        let (width, height) = match shape {
            Some(Shape::Point | Shape::Polygon(_) | Shape::Polyline(_)) => (0.0, 0.0),
            _ => (element.real("width", template.width)?, element.real("height", template.height)?),
        };
        Ok(ObjectData {
            name: element.get("name").unwrap_or(&template.name).to_owned(),
            class: element.class().unwrap_or(&template.class).to_owned(),
            width,
            height,
            rotation: element.real("rotation", template.rotation)?,
            shape,
            tile: tile.or_else(|| template.tile.clone()),
            fields,
        })
    }

    /// Gives the template that `user` names. Each file is read once.
    fn template(&mut self, user: &Element, path: &str) -> Result<Rc<ObjectData>> {
        let path = self.resolve(user, path)?;
        if let Some(known) = self.template_files.get(&path) {
            return Ok(Rc::clone(known));
        }
        let template = Rc::new(user.locate(self.template_file(&path))?);
        self.template_files.insert(path, Rc::clone(&template));
        Ok(template)
    }

    fn template_file(&mut self, path: &str) -> Result<ObjectData> {
        let source = self.files.read(path)?;
        let (mut xml, root) = Xml::open(&source, "template")?;
        let (mut tilesets, mut object) = (TilesetList::default(), None);
        while let Some(child) = xml.child()? {
            match child.name.as_str() {
                "tileset" => tilesets.add(&child, self.tileset(&mut xml, &child)?)?,
                "object" if child.get("template").is_some() => {
                    return Err(child.error("a template cannot have a template of its own"));
                }
                "object" => {
                    let tile = tilesets.tile_of(&child)?;
                    object = Some(self.object(&mut xml, &child, tile, &ObjectData::default())?);
                }
                _ => xml.skip()?,
            }
        }
        object.ok_or_else(|| root.error("the template has no object"))
    }
}

impl ObjectData {
    /// Estimates the bytes that a copy of its name, class and shape takes.
    fn size_without_fields(&self) -> usize {
        let shape = match &self.shape {
            Some(Shape::Polygon(points) | Shape::Polyline(points)) => size_of_val(&points[..]),
            Some(Shape::Text(text)) => text.len(),
            _ => 0,
        };
        self.name.len() + self.class.len() + shape
    }

    /// Takes the size, class and properties that it lacks from its tile, as the editor does.
    /// Returns about how many bytes it has copied.
    fn inherit_from_tile(&mut self, tile: &TileRef) -> usize {
        let (width, height) = tile.size();
        let or_tile = |own: f64, of_tile: u32| if own == 0.0 { of_tile.into() } else { own };
        (self.width, self.height) = (or_tile(self.width, width), or_tile(self.height, height));
        let Some(data) = tile.data() else { return 0 };
        if self.class.is_empty() {
            self.class.clone_from(&data.class);
        }
        data.class.len() + inherit(&mut self.fields, &data.fields)
    }
}

/// Gives the shape that an empty child of an object stands for, if any.
fn outline(element: &Element) -> Result<Option<Shape>> {
    Ok(Some(match element.name.as_str() {
        "ellipse" => Shape::Ellipse,
        "capsule" => Shape::Capsule,
        "point" => Shape::Point,
        "polygon" => Shape::Polygon(points(element)?),
        "polyline" => Shape::Polyline(points(element)?),
        _ => return Ok(None),
    }))
}

fn points(element: &Element) -> Result<Vec<(f64, f64)>> {
    let point = |text: &str| {
        let (x, y) = text.split_once(',').ok_or_else(|| element.bad_value("points", text))?;
        let (Real(x), Real(y)) = (element.parse("points", x)?, element.parse("points", y)?);
        Ok((x, y))
    };
    element.required::<String>("points")?.split_ascii_whitespace().map(point).collect()
}
