//! What is in a level, from the project or from the level's own file.

use std::mem;

use undangle::Result;

use super::{Reader, schema, uid_of};
use crate::errors::invalid;
use crate::{Level, Object, Shape};

impl Reader<'_, '_> {
    pub(super) fn fill(&mut self, level: &mut Level, written: schema::Level) -> Result<()> {
        let (None, Some(path)) = (&written.layer_instances, &written.external_rel_path) else {
            return self.contents(level, written);
        };
        let path = self.files.resolve(self.path, path)?;
        let source = self.files.read(&path)?;
        self.contents(level, schema::parse(&source)?).map_err(|error| error.context(&path))
    }

    fn contents(&mut self, level: &mut Level, written: schema::Level) -> Result<()> {
        let layers = written.layer_instances.ok_or_else(|| invalid("it has no layerInstances"))?;
        level.fields = self.fields(written.field_instances)?;

        // LDtk lists the topmost layer first.
        for (index, mut layer) in (0..layers.len()).rev().zip(layers) {
            for entity in mem::take(&mut layer.entity_instances) {
                let object = self.object(entity, level, index)?;
                level.objects.push(object);
            }
            let layer = self
                .layer(&mut layer)
                .map_err(|error| error.context(format_args!("layer {:?}", layer.identifier)))?;
            level.layers.push(layer);
        }
        level.layers.reverse();
        Ok(())
    }

    /// Makes the next object of `level`.
    fn object(&mut self, entity: schema::Entity, level: &Level, layer: usize) -> Result<Object> {
        let [x, y] = entity.px;
        let place = format_args!("{} at ({x}, {y})", entity.identifier);
        let uid = match entity.iid.as_deref() {
            None | Some("") => {
                self.naming.uid(&level.name, format_args!("#{}", level.objects.len() + 1))
            }
            Some(iid) => uid_of(iid).map_err(|error| error.context(place))?,
        };
        let fields = self.fields(entity.field_instances).map_err(|error| error.context(place))?;
        let definition = entity.def_uid.and_then(|uid| self.entities.get(&uid));
        let definition = definition.copied().unwrap_or_default();
        let [pivot_x, pivot_y] = entity.pivot.unwrap_or([definition.pivot_x, definition.pivot_y]);
        Ok(Object {
            uid,
            name: None,
            kind: entity.identifier,
            layer,
            x,
            y,
            width: entity.width.unwrap_or(definition.width),
            height: entity.height.unwrap_or(definition.height),
            pivot_x,
            pivot_y,
            rotation: 0.0,
            shape: Shape::Rectangle,
            fields,
        })
    }
}
