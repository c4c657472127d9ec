//! Spawning, inserting and removing components that are chosen at run time.

use std::any::{Any, TypeId};

use super::rows::Place;
use super::{ArchetypeId, BoxedValue, ComponentId, Location, Storage};
use crate::unwind::HeldPanic;
use crate::world::WorldId;
use crate::{Entity, Error, ErrorKind, Result};

/// The value of a component defined at run time. Its meaning is up to whoever defined it.
#[derive(Clone, Copy)]
pub(crate) struct Key(pub(crate) u32);

/// One component's value, outside storage.
pub(crate) enum Part {
    Key(Key),
    Boxed(BoxedValue),
}

impl Part {
    fn value_type(&self) -> TypeId {
        match self {
            Self::Key(_) => TypeId::of::<Key>(),
            Self::Boxed(value) => (**value).type_id(),
        }
    }
}

/// Parts that fit their components in one storage, sorted by component, without repeats.
pub(crate) struct CheckedParts {
    pub(super) parts: Vec<(ComponentId, Part)>,
    /// Whose storage that is.
    pub(super) world: WorldId,
}

impl CheckedParts {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &(ComponentId, Part)> {
        self.parts.iter()
    }

    pub(crate) fn components(&self) -> impl Iterator<Item = ComponentId> {
        self.iter().map(|(id, _)| *id)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = (ComponentId, u32)> {
        self.iter().filter_map(|(id, part)| match part {
            Part::Key(Key(key)) => Some((*id, *key)),
            Part::Boxed(_) => None,
        })
    }

    pub(crate) fn keys_mut(&mut self) -> impl Iterator<Item = (ComponentId, &mut u32)> {
        self.parts.iter_mut().filter_map(|(id, part)| match part {
            Part::Key(Key(key)) => Some((*id, key)),
            Part::Boxed(_) => None,
        })
    }

    pub(crate) fn key(&self, component: ComponentId) -> Option<u32> {
        self.get(component)?.downcast_ref().map(|&Key(key)| key)
    }

    pub(crate) fn get(&self, component: ComponentId) -> Option<&dyn Any> {
        match &self.parts[self.parts.binary_search_by_key(&component, |(id, _)| *id).ok()?].1 {
            Part::Key(key) => Some(key),
            Part::Boxed(value) => Some(&**value),
        }
    }

    /// The parts for which `clone` gives one, of the same type.
    pub(crate) fn cloned(&self, clone: impl Fn(ComponentId, &Part) -> Option<Part>) -> Self {
        let parts = self.iter().filter_map(|(id, part)| {
            let copy = clone(*id, part)?;
            assert_eq!(copy.value_type(), part.value_type());
            Some((*id, copy))
        });
        Self { parts: parts.collect(), world: self.world }
    }

    /// Each is dropped even if another's drop panics.
    pub(crate) fn discard(self, panic: &mut HeldPanic) {
        self.parts.into_iter().for_each(|part| _ = panic.catch(|| drop(part)));
    }
}

impl Storage {
    /// `name` is for the error. The result is for this storage only.
    #[inline(always)]
    pub(crate) fn check_parts(
        &self,
        mut parts: Vec<(ComponentId, Part)>,
        name: impl Fn(ComponentId) -> String,
    ) -> Result<CheckedParts> {
        parts.sort_unstable_by_key(|(id, _)| *id);
        if let Some(pair) = parts.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let reason = format!("the bundle has {} twice", name(pair[0].0));
            return Err(Error::new(ErrorKind::Duplicate, reason));
        }
        if let Some((id, _)) = parts.iter().find(|part| !self.fits(part)) {
            return Err(Error::invalid(format_args!("the value is not a {}", name(*id))));
        }
        Ok(CheckedParts { parts, world: self.world })
    }

    #[inline]
    fn fits(&self, (id, part): &(ComponentId, Part)) -> bool {
        self.store(*id).is_some_and(|store| store.info.id == part.value_type())
    }

    /// A callback may have put another world in the place of the one that they were checked against.
    #[inline]
    fn assert_fit(&self, parts: &CheckedParts) {
        assert!(parts.world == self.world, "these values are another world's");
    }

    #[inline]
    pub(crate) fn spawn_parts(&mut self, parts: CheckedParts) -> Result<Entity> {
        self.assert_fit(&parts);
        let archetype = self.archetypes.of_newborn(|| parts.components(), &mut self.stores);
        let entity = self.newborn(None)?;
        // SAFETY: the archetype has exactly the dense parts, which `write_parts` fills.
        unsafe {
            let location = self.add_row(entity, archetype);
            self.write_parts(parts, entity, None, location);
        }
        Ok(entity)
    }

    /// Returns the overwritten Rust values, or `None` if the entity is not alive.
    pub(crate) fn insert_parts(
        &mut self,
        entity: Entity,
        parts: CheckedParts,
    ) -> Option<Vec<BoxedValue>> {
        self.assert_fit(&parts);
        let from = self.slots.locate(entity)?;
        let archetype = self.archetypes.with(from.archetype, parts.components(), &mut self.stores);
        // SAFETY: the columns gained are among the parts, which `write_parts` fills.
        unsafe {
            let to = self.move_row(entity, from, archetype);
            Some(self.write_parts(parts, entity, Some(from.archetype), to))
        }
    }

    /// Takes one component, if the entity is alive and has it.
    pub(crate) fn remove_part(&mut self, entity: Entity, id: ComponentId) -> Option<BoxedValue> {
        let from = self.slots.locate(entity).filter(|&from| self.has_at(entity, from, id))?;
        let archetype = self.archetypes.without(from.archetype, &[id], &mut self.stores);
        self.archetypes.make_room(archetype, 1, &mut self.stores);
        let store = &mut self.stores[id.index()];
        // SAFETY: `from` is current. The copy that stays behind is forgotten by `end_instance` or
        // by the move of the row, which gains no column.
        unsafe {
            let value = (store.info.move_to_box)(store.untyped(entity, from)?);
            store.end_instance(entity);
            self.move_row(entity, from, archetype);
            Some(value)
        }
    }

    /// # Safety
    /// As for `Store::place`, for each part.
    #[inline(always)]
    unsafe fn write_parts(
        &mut self,
        parts: CheckedParts,
        entity: Entity,
        from: Option<ArchetypeId>,
        to: Location,
    ) -> Vec<BoxedValue> {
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
                    (Place::Vacant(place), Part::Boxed(value)) => {
                        (info.move_from_box)(value, place)
                    }
                    (Place::Occupied(place), Part::Boxed(value)) => {
                        replaced.push((info.move_to_box)(place));
                        (info.move_from_box)(value, place);
                    }
                }
            }
        }
        replaced
    }
}
