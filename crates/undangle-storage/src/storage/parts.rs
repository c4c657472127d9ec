//! Spawning, inserting and removing components that are chosen at run time.

use super::rows::Place;
use super::{Storage, WorldId};
use crate::descriptor::{ComponentId, Key};
use crate::entity::Entity;
use crate::erased::{Owned, ValueRef};
use crate::error::{Error, ErrorKind, Result};
use crate::slots::{ArchetypeId, Location};
use crate::unwind::HeldPanic;

/// One component's value, outside storage.
#[derive(Debug)]
pub enum Part {
    /// An extension's key, which needs no allocation.
    Key(Key),
    /// Any other value.
    Value(Owned),
}

impl Part {
    #[inline]
    pub(crate) fn get(&self) -> ValueRef<'_> {
        match self {
            Self::Key(key) => ValueRef::of(key),
            Self::Value(value) => value.get(),
        }
    }
}

/// Values that fit their components in one storage, sorted by component, without repeats.
pub struct Parts {
    pub(crate) parts: Vec<(ComponentId, Part)>,
    /// Whose storage that is.
    pub(crate) world: WorldId,
}

impl Parts {
    /// The components.
    #[inline]
    pub fn components(&self) -> impl Iterator<Item = ComponentId> {
        self.parts.iter().map(|(id, _)| *id)
    }

    /// The values that are keys, with their components.
    #[inline]
    pub fn keys(&self) -> impl Iterator<Item = (ComponentId, u32)> {
        self.parts.iter().filter_map(|(id, part)| match part {
            Part::Key(Key(key)) => Some((*id, *key)),
            Part::Value(_) => None,
        })
    }

    /// The value of a component.
    pub fn get(&self, component: ComponentId) -> Option<ValueRef<'_>> {
        Some(self.parts[self.parts.binary_search_by_key(&component, |(id, _)| *id).ok()?].1.get())
    }

    /// Drops each value, even if another's drop panics.
    pub fn discard(self, panic: &mut HeldPanic) {
        self.parts.into_iter().for_each(|part| _ = panic.catch(|| drop(part)));
    }
}

/// Fails if two of the values, which are sorted by component, are for the same one.
#[inline]
pub(super) fn ensure_no_repeat<T>(
    values: &[T],
    component: impl Fn(&T) -> ComponentId,
    name: impl Fn(ComponentId) -> String,
) -> Result<()> {
    let Some(pair) = values.windows(2).find(|pair| component(&pair[0]) == component(&pair[1]))
    else {
        return Ok(());
    };
    let reason = format!("the bundle has {} twice", name(component(&pair[0])));
    Err(Error::new(ErrorKind::Duplicate, reason))
}

#[cold]
pub(super) fn misfit(component: &str) -> Error {
    Error::invalid(format_args!("the value is not a {component}"))
}

impl Storage {
    /// Checks that each value fits its component, and that none comes twice. `name` is for the error.
    #[inline]
    pub fn check_parts(
        &self,
        mut parts: Vec<(ComponentId, Part)>,
        name: impl Fn(ComponentId) -> String,
    ) -> Result<Parts> {
        parts.sort_unstable_by_key(|(id, _)| *id);
        ensure_no_repeat(&parts, |(id, _)| *id, &name)?;
        if let Some((id, _)) = parts.iter().find(|part| !self.fits(part)) {
            return Err(misfit(&name(*id)));
        }
        Ok(Parts { parts, world: self.world })
    }

    #[inline]
    fn fits(&self, (id, part): &(ComponentId, Part)) -> bool {
        self.store(*id).is_some_and(|store| match part {
            Part::Key(_) => store.holds_keys,
            Part::Value(value) => !store.holds_keys && store.info.is(value.get().descriptor()),
        })
    }

    /// Panics if the parts were checked against another storage.
    #[inline]
    pub(crate) fn assert_own(&self, parts: &Parts) {
        assert!(parts.world == self.world, "these values are another world's");
    }

    /// Makes an entity from parts, under the reserved handle if one is given.
    #[inline]
    pub fn spawn_parts(&mut self, parts: Parts, reserved: Option<Entity>) -> Result<Entity> {
        self.assert_own(&parts);
        let archetype = self.archetypes.of_newborn(|| parts.components(), &mut self.stores);
        let entity = self.handle_for_spawn(reserved)?;
        // SAFETY: the archetype has exactly the dense parts, which `write_parts` fills.
        unsafe {
            let location = self.add_row(entity, archetype);
            self.write_parts(parts, entity, None, location);
        }
        Ok(entity)
    }

