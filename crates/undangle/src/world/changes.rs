//! Tracking changes, and reading them from the change log.

use undangle_storage::{ChangeMark, Component, ComponentId, Entity, Result};

use super::World;
use crate::change_log::{Journal, Touched};
use crate::scope::Scope;

/// # Changes
impl World {
    /// Starts tracking `T` now, ahead of the first [`changed`](crate::Query::changed) filter.
    /// [`Query::changed`](crate::Query::changed) has an example.
    pub fn track_changes<T: Component>(&mut self) {
        let id = self.component_id::<T>();
        if let Some(store) = self.storage.store(id) {
            self.storage.track(store);
        }
    }

    /// Whether a component's changes are being [tracked](Self::track_changes).
    pub fn is_tracked(&self, component: ComponentId) -> bool {
        self.storage.store(component).is_some_and(|store| store.is_tracked())
    }

    /// Has an entity's component count as changed, for an extension whose values the world does not
    /// see written.
    pub fn mark_changed(&mut self, entity: Entity, component: ComponentId) {
        self.storage.note_changed(component, entity);
    }

    /// Returns a mark for [`Query::since`](crate::Query::since): after every change so far, and
    /// before every later one. [`Query::changed`](crate::Query::changed) has an example.
    pub fn mark_changes(&mut self) -> ChangeMark {
        self.storage.mark_changes()
    }

    /// A number that grows when an entity's component, or the world's resource, is replaced or borrowed
    /// mutably. A component's type is [tracked](Self::track_changes) from the first call, and its changes
    /// count from the next [`mark_changes`](Self::mark_changes).
    pub fn change_stamp(&self, owner: Scope, id: ComponentId) -> Option<u64> {
        let store = self.storage.store(id)?;
        let Scope::Entity(entity) = owner else {
            return self.meta.resources.change_count(store.descriptor());
        };
        self.storage.track(store);
        self.storage.last_change(id, entity)
    }

    /// Starts recording changes. A world can have any number of journals, and each grows until it is read.
    ///
    /// ```
    /// let mut world = undangle::World::new();
    /// let (ship, _rock) = (world.spawn((1_u8,)), world.spawn((2_u8,)));
    /// let (journal, byte) = (world.open_journal(), world.component_id::<u8>());
    /// world.follow_component(&journal, byte)?;
    ///
    /// *world.get_mut::<u8>(ship)? += 1;
    /// assert_eq!(world.read_journal(&journal)?.components, [(ship, byte)]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn open_journal(&mut self) -> Journal {
        self.change_log.open()
    }

    /// Has a journal list a component's changes from now on. The component is then
    /// [tracked](Self::track_changes). [`open_journal`](Self::open_journal) has an example.
    pub fn follow_component(&mut self, journal: &Journal, component: ComponentId) -> Result<()> {
        self.change_log.follow(journal, component, &mut self.storage)
    }

    /// Takes what a journal has recorded. [`open_journal`](Self::open_journal) has an example.
    pub fn read_journal(&mut self, journal: &Journal) -> Result<Touched> {
        self.change_log.read(journal, &mut self.storage)
    }
}
