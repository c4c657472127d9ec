//! Which levels there are, whether each is loaded, and its roots. Their entities are saved like any others.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use undangle_reflect::encoding::damaged;
use undangle_storage::{Entity, Result};

use super::{Arrival, Capture, State};
use crate::membership::{Level, Stage};
use crate::side_table::TableBit;
use crate::world::World;

pub(in crate::save) struct Levels;

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::save) struct SavedLevel {
    pub(in crate::save) name: String,
    /// `None` while it is loaded.
    pub(in crate::save) unloaded_since: Option<f64>,
    pub(in crate::save) roots: Vec<Entity>,
    /// The level's members that a reset has built anew while it was unloaded.
    pub(in crate::save) rebuilt: Vec<Entity>,
}

impl State for Levels {
    const NAME: &str = "levels";
    type Captured = Vec<SavedLevel>;

    /// A level that is still as its map defined it is left out, so that opening a map changes no state.
    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured> {
        let (world, mut saved) = (capture.world(), Vec::new());
        if capture.is_prefab() {
            return Ok(saved);
        }
        let mut rebuilt = BTreeMap::<_, Vec<Entity>>::new();
        for object in &world.meta.levels.rebuilt {
            rebuilt.entry(world.lookup().level_of(object)).or_default().push(object);
        }
        for (name, Level { stage, roots, has_map }) in &world.meta.levels.by_name {
            let unloaded_since = match *stage {
                Stage::Unloaded { .. } if roots.is_empty() && *has_map => continue,
                Stage::Unloaded { since } => Some(since),
                _ => None,
            };
            let roots = roots.iter().collect();
            let rebuilt = rebuilt.remove(&Some(&**name)).unwrap_or_default();
            saved.push(SavedLevel { name: name.to_string(), unloaded_since, roots, rebuilt });
        }
        Ok(saved)
    }

    fn prepare(levels: &Self::Captured) -> Result<()> {
        let mut times = levels.iter().filter_map(|level| level.unloaded_since);
        let is_sound = times.all(|since| since.is_finite() && since.is_sign_positive());
        if is_sound { Ok(()) } else { Err(damaged("a level is impossible")) }
    }

    /// The members of unloaded levels go onto the shelf, without hooks.
    fn install(world: &mut World, levels: Self::Captured, arrival: &mut Arrival) {
        if arrival.is_prefab() {
            return;
        }
        for SavedLevel { name, unloaded_since, roots, .. } in &levels {
            let level = world.meta.levels.entry(name);
            level.stage = unloaded_since.map_or(Stage::Loaded, |since| Stage::Unloaded { since });
            for &root in roots {
                if arrival.brings(world, root) {
                    world.join_level(root, Some(name));
                }
            }
        }
        for member in world.unloaded_members() {
            world.shelve(member, &mut arrival.panic);
        }
        for object in levels.into_iter().flat_map(|level| level.rebuilt) {
            if world.storage.shelved_parts(object).is_some() {
                world.marks.set(object, TableBit::LEVELS);
                world.meta.levels.rebuilt.insert(object);
            }
        }
        #[cfg(feature = "levels")]
        if arrival.occasion == super::Occasion::Restore {
            arrival.afterwards.push(Box::new(World::complete_levels));
        }
    }
}
