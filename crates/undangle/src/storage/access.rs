//! Borrowing one value of one entity.
//!
//! `epoch` narrows a lookup to one instance; `None` takes whichever is there.

use std::any::TypeId;
use std::ptr::{self, NonNull};

use super::{Component, ComponentId, Location, Storage, Store, TypeInfo};
use crate::entity::AnyRef;
use crate::reflect::Number;
use crate::{Entity, Reflect};

/// Turns the address of a value of one type into a reflected borrow.
#[derive(Clone, Copy)]
pub struct Caster {
    info: &'static TypeInfo,
    cast: fn(NonNull<u8>) -> NonNull<dyn Reflect>,
    /// These reach a field in one call, where going through `cast` takes two or three.
    read_number: unsafe fn(NonNull<u8>, &[u8]) -> Option<Number>,
    write_number: unsafe fn(NonNull<u8>, &[u8], Number) -> bool,
}

impl Caster {
    pub(crate) const fn of<T: Reflect>() -> Self {
        Self {
            info: TypeInfo::of::<T>(),
            cast: |value| value.cast::<T>(),
            read_number: read_number::<T>,
            write_number: write_number::<T>,
        }
    }
}

/// # Safety
/// `value` points to a `T` that nothing is writing.
unsafe fn read_number<T: Reflect>(value: NonNull<u8>, field: &[u8]) -> Option<Number> {
    // SAFETY: the caller's promise.
    unsafe { value.cast::<T>().as_ref() }.try_view_field(field)?.as_number()
}

/// # Safety
/// `value` points to a `T` that nothing else is using.
unsafe fn write_number<T: Reflect>(value: NonNull<u8>, field: &[u8], number: Number) -> bool {
    // SAFETY: the caller's promise.
    let value = unsafe { value.cast::<T>().as_mut() };
    value.try_field_mut(field).is_some_and(|field| field.try_set_number(number))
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
    fn store_of_reference(&self, reference: AnyRef) -> Option<&Store> {
        let likely = self.store(reference.likely_component);
        likely
            .filter(|store| ptr::eq(store.info, reference.info))
            .or_else(|| self.search(reference.info))
    }

    #[cold]
    #[inline(never)]
    fn search(&self, info: &TypeInfo) -> Option<&Store> {
        self.store_of(info.id)
    }

    /// The store of an instance that is still there, the caster of its type, and its address.
    #[inline(always)]
    fn resolve(&self, reference: AnyRef) -> Option<(&Store, &Caster, NonNull<u8>)> {
        let (entity, location) = (reference.entity, self.slots.locate(reference.entity)?);
        let store = self.store_of_reference(reference)?;
        let caster = store.caster.as_ref().filter(|_| store.epoch(entity) == reference.epoch)?;
        // SAFETY: the location is current.
        Some((store, caster, unsafe { store.untyped(entity, location)? }))
    }

    #[inline(always)]
    pub(crate) fn reflect(&self, reference: AnyRef) -> Option<&dyn Reflect> {
        let (_, caster, value) = self.resolve(reference)?;
        // SAFETY: as in `get`.
        Some(unsafe { (caster.cast)(value).as_ref() })
    }

    #[inline(always)]
    pub(crate) fn reflect_mut(&mut self, reference: AnyRef) -> Option<&mut dyn Reflect> {
        let (store, caster, value) = self.resolve(reference)?;
        let mut value = (caster.cast)(value);
        self.note_changed(store.id, reference.entity);
        // SAFETY: storage is borrowed exclusively for as long as the value is.
        Some(unsafe { value.as_mut() })
    }

    #[inline(always)]
    pub(crate) fn reflect_component_mut(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Option<&mut dyn Reflect> {
        // SAFETY: the location is current.
        let mut value = unsafe { self.store(id)?.reflected(entity, self.slots.locate(entity)?)? };
        self.note_changed(id, entity);
        // SAFETY: storage is borrowed exclusively for as long as the value is.
        Some(unsafe { value.as_mut() })
    }

    #[inline(always)]
    pub(crate) fn read_number(&self, reference: AnyRef, field: &[u8]) -> Option<Number> {
        let (_, caster, value) = self.resolve(reference)?;
        // SAFETY: the caster is that of the value's type; and as in `get`.
        unsafe { (caster.read_number)(value, field) }
    }

    #[inline(always)]
    pub(crate) fn write_number(&mut self, reference: AnyRef, field: &[u8], number: Number) -> bool {
        let Some((store, caster, value)) = self.resolve(reference) else { return false };
        let write = caster.write_number;
        if store.changes.is_tracked() {
            self.note_changed(store.id, reference.entity);
        }
        // SAFETY: the caster is that of the value's type, and storage is borrowed exclusively.
        unsafe { write(value, field, number) }
    }

    /// The store comes first, or the location would have to be kept across the search for it.
    #[inline(always)]
    fn instance<T: Component>(
        &self,
        entity: Entity,
        epoch: Option<u32>,
    ) -> Option<(&Store, Location)> {
        let store = self.store_of(TypeId::of::<T>())?;
        let location = self.slots.locate(entity)?;
        epoch.is_none_or(|epoch| epoch == store.epoch(entity)).then_some((store, location))
    }

    #[inline(always)]
    pub(crate) fn note_changed(&mut self, id: ComponentId, entity: Entity) {
        self.stores[id.index()].changes.note_changed(entity, self.now);
    }
}
