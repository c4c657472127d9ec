//! Which level each entity is in, and whether that is loaded.
//!
//! Only roots are listed, and a child is in its root's level. Loading and unloading are in `level`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle_storage::{Entity, EntitySet, Error, Result, Uid};

use crate::side_table::{Despawning, SideTable};

/// From so many levels without a map on, each new one takes the place of one that is empty. A world that
/// is made of chunks would otherwise keep a name for every chunk that it has ever had.
const MANY_LEVELS: usize = 1024;

/// The levels of one world.
///
/// Invariant: outside a load or an unload, exactly the members of unloaded levels are shelved.
#[derive(Default)]
pub(crate) struct Membership {
    pub(crate) by_name: BTreeMap<Arc<str>, Level>,
    /// How many of those no map defines, and which of these have no members.
    unmapped: usize,
    empty: BTreeSet<Arc<str>>,
    /// What stands for a level that has been forgotten.
    forgotten: Level,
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
    /// The level is still whole, while its listeners are told that it is to go.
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
    /// Finds a level. Once some may have been forgotten, an unknown name is an empty one that is not loaded.
    pub(crate) fn get(&self, name: &str) -> Result<&Level> {
        let forgotten = (self.unmapped >= MANY_LEVELS).then_some(&self.forgotten);
        let level = self.by_name.get(name).or(forgotten);
        level.ok_or_else(|| Error::unknown_name("level", name, self.by_name.keys()))
    }

    /// The level of this name, which is added if there is none.
    pub(crate) fn entry(&mut self, name: &str) -> &mut Level {
        if !self.by_name.contains_key(name) {
            let name = Arc::<str>::from(name);
            self.unmapped += 1;
            self.empty.insert(name.clone());
            self.by_name.insert(name, Level::default());
        }
        self.by_name.get_mut(name).expect("it has just been added")
    }

    /// Notes that a map defines a level.
    pub(crate) fn add_map(&mut self, name: &str) {
        if !std::mem::replace(&mut self.entry(name).has_map, true) {
            self.unmapped -= 1;
            self.empty.remove(name);
        }
    }

    /// Notes that a map no longer defines a level.
    pub(crate) fn remove_map(&mut self, name: &str) {
        let level = self.entry(name);
        let is_empty = level.roots.is_empty();
        if std::mem::take(&mut level.has_map) {
            self.unmapped += 1;
            if is_empty {
                self.empty.insert(name.into());
            }
        }
    }

    /// Forgets a level if it has no map and no members.
    pub(crate) fn forget_if_empty(&mut self, name: &str) {
        if self.empty.remove(name) {
            self.by_name.remove(name);
            self.unmapped -= 1;
        }
    }

    /// Sets the stage of a level, which may be new.
    pub(crate) fn set_stage(&mut self, name: &str, stage: Stage) {
        if self.unmapped >= MANY_LEVELS && !self.by_name.contains_key(name) {
            self.forget_one();
        }
        self.entry(name).stage = stage;
    }

    /// Forgets the first empty level that is not in the middle of being unloaded, if there is any.
    fn forget_one(&mut self) {
        let is_idle = |name: &&Arc<str>| {
            matches!(self.by_name[*name].stage, Stage::Loaded | Stage::Unloaded { .. })
        };
        if let Some(name) = self.empty.iter().find(is_idle).cloned() {
            self.forget_if_empty(&name);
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
            if !self.by_name.contains_key(&name) {
                self.set_stage(&name, Stage::Loaded);
            }
            self.entry(&name).roots.insert(root);
            self.empty.remove(&name);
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
            if level.roots.is_empty() && !level.has_map {
                self.empty.insert(name);
            }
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
        self.empty.clear();
        self.unmapped = 0;
        self.by_name.retain(|_, level| {
            *level = Level { has_map: level.has_map, ..Level::default() };
            level.has_map
        });
    }
}
