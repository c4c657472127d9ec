//! Tiled's tree of layers, as a list.

use undangle::Result;

use super::properties::PropertyMap;
use super::xml::{Element, Xml};
use super::{Reader, data};
use crate::limits;
use crate::model::{Cells, Layer, LayerKind, Properties, TileSource};

/// What a group passes on to its layers.
#[derive(Clone, Copy)]
pub(super) struct Appearance {
    offset_x: f64,
    offset_y: f64,
    opacity: f64,
    visible: bool,
}

impl Appearance {
    pub(super) const DEFAULT: Self =
        Self { offset_x: 0.0, offset_y: 0.0, opacity: 1.0, visible: true };

    /// Adds the attributes of a layer or a group to those of the groups around it.
    fn with(self, element: &Element) -> Result<Self> {
        Ok(Self {
            offset_x: self.offset_x + element.real("offsetx", 0.0)?,
            offset_y: self.offset_y + element.real("offsety", 0.0)?,
            opacity: self.opacity * element.real("opacity", 1.0)?,
            visible: element.optional("visible")?.unwrap_or(1) == 1 && self.visible,
        })
    }
}

impl Reader<'_, '_> {
    /// Adds the open element if it is a layer, or its layers if it is a group, and skips any other.
    /// It lies inside `depth` groups.
    pub(super) fn add_layers(
        &mut self,
        xml: &mut Xml,
        element: &Element,
        outer: Appearance,
        depth: usize,
    ) -> Result<()> {
        let kind = match element.name.as_str() {
            "layer" => LayerKind::Tiles,
            "objectgroup" => LayerKind::Objects,
            "imagelayer" => LayerKind::Image,
            "group" => {
                let (inner, depth) = (outer.with(element)?, element.locate(limits::deeper(depth))?);
                while let Some(child) = xml.child()? {
                    self.add_layers(xml, &child, inner, depth)?;
                }
                return Ok(());
            }
            _ => return xml.skip(),
        };
        let layer = self.layer(xml, element, kind, outer.with(element)?)?;
        self.layers.push(layer);
        Ok(())
    }

    /// Reads the open layer, and adds its objects to the level's.
    fn layer(
        &mut self,
        xml: &mut Xml,
        element: &Element,
        kind: LayerKind,
        Appearance { offset_x, offset_y, opacity, visible }: Appearance,
    ) -> Result<Layer> {
        self.count(element, 0)?;
        let (mut fields, mut cells, mut image) = (PropertyMap::new(), None, None);
        while let Some(child) = xml.child()? {
            let budget = &mut self.files.budget;
            match (kind, child.name.as_str()) {
                (_, "properties") => fields = self.properties(xml, 0)?,
                (LayerKind::Tiles, "data") if cells.is_some() => {
                    return Err(child.error("the layer has its cells already"));
                }
                (LayerKind::Tiles, "data") if self.geometry.is_infinite => {
                    cells = Some(data::infinite(xml, &child, budget)?);
                }
                (LayerKind::Tiles, "data") => {
                    cells = Some(data::finite(xml, element, &child, budget)?);
                }
                (LayerKind::Objects, "object") => self.add_object(xml, &child)?,
                (LayerKind::Image, "image") => image = Some(self.image(xml, &child)?),
                _ => xml.skip()?,
            }
        }
        Ok(Layer {
            name: element.get("name").unwrap_or_default().to_owned(),
            kind,
            cell_width: self.geometry.cell_width,
            cell_height: self.geometry.cell_height,
            offset_x,
            offset_y,
            opacity,
            visible,
            fields: Properties::from_map(fields),
            cells: cells.unwrap_or_else(Cells::none),
            tiles: TileSource::Listed(Vec::from_iter(image)),
        })
    }
}
