//! Several lookups on one entity, for a scripting language's loops.

use std::fmt;

use super::Storage;
use crate::descriptor::{ComponentId, Key};
use crate::entity::Entity;
use crate::erased::ValueRef;
use crate::reference::AnyRef;
use crate::slots::Location;

/// A living entity that has been found once, for lookups by id; see `World::row`.
// Invariant: `location` is where the entity is, since the storage stays borrowed.
#[derive(Clone, Copy)]
pub struct Row<'w> {
    storage: &'w Storage,
    entity: Entity,
    location: Location,
}

impl Storage {
    /// Finds an entity once for several lookups, if it is alive.
    #[inline]
    pub fn row(&self, entity: Entity) -> Option<Row<'_>> {
        Some(Row { storage: self, entity, location: self.slots.locate(entity)? })
    }
}

impl<'w> Row<'w> {
    /// Whose row it is.
    #[inline]
    pub fn entity(self) -> Entity {
        self.entity
    }

    /// Whether it has the component.
    #[inline]
    pub fn has(self, component: ComponentId) -> bool {
        self.storage.has_at(self.entity, self.location, component)
    }

    /// The key of its instance of a component defined at run time.
    #[inline(always)]
    pub fn key(self, component: ComponentId) -> Option<u32> {
        let store = self.storage.store(component).filter(|store| store.holds_keys)?;
        // SAFETY: the store holds keys and the location is current.
        unsafe { Some(store.typed::<Key>(self.entity, self.location)?.read().0) }
    }

    /// Gives `visit` each of its keys. A component defined at run time is never sparse.
    #[inline]
    #[doc(hidden)]
    pub fn for_each_key(self, mut visit: impl FnMut(ComponentId, u32)) {
        if !self.storage.archetypes[self.location.archetype].has_keys {
            return;
        }
        for component in self.storage.components_in(self.location.archetype) {
            if let Some(key) = self.key(component) {
                visit(component, key);
            }
        }
    }

    /// As `World::reference_dynamic`, without the cost of an error.
    #[inline(always)]
    pub fn reference(self, component: ComponentId) -> Option<AnyRef> {
        let store = self.storage.store(component).filter(|store| !store.holds_keys)?;
        let is_there = store.contains(self.entity, self.location);
        let epoch = store.epoch(self.entity);
        (is_there && store.can_refer_to(epoch)).then(|| store.reference(self.entity, epoch))
    }

    /// The entity's value of a component of any type, if it has one.
    #[inline(always)]
    pub fn value(self, component: ComponentId) -> Option<ValueRef<'w>> {
        let store = self.storage.store(component)?;
        // SAFETY: the location is current, and nothing writes the value while the world is shared.
        unsafe { Some(ValueRef::new(store.info, store.untyped(self.entity, self.location)?)) }
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Row({})", self.entity)
    }
}
