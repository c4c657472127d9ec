//! Tiled's tree of layers as a list, and the objects in them.

use std::sync::Arc;

use undangle::{Result, Uid};

use super::data;
use super::element::Element;
use super::geometry::Geometry;
use super::library::Library;
use super::objects::TilesetList;
use crate::model::{Cells, TileLookup, TileSource};
use crate::{Color, Group, Layer, LayerKind, Level, Object, Parallax, Shape, Tile, limits};

/// Adds the layers and the objects of one map to its level.
pub(super) struct LayerReader<'r, 'a, 'l> {
    pub(super) library: &'r mut Library<'a, 'l>,
    pub(super) geometry: &'r Geometry,
    pub(super) tilesets: TilesetList,
    pub(super) lookup: Arc<TileLookup>,
    pub(super) level: &'r mut Level,
    /// The id that each object has in the file, which is 0 for none.
    pub(super) ids: Vec<u32>,
}

impl LayerReader<'_, '_, '_> {
    /// Reads the layers of a `map`, and returns the ids of their objects.
    pub(super) fn read(mut self, map: &Element) -> Result<Vec<u32>> {
        let mut root = Layer::new("", LayerKind::Objects, self.geometry.cell_size);
        root.parallax.origin_x = map.real("parallaxoriginx", 0.0)?;
        root.parallax.origin_y = map.real("parallaxoriginy", 0.0)?;
        self.add_children(map, &root).map(|()| self.ids)
    }

    /// Adds the layers of a map or a group. `outer` has what they inherit from it.
    fn add_children(&mut self, parent: &Element, outer: &Layer) -> Result<()> {
        for element in &parent.children {
            match element.name {
                "layer" => self.add_layer(element, LayerKind::Tiles, outer)?,
                "objectgroup" => self.add_layer(element, LayerKind::Objects, outer)?,
                "imagelayer" => self.add_layer(element, LayerKind::Image, outer)?,
                "group" => self.add_group(element, outer)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_group(&mut self, element: &Element, outer: &Layer) -> Result<()> {
        element.locate(limits::deeper(outer.groups.len()))?;
        let mut inner = self.layer(element, outer.kind, outer)?;
        inner.groups.push(self.level.groups.len());
        let Layer { name, class, fields, .. } = inner.clone();
        self.level.groups.push(Group { name, class, fields });
        self.add_children(element, &inner)
    }

    /// Reads what layers and groups have in common.
    fn layer(&mut self, element: &Element, kind: LayerKind, outer: &Layer) -> Result<Layer> {
        let Library { files, classes, .. } = self.library;
        element.locate(files.budget.decode(size_of::<Layer>() + size_of_val(&outer.groups[..])))?;
        // An image had a position before layers had offsets.
        let has_position = kind == LayerKind::Image && element.get("offsetx").is_none();
        let position = |axis| if has_position { element.real(axis, 0.0) } else { Ok(0.0) };
        // A product of many would not stay finite.
        let times =
            |outer: f64, name| element.real(name, 1.0).map(|it| (outer * it).clamp(-1e9, 1e9));
        Ok(Layer {
            id: element.whole("id")?.filter(|&id| id != 0),
            class: element.get("class").unwrap_or_default().to_owned(),
            offset_x: outer.offset_x + element.real("offsetx", position("x")?)?,
            offset_y: outer.offset_y + element.real("offsety", position("y")?)?,
            opacity: times(outer.opacity, "opacity")?,
            visible: element.flag("visible", true)? && outer.visible,
            tint: outer.tint.times(element.color("tintcolor").unwrap_or(Color::WHITE)),
            parallax: Parallax {
                factor_x: times(outer.parallax.factor_x, "parallaxx")?,
                factor_y: times(outer.parallax.factor_y, "parallaxy")?,
                ..outer.parallax
            },
            groups: outer.groups.clone(),
            fields: classes.fields(element, "layer", files)?,
            ..Layer::new(element.get("name").unwrap_or_default(), kind, self.geometry.cell_size)
        })
    }

    fn add_layer(&mut self, element: &Element, kind: LayerKind, outer: &Layer) -> Result<()> {
        let mut layer = self.layer(element, kind, outer)?;
        let Library { files, images, .. } = self.library;
        match kind {
            LayerKind::Tiles => {
                layer.cells = data::cells(element, self.geometry.is_infinite, &mut files.budget)?;
                layer.tiles = TileSource::Cells(Arc::clone(&self.lookup));
            }
            LayerKind::Image => {
                let image = element.child("image").map(|it| images.with_size(it, files));
                layer.tiles = TileSource::Listed(Vec::from_iter(image.transpose()?), Cells::none());
                layer.repeat_x = element.flag("repeatx", false)?;
                layer.repeat_y = element.flag("repeaty", false)?;
            }
            _ => {
                layer.sorts_by_y = element.get("draworder") != Some("index");
                element.all("object").try_for_each(|object| self.add_object(object, &layer))?;
            }
        }
        self.level.layers.push(layer);
        Ok(())
    }

    /// Adds an object of the layer that is being read. It gets its id later.
    fn add_object(&mut self, element: &Element, layer: &Layer) -> Result<()> {
        let (x, y) = (element.real("x", 0.0)?, element.real("y", 0.0)?);
        let data = self.library.object(element, &self.tilesets)?;
        let Library { files, classes, .. } = self.library;
        // Each object's entity gets a copy of the names of its layer and its level.
        let copied = layer.name.len() + self.level.name.len();
        element.locate(files.budget.decode(size_of::<Object>() + copied))?;
        let (data, fields) = element.locate(data.complete(classes, &mut files.budget))?;

        let projection = &self.geometry.projection;
        let pivot = data.pivot(self.geometry.is_isometric);
        let (offset_x, offset_y) = projection.along_axes((layer.offset_x, layer.offset_y));
        let on_screen = projection.point((x, y));
        let place = |it: Tile| it.moved(on_screen.0 + layer.offset_x, on_screen.1 + layer.offset_y);
        let tile = data.picture(pivot).map(place).map(Box::new);
        self.ids.push(element.whole("id")?.unwrap_or(0));
        self.level.objects.push(Object {
            uid: Uid::from_bits(0),
            name: Some(data.name).filter(|name| !name.is_empty()),
            kind: data.class,
            layer: self.level.layers.len(),
            x,
            y,
            offset_x,
            offset_y,
            width: data.outline.width,
            height: data.outline.height,
            pivot_x: pivot.0,
            pivot_y: pivot.1,
            rotation: data.outline.rotation,
            shape: data.outline.shape.unwrap_or(Shape::Rectangle),
            visible: layer.visible && !data.is_hidden,
            tags: Vec::new(),
            tile,
            fields,
            has_derived_id: true,
        });
        Ok(())
    }
}
