//! Borrowing one value of one entity.
//!
//! `epoch` narrows a lookup to one instance; `None` takes whichever is there.

use std::any::TypeId;
use std::ptr::{self, NonNull};

use super::{ChangeMark, Component, ComponentId, Location, Storage, Store, TypeInfo};
use crate::entity::AnyRef;
use crate::{Entity, Reflect};

/// Turns the address of a value of one type into a reflected borrow.
#[derive(Clone, Copy)]
pub struct Caster {
    info: &'static TypeInfo,
    cast: fn(NonNull<u8>) -> NonNull<dyn Reflect>,
}

impl Caster {
    pub(crate) const fn of<T: Reflect>() -> Self {
        Self { info: TypeInfo::of::<T>(), cast: |value| value.cast::<T>() }
    }
}

impl Store {
    /// # Safety
    /// `location` is where `living` is now.
    #[inline(always)]
    pub(super) unsafe fn reflected(
        &self,
        living: Entity,
        location: Location,
    ) -> Option<NonNull<dyn Reflect>> {
        // SAFETY: the caller's promise.
        Some((self.caster?.cast)(unsafe { self.untyped(living, location)? }))
    }

    /// # Safety
    /// As for [`reflected`](Self::reflected).
    #[inline(always)]
    unsafe fn reflect_mut(
        &mut self,
        living: Entity,
        location: Location,
        now: ChangeMark,
    ) -> Option<&mut dyn Reflect> {
        // SAFETY: the caller's promise.
        let mut value = unsafe { self.reflected(living, location)? };
        self.changes.note_changed(living, now);
        // SAFETY: a store is borrowed exclusively only with all of its storage.
        Some(unsafe { value.as_mut() })
    }
}

impl Storage {
    #[inline(always)]
    pub(crate) fn get<T: Component>(&self, entity: Entity, epoch: Option<u32>) -> Option<&T> {
        let (store, location) = self.instance::<T>(entity, epoch)?;
        // SAFETY: the store is `T`'s and the location is current. Nothing writes the value while
        // storage is shared, but for a running query, whose `Others` refuses the rows it lends.
        unsafe { Some(store.typed::<T>(entity, location)?.as_ref()) }
    }

    #[inline(always)]
    pub(crate) fn get_mut<T: Component>(
        &mut self,
        entity: Entity,
        epoch: Option<u32>,
    ) -> Option<&mut T> {
        let (store, location) = self.instance::<T>(entity, epoch)?;
        // SAFETY: the store is `T`'s and the location is current.
        let mut value = unsafe { store.typed::<T>(entity, location)? };
        self.note_changed(store.id, entity);
        // SAFETY: storage is borrowed exclusively for as long as the value is.
        Some(unsafe { value.as_mut() })
    }

    /// Lets the values of the caster's type be reflected.
    pub(crate) fn add_caster(&mut self, caster: Caster) -> ComponentId {
        let id = self.register(caster.info);
        self.stores[id.index()].caster = Some(caster);
        id
    }

    #[inline(always)]
    pub(crate) fn component_of(&self, reference: AnyRef) -> Option<ComponentId> {
        let AnyRef { info, likely_component: likely, .. } = reference;
        if self.store(likely).is_some_and(|store| ptr::eq(store.info, info)) {
            return Some(likely);
        }
        self.look_up_component(info)
    }

    #[cold]
    #[inline(never)]
    fn look_up_component(&self, info: &TypeInfo) -> Option<ComponentId> {
        self.types.get(info.id).map(ComponentId)
    }

    #[inline(always)]
    pub(crate) fn reflect(&self, reference: AnyRef) -> Option<&dyn Reflect> {
        let (entity, location) = (reference.entity, self.slots.locate(reference.entity)?);
        let id = self.component_of(reference)?;
        let store = self.store(id).filter(|store| store.epoch(entity) == reference.epoch)?;
        // SAFETY: as in `get`.
        unsafe { Some(store.reflected(entity, location)?.as_ref()) }
    }

    #[inline(always)]
    pub(crate) fn reflect_mut(&mut self, reference: AnyRef) -> Option<&mut dyn Reflect> {
        let (entity, location) = (reference.entity, self.slots.locate(reference.entity)?);
        let index = self.component_of(reference)?.index();
        let store = self.stores.get_mut(index).filter(|it| it.epoch(entity) == reference.epoch)?;
        // SAFETY: the location is current.
        unsafe { store.reflect_mut(entity, location, self.now) }
    }

    #[inline(always)]
    pub(crate) fn try_reflect_component_mut(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Option<&mut dyn Reflect> {
        let location = self.slots.locate(entity)?;
        // SAFETY: the location is current.
        unsafe { self.stores.get_mut(id.index())?.reflect_mut(entity, location, self.now) }
    }

    /// The slot comes first, since a dead handle is the likeliest miss and the least predictable.
    #[inline(always)]
    fn instance<T: Component>(
        &self,
        entity: Entity,
        epoch: Option<u32>,
    ) -> Option<(&Store, Location)> {
        let location = self.slots.locate(entity)?;
        let store = self.store_of(TypeId::of::<T>())?;
        epoch.is_none_or(|epoch| epoch == store.epoch(entity)).then_some((store, location))
    }

    #[inline(always)]
    pub(crate) fn note_changed(&mut self, id: ComponentId, entity: Entity) {
        self.stores[id.index()].changes.note_changed(entity, self.now);
    }
}
