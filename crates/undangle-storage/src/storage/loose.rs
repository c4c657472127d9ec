//! Spawning values straight from memory that another language owns, with no stop on the heap.

use std::ptr::NonNull;

use super::Storage;
use super::parts::{Part, Parts, ensure_no_repeat, misfit};
use super::rows::Place;
use crate::descriptor::{ComponentId, Descriptor};
use crate::entity::Entity;
use crate::erased::{Owned, copy_value};
use crate::error::Result;
use crate::slots::ArchetypeId;

/// The right to move a value of a foreign type from where it lies. Until then it is its giver's.
#[derive(Debug)]
pub struct Loose {
    component: ComponentId,
    descriptor: &'static Descriptor,
    value: NonNull<u8>,
}

impl Loose {
    /// A value that is to be an instance of `component`.
    ///
    /// # Safety
    /// As for [`Owned::from_raw`], for as long as this lasts, and the descriptor is a foreign one. The
    /// value has been moved once a spawn with it has succeeded, or [`into_owned`](Self::into_owned) is
    /// called.
    #[inline]
    pub unsafe fn new(
        component: ComponentId,
        descriptor: &'static Descriptor,
        value: NonNull<u8>,
    ) -> Self {
        Self { component, descriptor, value }
    }

    /// The component that it is for.
    #[inline]
    pub fn component(&self) -> ComponentId {
        self.component
    }

    /// Moves the value to the heap.
    pub fn into_owned(self) -> Owned {
        // SAFETY: the promise that `new` was given.
        unsafe { Owned::from_raw(self.descriptor, self.value) }
    }
}

impl Storage {
    /// Makes an entity, and moves the values into it and out of the list. If it fails, they stay.
    /// `name` is for the error.
    #[inline]
    pub fn spawn_loose(
        &mut self,
        values: &mut Vec<Loose>,
        name: impl Fn(&Self, ComponentId) -> String,
    ) -> Result<Entity> {
        values.sort_unstable_by_key(Loose::component);
        ensure_no_repeat(values, Loose::component, |id| name(self, id))?;
        let fits =
            |it: &&Loose| self.store(it.component).is_some_and(|to| to.info.is(it.descriptor));
        if let Some(value) = values.iter().find(|it| !fits(it)) {
            return Err(misfit(&name(self, value.component)));
        }
        let components = || values.iter().map(Loose::component);
        let archetype = self.archetypes.of_newborn(components, &mut self.stores);
        let entity = self.handle_for_spawn(None)?;
        if !self.archetypes[archetype].has_room(1) {
            // SAFETY: the archetype has exactly the dense components, and the values fit them.
            unsafe { self.grow_and_write(entity, archetype, values) };
            return Ok(entity);
        }
        // SAFETY: the archetype has exactly the dense components, each value has its column's type,
        // and each place is filled at once. `Loose::new` was promised that the values may be moved.
        unsafe {
            let at = self.add_row(entity, archetype);
            for Loose { component, value, .. } in values.drain(..) {
                let store = &mut self.stores[component.index()];
                let size = store.size;
                let (Place::Vacant(place) | Place::Occupied(place)) =
                    store.place(entity, None, at, size, self.now, &mut self.slots);
                copy_value(value, place, size);
            }
        }
        Ok(entity)
    }

    /// Adds a row that makes the columns move. The values go to the heap first, since they may be
    /// those of another row.
    ///
    /// # Safety
    /// The values fit their components, of which the archetype has exactly the dense ones.
    #[cold]
    unsafe fn grow_and_write(&mut self, newborn: Entity, to: ArchetypeId, values: &mut Vec<Loose>) {
        let parts = values.drain(..).map(|it| (it.component, Part::Value(it.into_owned())));
        let parts = Parts { parts: parts.collect(), world: self.world };
        // SAFETY: the caller's promise.
        unsafe {
            let at = self.add_row(newborn, to);
            self.write_parts(parts, newborn, None, at);
        }
    }
}
