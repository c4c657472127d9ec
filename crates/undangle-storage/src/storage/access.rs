//! Borrowing one value of one entity.

use std::any::TypeId;
use std::ptr::{self, NonNull};
use std::slice;

use super::Storage;
use crate::columns::Store;
use crate::descriptor::{Component, ComponentId, Descriptor, Key};
use crate::entity::Entity;
use crate::erased::{ValueMut, ValueRef};
use crate::reference::{AnyRef, Ref};

impl Storage {
    /// An entity's `T`.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.instance(entity, None)
    }

    /// The `T`s of the first few entities: of as many as lie side by side, and of at least one if it has
    /// that.
    pub fn neighbours<T: Component>(&self, entities: &[Entity]) -> &[T] {
        let store = self.store_of(TypeId::of::<T>());
        // SAFETY: the store is `T`'s.
        store.and_then(|store| unsafe { self.neighbours_in(store, entities) }).unwrap_or_default()
    }

    /// The same for the keys of an extension's component.
    #[inline]
    pub fn neighbouring_keys(&self, entities: &[Entity], id: ComponentId) -> &[Key] {
        let store = self.store(id).filter(|store| store.holds_keys);
        // SAFETY: the store holds keys.
        store.and_then(|store| unsafe { self.neighbours_in(store, entities) }).unwrap_or_default()
    }

    /// # Safety
    /// The store is this storage's, and holds `T`s.
    #[inline]
    unsafe fn neighbours_in<T>(&self, store: &Store, entities: &[Entity]) -> Option<&[T]> {
        let (first, at) = (*entities.first()?, self.slots.locate(entities[0])?);
        let rows = &self.entities_in(at.archetype)[at.row as usize..];
        let most = if store.is_sparse() { 1 } else { rows.len() };
        let len = rows[..most].iter().zip(entities).take_while(|(row, it)| row == it).count();
        // SAFETY: the location is current. So many rows of the column are in use from that value on, and
        // nothing writes them while storage is shared.
        Some(unsafe { slice::from_raw_parts(store.typed(first, at)?.as_ptr(), len) })
    }

    /// An entity's `T`, which counts as changed.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        self.instance_mut(entity, None)
    }

    /// The instance that a reference names.
    #[inline]
    pub fn resolve<T: Component>(&self, reference: Ref<T>) -> Option<&T> {
        self.instance(reference.entity, Some(reference.epoch))
    }

    /// The instance that a reference names, which counts as changed.
    #[inline]
    pub fn resolve_mut<T: Component>(&mut self, reference: Ref<T>) -> Option<&mut T> {
        self.instance_mut(reference.entity, Some(reference.epoch))
    }

    /// An entity's `T`, if that has the given epoch or none is given.
    #[inline(always)]
    fn instance<T: Component>(&self, entity: Entity, epoch: Option<u32>) -> Option<&T> {
        // SAFETY: nothing writes the value while storage is shared.
        self.find::<T>(entity, epoch).map(|(_, value)| unsafe { value.as_ref() })
    }

    #[inline(always)]
    fn instance_mut<T: Component>(&mut self, entity: Entity, epoch: Option<u32>) -> Option<&mut T> {
        let (store, mut value) = self.find::<T>(entity, epoch)?;
        if store.is_tracked() {
            self.note_changed(store.id, entity);
        }
        // SAFETY: storage is borrowed exclusively for as long as the value is.
        Some(unsafe { value.as_mut() })
    }

    /// The address of an instance, with its store. That is found first, or the location would have to be
    /// kept across the search for it.
    #[inline(always)]
    fn find<T: Component>(
        &self,
        entity: Entity,
        epoch: Option<u32>,
    ) -> Option<(&Store, NonNull<T>)> {
        let store = self.store_of(TypeId::of::<T>())?;
        // SAFETY: the store is `T`'s and the location is current.
        Some((store, unsafe { store.instance(entity, self.slots.locate(entity)?, epoch)? }))
    }

    /// An entity's value of any component, which counts as changed.
    #[inline]
    pub fn value_mut(&mut self, entity: Entity, id: ComponentId) -> Option<ValueMut<'_>> {
        let store = self.stores.get_mut(id.index())?;
        let location = self.slots.locate(entity)?;
        // SAFETY: the location is current.
        let value = unsafe { store.untyped(entity, location)? };
        store.note_changed(entity, location, self.now);
        // SAFETY: storage is borrowed exclusively for as long as the value is.
        Some(unsafe { ValueMut::new(store.info, value) })
    }

    /// The instance that a reference of any type names, with its component.
    #[inline(always)]
    pub fn resolve_any(&self, reference: AnyRef) -> Option<(ComponentId, ValueRef<'_>)> {
        let (id, descriptor, value) = self.find_any(reference)?;
        // SAFETY: as in `instance`; the value is of its store's type.
        Some((id, unsafe { ValueRef::new(descriptor, value) }))
    }

    /// As [`resolve_any`](Self::resolve_any), mutably.
    #[inline(always)]
    pub fn resolve_any_mut(&mut self, reference: AnyRef) -> Option<(ComponentId, ValueMut<'_>)> {
        let (id, descriptor, value) = self.find_any(reference)?;
        if self.stores[id.index()].is_tracked() {
            self.note_changed(id, reference.entity);
        }
        // SAFETY: storage is borrowed exclusively for as long as the value is.
        Some((id, unsafe { ValueMut::new(descriptor, value) }))
    }

    /// As [`find`](Self::find), for a reference of any type.
    #[inline(always)]
    fn find_any(
        &self,
        reference: AnyRef,
    ) -> Option<(ComponentId, &'static Descriptor, NonNull<u8>)> {
        let store = self.store_of_reference(reference)?;
        let location = self.slots.locate(reference.entity)?;
        if store.epoch(reference.entity) != reference.epoch {
            return None;
        }
        // SAFETY: the location is current.
        Some((store.id, store.info, unsafe { store.untyped(reference.entity, location)? }))
    }

    /// The store of the component that a reference is to.
    #[inline(always)]
    pub fn store_of_reference(&self, reference: AnyRef) -> Option<&Store> {
        let likely = self.store(reference.component);
        likely
            .filter(|store| ptr::eq(store.info, reference.info))
            .or_else(|| self.search(reference))
    }

    #[cold]
    fn search(&self, reference: AnyRef) -> Option<&Store> {
        match reference.is_typed() {
            true => self.store_for(reference.info),
            false => self.store(reference.component).filter(|store| store.info.is(reference.info)),
        }
    }
}
