//! State that belongs to no entity: one value per type.

use std::any::TypeId;

use undangle_storage::{
    ChangeMark, Component, Descriptor, Error, ErrorKind, Owned, Result, TypeMap, ValueMut, ValueRef,
};

/// The resources of one world.
#[derive(Default)]
pub(crate) struct Resources {
    positions: TypeMap,
    slots: Vec<Slot>,
}

#[derive(Default)]
struct Slot {
    value: Option<Owned>,
    /// How often it has been replaced or borrowed mutably.
    changes: u64,
    /// When that last happened.
    changed_at: ChangeMark,
}

impl Slot {
    #[inline]
    fn note_change(&mut self, now: ChangeMark) {
        self.changes += 1;
        self.changed_at = now;
    }
}

impl Resources {
    #[inline]
    pub(crate) fn get<R: Component>(&self) -> Result<&R> {
        Ok(self.value(Descriptor::of::<R>())?.downcast().expect(KEYED_BY_TYPE))
    }

    #[inline]
    pub(crate) fn get_mut<R: Component>(&mut self, now: ChangeMark) -> Result<&mut R> {
        Ok(self.value_mut(Descriptor::of::<R>(), now)?.downcast().expect(KEYED_BY_TYPE))
    }

    #[inline]
    pub(crate) fn value(&self, ty: &Descriptor) -> Result<ValueRef<'_>> {
        let slot = self.positions.find(ty.type_id(), &self.slots);
        slot.and_then(|slot| slot.value.as_ref()).map(Owned::get).ok_or_else(|| missing(ty))
    }

    #[inline]
    pub(crate) fn value_mut(&mut self, ty: &Descriptor, now: ChangeMark) -> Result<ValueMut<'_>> {
        let slot =
            self.positions.find_mut(ty.type_id(), &mut self.slots).ok_or_else(|| missing(ty))?;
        slot.note_change(now);
        slot.value.as_mut().map(Owned::get_mut).ok_or_else(|| missing(ty))
    }

    /// Sets or removes the resource of a type, and returns the one that there was.
    pub(crate) fn replace(
        &mut self,
        ty: &Descriptor,
        value: Option<Owned>,
        now: ChangeMark,
    ) -> Option<Owned> {
        let position = self.positions.get(ty.type_id()).map_or(self.slots.len(), |it| it as usize);
        if position == self.slots.len() {
            self.positions.insert_new(ty.type_id(), position as u32);
            self.slots.push(Slot::default());
        }
        self.slots[position].note_change(now);
        std::mem::replace(&mut self.slots[position].value, value)
    }

    /// Takes a resource out for a system to write, which is no change yet.
    pub(crate) fn lend(&mut self, ty: &Descriptor) -> Option<Owned> {
        self.positions.find_mut(ty.type_id(), &mut self.slots)?.value.take()
    }

    /// Puts back what has been [lent](Self::lend).
    pub(crate) fn give_back(&mut self, value: Owned) {
        let ty = value.get().descriptor().type_id();
        self.positions.find_mut(ty, &mut self.slots).expect("it has been lent").value = Some(value);
    }

    /// Has the resource of a type count as changed.
    pub(crate) fn note_change(&mut self, ty: TypeId, now: ChangeMark) {
        if let Some(slot) = self.positions.find_mut(ty, &mut self.slots) {
            slot.note_change(now);
        }
    }

    /// When the resource of a type was last replaced or borrowed mutably.
    #[inline]
    pub(crate) fn changed_at(&self, ty: &Descriptor) -> ChangeMark {
        let slot = self.positions.find(ty.type_id(), &self.slots);
        slot.map(|slot| slot.changed_at).unwrap_or_default()
    }

    /// How often the resource of a type has been replaced or borrowed mutably.
    pub(crate) fn change_count(&self, ty: &Descriptor) -> Option<u64> {
        Some(self.positions.find(ty.type_id(), &self.slots)?.changes)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = ValueRef<'_>> {
        self.slots.iter().filter_map(|slot| slot.value.as_ref().map(Owned::get))
    }
}

const KEYED_BY_TYPE: &str = "a resource is kept under its own type";

#[cold]
pub(crate) fn missing(info: &Descriptor) -> Error {
    Error::new(ErrorKind::Missing, format_args!("the world has no resource {info}"))
}