    /// Adds parts to an entity. It returns the overwritten values, or `None` if that is not alive.
    pub fn insert_parts(&mut self, entity: Entity, parts: Parts) -> Option<Vec<Owned>> {
        self.assert_own(&parts);
        let from = self.slots.locate(entity)?;
        let archetype = self.archetypes.with(from.archetype, parts.components(), &mut self.stores);
        // SAFETY: the columns gained are among the parts, which `write_parts` fills.
        unsafe {
            let to = self.move_row(entity, from, archetype);
            Some(self.write_parts(parts, entity, Some(from.archetype), to))
        }
    }

    /// Takes one component, if the entity is alive and has it.
    pub fn remove_part(&mut self, entity: Entity, id: ComponentId) -> Option<Part> {
        let from = self.slots.locate(entity).filter(|&from| self.has_at(entity, from, id))?;
        let archetype = self.archetypes.without(from.archetype, &[id], &mut self.stores);
        self.archetypes.make_room(archetype, 1, &mut self.stores);
        // SAFETY: `from` is current, and the move of the row forgets the value and gains no column.
        unsafe {
            let part = self.take_part(entity, from, id);
            self.move_row(entity, from, archetype);
            Some(part)
        }
    }

    /// Moves all the values out of an entity, which lives on. An extension's keys are lost.
    pub fn take_values(&mut self, entity: Entity) -> Vec<Owned> {
        let Some(at) = self.slots.locate(entity) else { return Vec::new() };
        self.archetypes.make_room(ArchetypeId::EMPTY, 1, &mut self.stores);
        let components: Vec<ComponentId> = self.components_of(entity).collect();
        // SAFETY: `at` is current, and the move of the row forgets the values and gains no column.
        let parts: Vec<Part> = unsafe {
            let parts = components.into_iter().map(|id| self.take_part(entity, at, id)).collect();
            self.move_row(entity, at, ArchetypeId::EMPTY);
            parts
        };
        let into_value = |part| match part {
            Part::Value(value) => Some(value),
            Part::Key(_) => None,
        };
        parts.into_iter().filter_map(into_value).collect()
    }

    /// Moves a value out.
    ///
    /// # Safety
    /// `at` is where `living` is now, which has the component. The caller forgets the copy that stays
    /// in the archetype's row.
    pub(crate) unsafe fn take_part(
        &mut self,
        living: Entity,
        at: Location,
        id: ComponentId,
    ) -> Part {
        let store = &mut self.stores[id.index()];
        // SAFETY: the caller's promise. A sparse set forgets its copy in `end_instance`.
        let part = unsafe {
            let value = store.untyped(living, at).expect("it has the component");
            match store.holds_keys {
                true => Part::Key(value.cast().read()),
                false => Part::Value(Owned::from_raw(store.info, value)),
            }
        };
        store.end_instance(living);
        part
    }

    /// Writes the parts into an entity's row, and returns the values that they replace.
    ///
    /// # Safety
    /// As for `Store::place`, for each part.
    #[inline]
    pub(super) unsafe fn write_parts(
        &mut self,
        parts: Parts,
        entity: Entity,
        from: Option<ArchetypeId>,
        to: Location,
    ) -> Vec<Owned> {
        let mut replaced = Vec::new();
        for (id, part) in parts.parts {
            let store = &mut self.stores[id.index()];
            let (info, size) = (store.info, store.size);
            // SAFETY: each part was checked to have its column's type, and its place is filled
            // right after the old value, if any, has been moved out.
            unsafe {
                match (store.place(entity, from, to, size, self.now, &mut self.slots), part) {
                    (Place::Vacant(place) | Place::Occupied(place), Part::Key(key)) => {
                        place.cast::<Key>().write(key);
                    }
                    (Place::Vacant(place), Part::Value(value)) => value.move_to(place),
                    (Place::Occupied(place), Part::Value(value)) => {
                        replaced.push(Owned::from_raw(info, place));
                        value.move_to(place);
                    }
                }
            }
        }
        replaced
    }
}
