//! The shelf: entities that keep their slots and values but are out of reach, so that no query pays
//! for them.

use super::{Part, Parts, Storage};
use crate::descriptor::{ComponentId, Key};
use crate::entity::Entity;
use crate::slots::{ArchetypeId, Location};

impl Storage {
    /// Whether an entity is alive or on the shelf.
    #[inline]
    pub fn exists(&self, entity: Entity) -> bool {
        self.slots.is_alive(entity) || self.shelf.contains_key(&entity)
    }

    /// The entities on the shelf, in no particular order.
    pub fn shelved(&self) -> impl ExactSizeIterator<Item = Entity> {
        self.shelf.keys().copied()
    }

    /// The values of an entity on the shelf.
    pub fn shelved_parts(&self, entity: Entity) -> Option<&Parts> {
        self.shelf.get(&entity)
    }

    /// Puts an entity on the shelf, if it is alive.
    pub fn shelve(&mut self, entity: Entity) {
        let Some(at) = self.slots.locate(entity) else { return };
        let mut components: Vec<ComponentId> = self.components_of(entity).collect();
        components.sort_unstable();
        // SAFETY: `at` is current, and the row is forgotten just below.
        let take = |id| (id, unsafe { self.take_part(entity, at, id) });
        let parts = components.into_iter().map(take).collect();
        if let Some(moved) = self.archetypes[at.archetype].forget_row(at.row as usize) {
            self.slots.relocate(moved, at);
            self.move_stamps(at, None);
        }
        self.slots.suspend(entity);
        self.slots.keep_for_shelf(entity);
        self.shelf.insert(entity, Parts { parts, world: self.world });
    }

    /// Brings an entity back, if it is on the shelf. Its values become new instances.
    pub fn unshelve(&mut self, entity: Entity) {
        let Some(parts) = self.shelf.remove(&entity) else { return };
        self.archetypes.make_room(ArchetypeId::EMPTY, 1, &mut self.stores);
        // SAFETY: there is room, and this archetype has no columns.
        let row = unsafe { self.archetypes[ArchetypeId::EMPTY].push(entity) } as u32;
        self.slots.reoccupy(entity, Location { archetype: ArchetypeId::EMPTY, row });
        self.insert_parts(entity, parts);
    }

    /// Gives an entity on the shelf other values. It returns the old ones, or these if it is not there.
    pub fn replace_shelved(&mut self, entity: Entity, parts: Parts) -> Parts {
        self.assert_own(&parts);
        match self.shelf.get_mut(&entity) {
            Some(old) => std::mem::replace(old, parts),
            None => parts,
        }
    }

    /// Ends an entity, if it is on the shelf, and returns its values.
    pub fn despawn_shelved(&mut self, entity: Entity) -> Option<Parts> {
        self.shelf.remove(&entity).inspect(|_| self.slots.end(entity))
    }

    /// The key that an entity, alive or on the shelf, has for an extension's component.
    pub fn key(&self, entity: Entity, id: ComponentId) -> Option<u32> {
        let shelved = || Some(self.shelved_parts(entity)?.get(id)?.downcast::<Key>()?.0);
        self.row(entity).map_or_else(shelved, |row| row.key(id))
    }

    /// Replaces the key that an entity, alive or on the shelf, has for an extension's component.
    pub fn set_key(&mut self, entity: Entity, id: ComponentId, key: u32) {
        let shelved = self.shelf.get_mut(&entity).into_iter().flat_map(|it| &mut it.parts);
        for (component, part) in shelved {
            if let (true, Part::Key(old)) = (*component == id, part) {
                *old = Key(key);
            }
        }
        if let Some(old) = self.value_mut(entity, id).and_then(|value| value.downcast()) {
            *old = Key(key);
        }
    }
}
