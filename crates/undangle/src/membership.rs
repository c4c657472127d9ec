//! Which level each entity is in, and whether that is loaded.
//!
//! Only roots are listed, and a child is in its root's level. Loading and unloading are in `level`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle_storage::{Entity, EntitySet, Error, Result, Uid};

use crate::side_table::{Despawning, SideTable};

/// The levels of one world.
///
/// Invariant: outside a load or an unload, exactly the members of unloaded levels are shelved.
#[derive(Default)]
pub(crate) struct Membership {
    pub(crate) by_name: BTreeMap<Arc<str>, Level>,
    pub(crate) of_roots: FxHashMap<Entity, Arc<str>>,
    /// The level that each object of a blueprint is placed in.
    pub(crate) homes: HashMap<Uid, Arc<str>>,
    /// Shelved objects that a reset has built anew, which is announced when they are loaded.
    pub(crate) rebuilt: EntitySet,
    /// The members of the level whose entities are being shelved.
    pub(crate) leaving: EntitySet,
}

/// One level.
#[derive(Default)]
pub(crate) struct Level {
    pub(crate) stage: Stage,
    pub(crate) roots: EntitySet,
    /// Whether a map defines it.
    pub(crate) has_map: bool,
}

/// Whether a level is loaded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Unloaded {
        since: f64,
    },
    Loaded,
    /// It is still whole, while its listeners are told that it is to go.
    Announced,
    Leaving,
}

impl Default for Stage {
    fn default() -> Self {
        Self::Unloaded { since: 0.0 }
    }
}

impl Stage {
    pub(crate) fn is_loaded(self) -> bool {
        matches!(self, Self::Loaded | Self::Announced)
    }
}

impl Membership {
    pub(crate) fn get(&self, name: &str) -> Result<&Level> {
        self.by_name
            .get(name)
            .ok_or_else(|| Error::unknown_name("level", name, self.by_name.keys()))
    }

    pub(crate) fn set_stage(&mut self, name: &str, stage: Stage) {
        if let Some(level) = self.by_name.get_mut(name) {
            level.stage = stage;
        }
    }

    #[inline]
    pub(crate) fn have_members(&self) -> bool {
        !self.of_roots.is_empty()
    }

    pub(crate) fn of_root(&self, root: Entity) -> Option<&Arc<str>> {
        self.of_roots.get(&root)
    }

    pub(crate) fn home(&self, uid: Uid) -> Option<&Arc<str>> {
        self.homes.get(&uid)
    }

    #[inline]
    pub(crate) fn is_leaving(&self, entity: Entity) -> bool {
        !self.leaving.is_empty() && self.leaving.contains(entity)
    }

    /// Puts a root in a level, or in none. A level that is new is loaded.
    pub(crate) fn move_root(&mut self, root: Entity, level: Option<Arc<str>>) {
        if self.of_root(root) == level.as_ref() {
            return;
        }
        self.remove_root(root);
        if let Some(name) = level {
            let new = || Level { stage: Stage::Loaded, ..Level::default() };
            self.by_name.entry(name.clone()).or_insert_with(new).roots.insert(root);
            self.of_roots.insert(root, name);
        }
    }

    #[inline]
    fn remove_root(&mut self, entity: Entity) {
        if self.have_members()
            && let Some(name) = self.of_roots.remove(&entity)
            && let Some(level) = self.by_name.get_mut(&name)
        {
            level.roots.remove(entity);
        }
    }

    /// The roots of the unloaded levels: by the names of those, and then as they joined.
    pub(crate) fn unloaded_roots(&self) -> impl Iterator<Item = Entity> {
        let unloaded =
            self.by_name.values().filter(|level| matches!(level.stage, Stage::Unloaded { .. }));
        unloaded.flat_map(|level| &level.roots)
    }
}

impl SideTable for Membership {
    fn on_despawn(&mut self, entity: Entity, _: &mut Despawning) {
        self.remove_root(entity);
        self.rebuilt.remove(entity);
    }

    /// The levels of maps stay, unloaded and empty.
    fn clear(&mut self) {
        self.of_roots.clear();
        self.rebuilt.clear();
        self.by_name.retain(|_, level| {
            *level = Level { has_map: level.has_map, ..Level::default() };
            level.has_map
        });
    }
}
