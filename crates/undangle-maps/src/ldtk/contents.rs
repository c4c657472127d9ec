//! What is in a level, from the project or from the level's own file.

use undangle::{Result, Uid};

use super::{Reader, pictures, schema, uid_of};
use crate::errors::invalid;
use crate::numbers::Real;
use crate::{Color, Layer, Level, Object, Shape, json};

impl Reader<'_, '_> {
    pub(super) fn fill(&mut self, level: &mut Level, written: schema::Level) -> Result<()> {
        let (None, Some(path)) = (&written.layer_instances, &written.external_rel_path) else {
            return self.contents(level, written);
        };
        let path = self.files.resolve(self.path, path)?;
        let source = self.files.read(&path)?;
        self.contents(level, json::parse(&source)?).map_err(|error| error.context(&path))
    }

    fn contents(&mut self, level: &mut Level, written: schema::Level) -> Result<()> {
        level.background = written.background.as_deref().and_then(Color::parse);
        let image = self.image(written.bg_rel_path.as_deref())?;
        level.background_image = image.and_then(|image| pictures::background(image, &written));
        let layers = written.layer_instances.ok_or_else(|| invalid("it has no layerInstances"))?;
        level.fields = self.fields(written.field_instances)?;

        // LDtk lists the topmost layer first.
        for (index, mut written) in (0..layers.len()).rev().zip(layers) {
            let layer = self.layer(&mut written, level);
            let layer =
                layer.map_err(|it| it.context(format_args!("layer {:?}", written.identifier)))?;
            for entity in written.entity_instances {
                // Each object's entity gets a copy of the names of its layer and its level.
                self.files.budget.decode(layer.name.len() + level.name.len())?;
                level.objects.push(self.object(entity, &layer, index)?);
            }
            level.layers.push(layer);
        }
        level.layers.reverse();
        Ok(())
    }

    /// Makes an object of the layer that is to have this index. One without an `iid` gets its id later.
    fn object(&mut self, entity: schema::Entity, layer: &Layer, index: usize) -> Result<Object> {
        let [Real(x), Real(y)] = entity.px;
        let place = format_args!("{} at ({x}, {y})", entity.identifier);
        let uid = entity.iid.as_deref().filter(|iid| !iid.is_empty()).map(uid_of);
        let uid = uid.transpose().map_err(|error| error.context(place))?;
        let fields = self.fields(entity.field_instances).map_err(|error| error.context(place))?;

        let undefined = schema::EntityDefinition::default();
        let definition =
            entity.def_uid.and_then(|uid| self.entities.get(&uid)).unwrap_or(&undefined);
        let [Real(pivot_x), Real(pivot_y)] =
            entity.pivot.unwrap_or([definition.pivot_x, definition.pivot_y]);
        let tags = entity.tags.unwrap_or_else(|| definition.tags.clone());
        self.files.budget.decode(tags.iter().map(|tag| size_of::<String>() + tag.len()).sum())?;
        let mut object = Object {
            uid: uid.unwrap_or(Uid::from_bits(0)),
            name: None,
            kind: entity.identifier,
            layer: index,
            x,
            y,
            offset_x: layer.offset_x,
            offset_y: layer.offset_y,
            width: entity.width.unwrap_or(definition.width).0,
            height: entity.height.unwrap_or(definition.height).0,
            pivot_x,
            pivot_y,
            rotation: 0.0,
            shape: Shape::Rectangle,
            visible: layer.visible,
            tags,
            tile: None,
            fields,
            has_derived_id: uid.is_none(),
        };
        let tile = entity.tile.and_then(|it| self.tileset(it.tileset_uid)?.part(it.rect()));
        object.tile = tile.map(|tile| Box::new(pictures::of_entity(tile, &object, definition)));
        Ok(object)
    }
}
