//! Components whose types are another language's.

use undangle_storage::{
    AnyRef, ComponentId, Descriptor, Entity, Loose, Result, ValueMut, ValueRef,
};

use super::World;
use super::entities::cannot_spawn;
use crate::metadata::EntityLookup;
use crate::phase::Act;

/// # Types of other languages
impl World {
    /// Returns the id of a type in this world, as [`component_id`](Self::component_id) gives that
    /// of a Rust type. It may have any size, alignment and destructor.
    ///
    /// ```
    /// # use undangle::{prelude::*, dynamic::*};
    /// static COLOUR: Descriptor = Descriptor::foreign("Colour", std::alloc::Layout::new::<[u8; 3]>(), None);
    ///
    /// let mut world = World::new();
    /// let colour = world.foreign_component_id(&COLOUR)?;
    /// let mut bundle = DynamicBundle::new();
    /// bundle.add_value(colour, Owned::from_bytes(&COLOUR, &[9, 8, 7])?);
    /// let flag = world.spawn_dynamic(bundle)?;
    /// assert_eq!(world.row(flag).and_then(|row| row.value(colour)?.bytes()), Some(&[9, 8, 7][..]));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn foreign_component_id(&mut self, descriptor: &'static Descriptor) -> Result<ComponentId> {
        if self.storage.store_for(descriptor).is_none() {
            self.ensure_room_for_component()?;
        }
        Ok(self.storage.register(descriptor))
    }

    /// As [`spawn_dynamic`](Self::spawn_dynamic), with no allocation. The values are moved, and leave
    /// the list; if it fails, they stay.
    #[inline]
    pub fn spawn_loose(&mut self, values: &mut Vec<Loose>) -> Result<Entity> {
        self.phases.check(Act::ChangeEntities).map_err(cannot_spawn)?;
        let meta = &self.meta;
        let spawned = self.storage.spawn_loose(values, |storage, component| {
            EntityLookup { directory: storage.directory(), meta }.component_name(component)
        });
        let entity = spawned.map_err(cannot_spawn)?;
        self.meta.ids.note_birth(entity);
        if !self.callbacks.hooks.are_unused() {
            self.finish_insert(entity, self.hooked(entity), ());
        }
        Ok(entity)
    }

    /// As [`try_resolve`](Self::try_resolve), for a reference to any type.
    #[inline(always)]
    pub fn try_resolve_value(&self, reference: AnyRef) -> Option<ValueRef<'_>> {
        Some(self.storage.resolve_any(reference)?.1)
    }

    /// As [`try_resolve_mut`](Self::try_resolve_mut), for a reference to any type. An extension's keys
    /// are not lent.
    #[inline(always)]
    pub fn try_resolve_value_mut(&mut self, reference: AnyRef) -> Option<ValueMut<'_>> {
        self.storage.store_of_reference(reference).filter(|store| !store.holds_keys())?;
        Some(self.storage.resolve_any_mut(reference)?.1)
    }
}
