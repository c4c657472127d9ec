//! A view of storage that reaches no values.

use std::any::TypeId;

use super::Storage;
use crate::columns::Store;
use crate::descriptor::{ComponentId, Descriptor};
use crate::entity::Entity;
use crate::reference::AnyRef;
use crate::slots::Slots;

/// Says which entities there are and what they have. It lends no values, so it may be used while a
/// loop writes them. Each method is that of [`Storage`].
#[derive(Clone, Copy)]
pub struct Directory<'w>(&'w Storage);

impl Storage {
    /// The part of this storage that holds no values.
    #[inline]
    pub fn directory(&self) -> Directory<'_> {
        Directory(self)
    }
}

impl<'w> Directory<'w> {
    /// The state of every handle.
    #[inline]
    pub fn slots(self) -> &'w Slots {
        self.0.slots()
    }

    /// The store of a component.
    #[inline]
    pub fn store(self, id: ComponentId) -> Option<&'w Store> {
        self.0.store(id)
    }

    /// The store of a Rust type, if that has been used.
    #[inline]
    pub fn store_of(self, ty: TypeId) -> Option<&'w Store> {
        self.0.store_of(ty)
    }

    /// The store of a Rust type or of a foreign one, if that has been used.
    #[inline]
    pub fn store_for(self, ty: &Descriptor) -> Option<&'w Store> {
        self.0.store_for(ty)
    }

    /// The store of the component that a reference is to.
    pub fn store_of_reference(self, reference: AnyRef) -> Option<&'w Store> {
        self.0.store_of_reference(reference)
    }

    /// Whether an entity is alive and has a component.
    #[inline]
    pub fn has(self, entity: Entity, id: ComponentId) -> bool {
        self.0.has(entity, id)
    }

    /// Whether an entity is alive or on the shelf.
    #[inline]
    pub fn exists(self, entity: Entity) -> bool {
        self.0.exists(entity)
    }
}
