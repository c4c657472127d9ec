//! Putting entities in levels, and on the shelf while those are unloaded.

use undangle_storage::{Entity, Error, HeldPanic, Result};

use super::World;
use crate::membership::Stage;
use crate::side_table::TableBit;

impl World {
    /// Fails unless an entity that has, or is to have, this parent may be in this level.
    pub(crate) fn ensure_may_join(
        &self,
        parent: Option<Entity>,
        level: Option<&str>,
    ) -> Result<()> {
        if parent.is_some_and(|parent| self.lookup().level_of(parent) != level) {
            return Err(Error::invalid(
                "a child is in its root's level; move the root, or take the child from its parent",
            ));
        }
        match level.and_then(|name| Some((name, self.meta.levels.by_name.get(name)?.stage))) {
            Some((name, Stage::Unloaded { .. } | Stage::Leaving)) => {
                Err(Error::invalid(format_args!("the level {name:?} is not loaded")))
            }
            _ => Ok(()),
        }
    }

    /// Puts an entity in a level, unless it is a child. It has passed
    /// [`ensure_may_join`](Self::ensure_may_join).
    pub(crate) fn join_level(&mut self, living: Entity, level: Option<&str>) {
        if self.meta.hierarchy.parent(living).is_none() {
            let known =
                |name| self.meta.levels.by_name.get_key_value(name).map(|(known, _)| known.clone());
            let level = level.map(|name| known(name).unwrap_or_else(|| name.into()));
            self.marks.set(living, TableBit::LEVELS);
            self.meta.levels.move_root(living, level);
        }
    }

    /// The time at which the timers of an entity that is kept with its level were paused.
    pub(crate) fn paused_since(&self, entity: Entity) -> Option<f64> {
        self.storage.shelved_parts(entity)?;
        match self.meta.levels.by_name.get(self.lookup().level_of(entity)?)?.stage {
            Stage::Unloaded { since } => Some(since),
            _ => Some(self.time()),
        }
    }

    /// The members of every unloaded level, in an order that is the same in twins.
    pub(crate) fn unloaded_members(&self) -> Vec<Entity> {
        self.meta.hierarchy.with_descendants(self.meta.levels.unloaded_roots().collect())
    }

    /// Takes an entity out of reach, and pauses what it owns. No hook runs.
    pub(crate) fn shelve(&mut self, entity: Entity, panic: &mut HeldPanic) {
        self.storage.shelve(entity);
        let Some(parts) = self.storage.shelved_parts(entity) else { return };
        for (component, key) in parts.keys().collect::<Vec<_>>() {
            let kept = panic
                .catch(|| self.owner(component).map(|it| it.key_shelved(entity, component, key)));
            self.storage.set_key(entity, component, kept.flatten().unwrap_or(key));
        }
        self.callbacks.set_paused(entity, None);
        self.change_log.touch(entity);
    }

    /// Brings an entity back, whose timers have been paused for so many seconds. No hook runs.
    pub(crate) fn unshelve(&mut self, entity: Entity, seconds: f64, panic: &mut HeldPanic) {
        self.storage.unshelve(entity);
        self.callbacks.set_paused(entity, Some(seconds));
        self.change_log.touch(entity);
        for (component, key) in self.keys_of(entity) {
            panic.catch(|| self.tell_of_key(entity, component, key));
        }
    }
}
