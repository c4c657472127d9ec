//! Borrowing one value of one entity.
//!
//! `epoch` narrows a lookup to one instance; `None` takes whichever is there.

use std::any::TypeId;
use std::ptr::NonNull;

use super::{Component, ComponentId, Key, Location, Storage, Store, TypeInfo};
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

    #[inline(always)]
    pub(crate) fn key(&self, entity: Entity, id: ComponentId) -> Option<Key> {
        let store = self.store(id).filter(|store| store.holds_keys)?;
        let location = self.slots.locate(entity)?;
        // SAFETY: the store holds keys and the location is current.
        unsafe { Some(store.typed::<Key>(entity, location)?.read()) }
    }

    /// Lets the values of the caster's type be reflected.
    pub(crate) fn add_caster(&mut self, caster: Caster) -> ComponentId {
        let id = self.register(caster.info);
        self.stores[id.index()].caster = Some(caster);
        id
    }

    #[inline(always)]
    pub(crate) fn reflect(
        &self,
        entity: Entity,
        id: ComponentId,
        epoch: Option<u32>,
    ) -> Option<&dyn Reflect> {
        // SAFETY: as in `get`.
        Some(unsafe { self.reflected(entity, id, epoch)?.as_ref() })
    }

    #[inline(always)]
    pub(crate) fn reflect_mut(
        &mut self,
        entity: Entity,
        id: ComponentId,
        epoch: Option<u32>,
    ) -> Option<&mut dyn Reflect> {
        let mut value = self.reflected(entity, id, epoch)?;
        self.note_changed(id, entity);
        // SAFETY: storage is borrowed exclusively for as long as the value is.
        Some(unsafe { value.as_mut() })
    }

    #[inline(always)]
    fn reflected(
        &self,
        entity: Entity,
        id: ComponentId,
        epoch: Option<u32>,
    ) -> Option<NonNull<dyn Reflect>> {
        let (store, location) = (self.store(id)?, self.slots.locate(entity)?);
        let caster = store.caster.filter(|_| epoch.is_none_or(|it| it == store.epoch(entity)))?;
        // SAFETY: the location is current.
        Some((caster.cast)(unsafe { store.untyped(entity, location)? }))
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
