//! Levels: named groups of entities that are unloaded and loaded together.
//!
//! Only roots are listed, and a child is in its root's level. An unloaded entity is *shelved*: its
//! values leave storage, so that no query pays for them, and its slot is kept. Its ties and its
//! callbacks are in tables by slot, and so stay as they are.

mod blueprint;
mod events;
mod loading;
mod membership;
mod reset;
mod saved;
mod shelf;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use blueprint::Blueprint;
pub use events::{LevelLoaded, LevelUnloading};
pub(crate) use saved::SavedLevel;

use crate::storage::CheckedParts;
use crate::{Entity, EntitySet, Error, Result, Uid};

/// Invariant: outside a load or an unload, exactly the members of unloaded levels are shelved.
#[derive(Default)]
pub(crate) struct Levels {
    by_name: BTreeMap<Arc<str>, Level>,
    of_roots: FxHashMap<Entity, Arc<str>>,
    /// The level that each object of a blueprint is placed in.
    homes: HashMap<Uid, Arc<str>>,
    shelf: FxHashMap<Entity, CheckedParts>,
    /// Shelved objects that a reset has built anew, which is announced when they are loaded.
    renewed: EntitySet,
    /// The members of the level whose entities are being shelved.
    leaving: EntitySet,
}

#[derive(Default)]
struct Level {
    stage: Stage,
    roots: EntitySet,
    plan: Option<blueprint::Plan>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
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
    fn is_loaded(self) -> bool {
        matches!(self, Self::Loaded | Self::Announced)
    }
}

impl Levels {
    fn get(&self, name: &str) -> Result<&Level> {
        self.by_name
            .get(name)
            .ok_or_else(|| Error::unknown_name("level", name, self.by_name.keys()))
    }

    fn set_stage(&mut self, name: &str, stage: Stage) {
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
    pub(crate) fn is_any_leaving(&self) -> bool {
        !self.leaving.is_empty()
    }

    #[inline]
    pub(crate) fn is_leaving(&self, entity: Entity) -> bool {
        self.is_any_leaving() && self.leaving.contains(entity)
    }

    /// A level that is new is loaded.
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
    pub(crate) fn remove_root(&mut self, entity: Entity) {
        if self.have_members()
            && let Some(name) = self.of_roots.remove(&entity)
            && let Some(level) = self.by_name.get_mut(&name)
        {
            level.roots.remove(entity);
        }
    }

    /// By the names of their levels, and then as they joined.
    pub(crate) fn unloaded_roots(&self) -> impl Iterator<Item = Entity> {
        let unloaded =
            self.by_name.values().filter(|level| matches!(level.stage, Stage::Unloaded { .. }));
        unloaded.flat_map(|level| &level.roots)
    }

    /// In no particular order.
    pub(crate) fn shelved(&self) -> impl Iterator<Item = Entity> {
        self.shelf.keys().copied()
    }

    pub(crate) fn shelved_count(&self) -> usize {
        self.shelf.len()
    }

    pub(crate) fn values_of(&self, shelved: Entity) -> Option<&CheckedParts> {
        self.shelf.get(&shelved)
    }
}

#[cfg(feature = "_testing")]
impl crate::World {
    /// Panics if any invariant of this module is broken.
    pub(crate) fn check_levels(&self) {
        let (levels, mut roots) = (&self.levels, 0);
        for (name, level) in &levels.by_name {
            roots += level.roots.len();
            assert!(
                level
                    .roots
                    .iter()
                    .all(|root| levels.of_root(root) == Some(name) && self.root_of(root) == root)
            );
            let members = self.with_descendants(level.roots.iter().collect());
            let is_right =
                |member| self.exists(member) && self.is_alive(member) == level.stage.is_loaded();
            assert!(level.stage == Stage::Leaving || members.into_iter().all(is_right));
        }
        assert_eq!(roots, levels.of_roots.len());
        assert!(
            levels
                .shelved()
                .all(|entity| !self.is_alive(entity) && self.level_of(entity).is_some())
        );
    }
}
