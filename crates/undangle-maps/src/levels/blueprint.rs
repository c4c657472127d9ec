//! A map's level, as a world sees it.

use std::sync::Arc;

use undangle::dynamic::{Blueprint, DynamicBundle, Origin, SavedValues};
use undangle::{Entity, Result, Uid, World};

use super::former_ids;
use crate::{Fields, Level, Map, Placed};

pub(super) fn blueprints(map: &Arc<Map>) -> impl Iterator<Item = Arc<dyn Blueprint>> {
    (0..map.levels().len()).map(|index| Arc::new(LevelOfMap { map: map.clone(), index }) as _)
}

struct LevelOfMap {
    map: Arc<Map>,
    index: usize,
}

impl LevelOfMap {
    fn level(&self) -> &Level {
        &self.map.levels()[self.index]
    }
}

impl Blueprint for LevelOfMap {
    fn name(&self) -> &str {
        &self.level().name
    }

    fn uids(&self) -> Vec<Uid> {
        self.level().objects.iter().map(|object| object.uid).collect()
    }

    fn build(&self, world: &mut World, position: usize) -> Result<DynamicBundle> {
        let (object, mut bundle) = (&self.level().objects[position], DynamicBundle::new());
        let placed = Placed::of(self.level(), object);
        let fields = self.map.resolve(world, &object.fields)?;
        bundle.add_value(world.component_id::<Placed>(), Box::new(placed));
        bundle.add_value(world.component_id::<Fields>(), Box::new(fields));
        if let Some(name) = &object.name {
            bundle.set_name(name);
        }
        Ok(bundle)
    }

    fn origin(&self) -> Option<Origin> {
        Some(self.level().identity.origin.clone())
    }

    fn former_uids(&self, earlier: Option<&Origin>, saved: SavedValues) -> Vec<(Uid, Uid)> {
        match earlier {
            Some(origin) if origin.has_derived_ids => former_ids::by_content(self.level()),
            Some(_) => Vec::new(),
            None => former_ids::by_position(self.level(), saved),
        }
    }

    fn note_rename(&self, world: &mut World, object: Entity) {
        if let Ok(placed) = world.get_mut::<Placed>(object) {
            self.level().name.clone_into(&mut placed.level);
        }
    }
}
