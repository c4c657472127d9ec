//! Taking an entity's values out of storage while its level is unloaded, and putting them back.

use super::{ArchetypeId, CheckedParts, ComponentId, Location, Part, Storage};
use crate::Entity;

impl Storage {
    /// Takes all the values of an entity, which stops being alive but keeps its slot.
    pub(crate) fn shelve(&mut self, entity: Entity) -> Option<CheckedParts> {
        let at = self.slots.locate(entity)?;
        let mut components: Vec<ComponentId> = self.components_of(entity).collect();
        components.sort_unstable();
        let take = |id: ComponentId| {
            let store = &mut self.stores[id.index()];
            // SAFETY: `at` is current. The copy that stays behind is forgotten by `end_instance`, or
            // with the row below.
            let value = unsafe {
                (store.info.move_to_box)(store.untyped(entity, at).expect("it is listed"))
            };
            store.end_instance(entity);
            (id, value.downcast().map_or_else(Part::Boxed, |key| Part::Key(*key)))
        };
        let parts =
            CheckedParts { parts: components.into_iter().map(take).collect(), world: self.world };
        if let Some(moved) = self.archetypes[at.archetype].forget_row(at.row as usize) {
            self.slots.relocate(moved, at);
        }
        self.slots.suspend(entity);
        Some(parts)
    }

    /// Brings a shelved entity back. Its values become new instances.
    pub(crate) fn unshelve(&mut self, entity: Entity, parts: CheckedParts) {
        assert!(self.slots.is_vacant(entity), "the slot of a shelved entity is kept for it");
        self.archetypes.make_room(ArchetypeId::EMPTY, 1, &mut self.stores);
        // SAFETY: there is room, and this archetype has no columns.
        let row = unsafe { self.archetypes[ArchetypeId::EMPTY].push(entity) } as u32;
        self.slots.reoccupy(entity, Location { archetype: ArchetypeId::EMPTY, row });
        self.insert_parts(entity, parts);
    }

    pub(crate) fn end_shelved(&mut self, entity: Entity) {
        if self.slots.is_vacant(entity) {
            self.slots.end(entity);
        }
    }
}
