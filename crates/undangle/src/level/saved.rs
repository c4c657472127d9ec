//! Levels as a save has them. Their entities are saved like any others.

use std::collections::BTreeMap;

use super::{Level, Levels, Stage};
use crate::unwind::HeldPanic;
use crate::{Entity, World};

pub(crate) struct SavedLevel {
    pub(crate) name: String,
    /// `None` while it is loaded.
    pub(crate) unloaded_since: Option<f64>,
    /// Numbers of entities without a parent, each in one level only.
    pub(crate) roots: Vec<u32>,
    /// Numbers of its members that a reset has built anew while it was unloaded.
    pub(crate) renewed: Vec<u32>,
}

impl World {
    /// A level that is still as its map defined it is left out, so that opening a map changes no state.
    pub(crate) fn saved_levels(&self, mut number: impl FnMut(Entity) -> u32) -> Vec<SavedLevel> {
        let mut renewed = BTreeMap::<&str, Vec<Entity>>::new();
        for object in &self.levels.renewed {
            renewed.entry(self.level_of(object).unwrap_or_default()).or_default().push(object);
        }
        let mut saved = Vec::new();
        for (name, Level { stage, roots, plan }) in &self.levels.by_name {
            let unloaded_since = match *stage {
                Stage::Unloaded { .. } if roots.is_empty() && plan.is_some() => continue,
                Stage::Unloaded { since } => Some(since),
                _ => None,
            };
            let roots = roots.iter().map(&mut number).collect();
            let renewed = renewed.remove(&**name).unwrap_or_default();
            let renewed = renewed.into_iter().map(&mut number).collect();
            saved.push(SavedLevel { name: name.to_string(), unloaded_since, roots, renewed });
        }
        saved
    }

    /// Forgets all but the blueprints. The slots of the shelved are the caller's to deal with.
    pub(crate) fn clear_levels(&mut self, panic: &mut HeldPanic) {
        self.levels.of_roots.clear();
        self.levels.renewed.clear();
        self.levels.by_name.retain(|_, level| {
            *level = Level { plan: level.plan.take(), ..Level::default() };
            level.plan.is_some()
        });
        for (entity, values) in std::mem::take(&mut self.levels.shelf) {
            self.discard_values(entity, values, panic);
        }
    }

    /// All the entities are alive. Those of unloaded levels are then shelved, without hooks.
    pub(crate) fn add_levels(
        &mut self,
        levels: &[SavedLevel],
        entities: &[Entity],
        panic: &mut HeldPanic,
    ) {
        for SavedLevel { name, unloaded_since, roots, renewed } in levels {
            self.levels.renewed.extend(renewed.iter().map(|&it| entities[it as usize]));
            let level = self.levels.by_name.entry(name.as_str().into()).or_default();
            level.stage = unloaded_since.map_or(Stage::Loaded, |since| Stage::Unloaded { since });
            roots.iter().for_each(|&root| self.join_level(entities[root as usize], Some(name)));
        }
        for member in self.unloaded_members() {
            self.shelve(member, panic);
        }
        let Levels { renewed, shelf, .. } = &mut self.levels;
        *renewed = renewed.iter().filter(|object| shelf.contains_key(object)).collect();
    }

    /// Spawns what the designer has added to the loaded levels since they were saved.
    pub(crate) fn complete_levels(&mut self, panic: &mut HeldPanic) {
        for name in self.levels.by_name.keys().cloned().collect::<Vec<_>>() {
            if self.is_level_loaded(&name)
                && let Err(error) = self.load(&name, panic)
            {
                self.report(error.context(format_args!("cannot complete the level {name:?}")));
            }
        }
    }
}
