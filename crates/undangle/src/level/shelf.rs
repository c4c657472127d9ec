//! Putting single entities away with their level, and taking them out again.

use crate::lifetime::Fate;
use crate::site::Site;
use crate::storage::CheckedParts;
use crate::unwind::HeldPanic;
use crate::{Entity, World};

impl World {
    /// No hook runs.
    pub(super) fn shelve(&mut self, entity: Entity, panic: &mut HeldPanic) {
        let Some(mut values) = self.storage.shelve(entity) else { return };
        self.pause_owned(entity);
        self.touch(entity);
        self.history.has_gaps = true;
        for (component, key) in values.keys_mut() {
            if let Some(owner) = self.extensions.owner(component) {
                *key = panic.catch(|| owner.key_shelved(entity, component, *key)).unwrap_or(*key);
            }
        }
        self.levels.shelf.insert(entity, values);
    }

    /// Its timers have been paused for so many seconds. No hook runs.
    pub(super) fn unshelve(&mut self, entity: Entity, seconds: f64, panic: &mut HeldPanic) {
        let Some(values) = self.levels.shelf.remove(&entity) else { return };
        let keys: Vec<_> = values.keys().collect();
        self.storage.unshelve(entity, values);
        self.resume_owned(entity, seconds);
        self.touch(entity);
        for (component, key) in keys {
            panic.catch(|| self.announce_key(entity, component, key));
        }
    }

    /// The last step of an unloaded entity's death. Its remove hooks ran when it was unloaded.
    pub(crate) fn bury_shelved(
        &mut self,
        entity: Entity,
        fate: Fate,
        site: Option<Site>,
        panic: &mut HeldPanic,
    ) {
        let Some(values) = self.levels.shelf.remove(&entity) else { return };
        self.levels.renewed.remove(entity);
        self.remember_death(entity, fate, site);
        self.storage.end_shelved(entity);
        self.discard_values(entity, values, panic);
        self.announce_death(entity, panic);
    }

    pub(super) fn discard_values(
        &self,
        entity: Entity,
        values: CheckedParts,
        panic: &mut HeldPanic,
    ) {
        self.release_keys(entity, values.keys(), panic);
        values.discard(panic);
    }
}
