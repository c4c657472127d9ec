//! Reads an LDtk project.

mod contents;
mod fields;
mod layers;
mod pictures;
mod schema;
mod tilesets;
mod worlds;

use std::collections::HashMap;
use std::sync::Arc;

use undangle::{Result, Uid};

use self::tilesets::Tileset;
use crate::errors::invalid;
use crate::files::{Files, Source};
use crate::naming::{self, Naming};
use crate::{Level, json};

/// What all levels of a project are read with.
struct Reader<'a, 'l> {
    /// The project's. Paths in level files start from its folder too.
    path: &'a str,
    naming: Naming<'a>,
    files: &'a mut Files<'l>,
    tilesets: HashMap<i64, Tileset>,
    entities: HashMap<i64, schema::EntityDefinition>,
    layers: HashMap<i64, schema::LayerDefinition>,
}

pub(crate) fn read(source: &Source, naming: Naming, files: &mut Files) -> Result<Vec<Level>> {
    let (path, project) = (&source.path, json::parse(source)?);
    let (tilesets, entities, layers) = Default::default();
    let mut reader = Reader { path, naming, files, tilesets, entities, layers };
    reader.project(project).map_err(|error| error.context(path))
}

impl Reader<'_, '_> {
    fn project(&mut self, project: schema::Project) -> Result<Vec<Level>> {
        let schema::Project { defs, world_layout, levels, worlds } = project;
        if levels.is_none() && worlds.is_none() {
            return Err(invalid("this is not an LDtk project: it has neither levels nor worlds"));
        }
        self.entities.extend(defs.entities.into_iter().map(|entity| (entity.uid, entity)));
        self.layers.extend(defs.layers.into_iter().map(|layer| (layer.uid, layer)));
        for tileset in defs.tilesets {
            let image = self.image(tileset.rel_path.as_deref())?;
            self.tilesets
                .insert(tileset.uid, Tileset::new(tileset, image, &mut self.files.budget)?);
        }

        // A project with one world keeps its levels at the root.
        let mut worlds = worlds.unwrap_or_default();
        let levels = levels.unwrap_or_default();
        worlds.insert(0, schema::World { identifier: None, world_layout, levels });

        let mut levels = worlds::lay_out(&worlds, self.path, self.naming, &mut self.files.budget)?;
        let written = worlds.into_iter().flat_map(|world| world.levels);
        for (level, written) in levels.iter_mut().zip(written) {
            self.fill(level, written)
                .map_err(|error| error.context(format_args!("level {:?}", level.name)))?;
            naming::complete(level);
        }
        Ok(levels)
    }

    fn tileset(&self, uid: Option<i64>) -> Option<&Tileset> {
        self.tilesets.get(&uid?)
    }

    fn image(&mut self, path: Option<&str>) -> Result<Option<Arc<str>>> {
        path.map(|path| self.files.resolve(self.path, path).map(Arc::from)).transpose()
    }
}

fn uid_of(iid: &str) -> Result<Uid> {
    let uid = Uid::from(iid);
    if uid.is_generated() {
        return Err(invalid(format_args!("the iid {iid} is of the kind that only a world makes")));
    }
    Ok(uid)
}
