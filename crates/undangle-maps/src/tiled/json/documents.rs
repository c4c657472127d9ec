//! The elements that Tiled's JSON stands for.

use std::collections::{BTreeMap, HashMap};

use undangle::Result;

use super::builder::{Builder, objects};
use super::tree::{Json, Members};
use crate::json;
use crate::tiled::element::Element;

impl<'a> Builder<'a, '_> {
    pub(super) fn map(&mut self, object: &Members) -> Result<Element<'a>> {
        let mut map = self.with_properties("map", object)?;
        self.add_each(&mut map, (object, "tilesets"), Self::tileset)?;
        self.add_each(&mut map, (object, "layers"), Self::layer)?;
        Ok(map)
    }

    pub(super) fn template(&mut self, object: &Members) -> Result<Element<'a>> {
        let mut template = self.empty("template", object)?;
        template.children.extend(object.object("tileset").map(|it| self.tileset(it)).transpose()?);
        template.children.extend(object.object("object").map(|it| self.object(it)).transpose()?);
        Ok(template)
    }

    /// Makes a `project` with a `folder` for each of those, and a `type` for each of the designer's.
    pub(super) fn project(&mut self, object: &Members) -> Result<Element<'a>> {
        let mut project = self.flat("project", object)?;
        self.add_texts(&mut project, (object, "folders"), "folder")?;
        self.add_each(&mut project, (object, "propertyTypes"), |builder, object| {
            let mut definition = builder.flat("type", object)?;
            builder.add_texts(&mut definition, (object, "useAs"), "use")?;
            builder.add_listed(&mut definition, (object, "members"))?;
            Ok(definition)
        })?;
        Ok(project)
    }

    pub(super) fn object_types(&mut self, types: &[Json]) -> Result<Element<'a>> {
        let mut all = self.empty("objecttypes", &Members::default())?;
        for item in types {
            let Json::Object(object) = item else { return Err(all.error("expected object types")) };
            all.children.push(self.with_properties("objecttype", object)?);
        }
        Ok(all)
    }

    /// Gives `parent` a child with a text for each string in the array `key`.
    fn add_texts(
        &mut self,
        parent: &mut Element<'a>,
        (object, key): (&Members, &str),
        name: &'static str,
    ) -> Result<()> {
        let Some(Json::Array(items)) = object.get(key) else { return Ok(()) };
        for text in items.iter().filter_map(Json::scalar) {
            let mut child = self.empty(name, object)?;
            child.text = text.into_owned();
            parent.children.push(child);
        }
        Ok(())
    }

    fn with_properties(&mut self, name: &'static str, object: &Members) -> Result<Element<'a>> {
        let mut element = self.flat(name, object)?;
        self.add_properties(&mut element, object).map(|()| element)
    }

    fn layer(&mut self, object: &Members) -> Result<Element<'a>> {
        let name = match object.text("type").unwrap_or_default() {
            "tilelayer" => "layer",
            "objectgroup" => "objectgroup",
            "imagelayer" => "imagelayer",
            "group" => "group",
            "" => return Err(self.empty("layer", object)?.error("the layer has no type")),
            // As in XML, a kind of layer from a later Tiled is passed over.
            _ => "unknown",
        };
        let mut layer = self.with_properties(name, object)?;
        self.add_image(&mut layer, object)?;
        self.add_each(&mut layer, (object, "layers"), Self::layer)?;
        self.add_each(&mut layer, (object, "objects"), Self::object)?;
        if object.get("data").or(object.get("chunks")).is_some() {
            let mut data = self.cells("data", object)?;
            self.add_each(&mut data, (object, "chunks"), |it, chunk| it.cells("chunk", chunk))?;
            layer.children.push(data);
        }
        Ok(layer)
    }

    /// Makes an element whose text is the `data` of an object.
    fn cells(&mut self, name: &'static str, object: &Members) -> Result<Element<'a>> {
        let mut element = self.flat(name, object)?;
        if let Some(Json::Cells(data)) = object.get("data") {
            element.text = match data.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                Some(numbers) => numbers.to_owned(),
                None => {
                    let text = serde_json::from_str::<Option<String>>(data);
                    element.locate(text.map_err(|it| json::without_place(&it)))?.unwrap_or_default()
                }
            };
        }
        Ok(element)
    }

    fn object(&mut self, object: &Members) -> Result<Element<'a>> {
        let mut element = self.with_properties("object", object)?;
        for name in ["ellipse", "capsule", "point"] {
            if element.flag(name, false)? {
                element.children.push(self.empty(name, object)?);
            }
        }
        for name in ["polygon", "polyline"].into_iter().filter(|name| object.get(name).is_some()) {
            let mut line = self.empty(name, object)?;
            let point = |point: &Members| {
                let [x, y] = ["x", "y"].map(|it| point.get(it).and_then(Json::scalar));
                format!("{},{} ", x.unwrap_or_default(), y.unwrap_or_default())
            };
            let points: String = objects(&line, object, name)?.into_iter().map(point).collect();
            line.set("points", &points)?;
            element.children.push(line);
        }
        if let Some(style) = object.object("text") {
            let mut text = self.empty("text", style)?;
            text.text = style.text("text").unwrap_or_default().to_owned();
            element.children.push(text);
        }
        Ok(element)
    }

    pub(super) fn tileset(&mut self, object: &Members) -> Result<Element<'a>> {
        let mut tileset = self.with_properties("tileset", object)?;
        self.add_image(&mut tileset, object)?;
        for name in ["tileoffset", "grid"] {
            tileset.children.extend(object.object(name).map(|it| self.flat(name, it)).transpose()?);
        }
        match object.object("tiles").or(object.object("tileproperties")) {
            Some(_) => self.add_tiles_by_id(&mut tileset, object)?,
            None => self.add_each(&mut tileset, (object, "tiles"), Self::tile)?,
        }
        Ok(tileset)
    }

    /// Adds tiles as they were before Tiled 1.2: by their ids, with their properties apart.
    fn add_tiles_by_id(&mut self, tileset: &mut Element<'a>, object: &Members) -> Result<()> {
        let by_id = |key| {
            let entries = object.object(key).into_iter().flat_map(|it| &it.entries);
            entries.filter_map(
                |(id, it)| if let Json::Object(it) = it { Some((id, it)) } else { None },
            )
        };
        let mut tiles = BTreeMap::new();
        for (id, tile) in by_id("tiles") {
            tiles.insert(id, self.tile(tile)?);
        }
        let types: HashMap<_, _> = by_id("tilepropertytypes").collect();
        for (id, values) in by_id("tileproperties") {
            let tile = tiles.entry(id).or_insert(self.empty("tile", values)?);
            self.add_by_name(tile, values, types.get(id).copied())?;
        }
        for (id, mut tile) in tiles {
            tile.set("id", id)?;
            tileset.children.push(tile);
        }
        Ok(())
    }

    fn tile(&mut self, object: &Members) -> Result<Element<'a>> {
        let mut tile = self.with_properties("tile", object)?;
        self.add_image(&mut tile, object)?;
        if let Some(layer) = object.object("objectgroup") {
            let mut colliders = self.flat("objectgroup", layer)?;
            self.add_each(&mut colliders, (layer, "objects"), Self::object)?;
            tile.children.push(colliders);
        }
        let mut animation = self.empty("animation", object)?;
        self.add_each(&mut animation, (object, "animation"), |it, frame| it.flat("frame", frame))?;
        tile.children.push(animation);
        Ok(tile)
    }

    /// Adds the image that a layer, a tileset or a tile describes with members of its own.
    fn add_image(&mut self, owner: &mut Element<'a>, object: &Members) -> Result<()> {
        const ATTRIBUTES: [(&str, &str); 4] = [
            ("image", "source"),
            ("imagewidth", "width"),
            ("imageheight", "height"),
            ("transparentcolor", "trans"),
        ];
        if owner.given("image").is_some() {
            let mut image = self.empty("image", object)?;
            for (key, name) in ATTRIBUTES {
                if let Some(text) = owner.get(key) {
                    image.set(name, text)?;
                }
            }
            owner.children.push(image);
        }
        Ok(())
    }
}
