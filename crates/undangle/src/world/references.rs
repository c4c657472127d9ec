//! Taking and following references to components.

use std::ops::{Index, IndexMut};

use crate::entity::AnyRef;
use crate::error::or_panic;
use crate::storage::{Store, TypeInfo};
use crate::{Component, Entity, Error, ErrorKind, Ref, Result, World};

/// # References
impl World {
    /// A [`Ref`] to the instance of `T` that the entity has now.
    #[inline]
    pub fn reference<T: Component>(&self, entity: Entity) -> Result<Ref<T>> {
        let info = TypeInfo::of::<T>();
        match self.storage.store_of(info.id) {
            Some(store) => Ok(Ref::new(entity, self.reference_in(store, entity)?.epoch)),
            None => Err(self.cannot_reach("refer to", entity, &[info])),
        }
    }

    #[inline]
    pub(super) fn reference_in(&self, store: &Store, entity: Entity) -> Result<AnyRef> {
        if !self.storage.has(entity, store.id) {
            return Err(self.cannot_reach("refer to", entity, &[store.info]));
        }
        if !store.can_be_referenced(entity) {
            return Err(self.out_of_epochs(store.info, entity));
        }
        Ok(store.reference(entity))
    }

    #[cold]
    fn out_of_epochs(&self, info: &TypeInfo, entity: Entity) -> Error {
        let reason = "it has been added in this slot 2^31 - 1 times, which is the limit";
        Error::new(ErrorKind::Limit, reason)
            .about(entity)
            .context(format_args!("cannot refer to {info} of {}", self.describe(entity)))
    }

    /// Follows a reference, or says what ended it. `world[reference]` panics with that instead.
    #[inline]
    pub fn resolve<T: Component>(&self, reference: Ref<T>) -> Result<&T> {
        self.try_resolve(reference).ok_or_else(|| self.explain_stale(reference.into()))
    }

    /// As [`resolve`](Self::resolve), mutably.
    #[inline]
    pub fn resolve_mut<T: Component>(&mut self, reference: Ref<T>) -> Result<&mut T> {
        // Looked up twice, since a borrow that may be returned would bar building the error.
        self.resolve(reference)?;
        Ok(self.try_resolve_mut(reference).expect("found just above"))
    }

    /// As [`resolve`](Self::resolve), without the cost of an error.
    #[inline]
    pub fn try_resolve<T: Component>(&self, reference: Ref<T>) -> Option<&T> {
        self.storage.get(reference.entity, Some(reference.epoch))
    }

    /// As [`resolve_mut`](Self::resolve_mut), without the cost of an error.
    #[inline]
    pub fn try_resolve_mut<T: Component>(&mut self, reference: Ref<T>) -> Option<&mut T> {
        self.storage.get_mut(reference.entity, Some(reference.epoch))
    }
}

impl<T: Component> Index<Ref<T>> for World {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, reference: Ref<T>) -> &T {
        or_panic(self.resolve(reference))
    }
}

impl<T: Component> IndexMut<Ref<T>> for World {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, reference: Ref<T>) -> &mut T {
        or_panic(self.resolve_mut(reference))
    }
}
