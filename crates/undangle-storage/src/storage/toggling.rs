//! Adding and removing one sparse component, which concerns no archetype.

use super::Storage;
use super::bundle::{Sink, Source, Tuple};
use crate::columns::{ChangeMark, Store};
use crate::descriptor::{Component, ComponentId};
use crate::entity::Entity;
use crate::slots::{ArchetypeId, Location, Slots};

/// Stands in for the entity's location, on which nothing about a sparse component depends.
const ANYWHERE: Location = Location { archetype: ArchetypeId::EMPTY, row: 0 };

/// One entity's place in a sparse set.
// Invariant: `store` is sparse, and is that of the only component of the bundle that this is made for.
pub(crate) struct Toggle<'a> {
    store: &'a mut Store,
    slots: &'a mut Slots,
    entity: Entity,
    now: ChangeMark,
}

impl Storage {
    /// The short way for `B`, if that is one sparse component.
    #[inline(always)]
    pub(crate) fn toggle<B: Tuple>(&mut self, entity: Entity) -> Option<Toggle<'_>> {
        let [info] = B::COMPONENTS else { return None };
        let store = self.types.find_mut(info.id, &mut self.stores).filter(|it| it.is_sparse())?;
        Some(Toggle { store, slots: &mut self.slots, entity, now: self.now })
    }
}

impl Toggle<'_> {
    /// As [`Storage::insert`].
    ///
    /// # Safety
    /// This was made for `B`.
    #[inline(always)]
    pub(crate) unsafe fn insert<B: Tuple>(mut self, bundle: B) -> Option<B::Replaced> {
        self.slots.is_alive(self.entity).then(|| bundle.give(&mut self))
    }

    /// As [`Storage::remove`].
    ///
    /// # Safety
    /// This was made for `B`.
    #[inline(always)]
    pub(crate) unsafe fn remove<B: Tuple>(
        mut self,
        mut ended: impl FnMut(ComponentId, u32),
    ) -> Option<B> {
        if !self.store.sparse.as_ref()?.has_living(self.entity) {
            return None;
        }
        let bundle = B::take(&mut self);
        self.store.changes.list_as_changed(self.entity);
        ended(self.store.id, self.store.epoch(self.entity));
        Some(bundle)
    }
}

impl Sink for Toggle<'_> {
    #[inline(always)]
    fn put<T: Component>(&mut self, _: usize, value: T) -> Option<T> {
        let set = self.store.sparse.as_mut().expect("the store is sparse");
        // SAFETY: only `insert` calls this, for the only component of its bundle.
        let replaced = unsafe { set.put(self.entity, value) };
        match replaced {
            Some(_) => self.store.note_changed(self.entity, ANYWHERE, self.now),
            None => self.store.begin_instance(self.entity, ANYWHERE, true, self.now, self.slots),
        }
        replaced
    }
}

impl Source for Toggle<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, _: usize) -> T {
        // SAFETY: only `remove` calls this, for the only component of its bundle.
        let value = self.store.sparse.as_mut().and_then(|set| unsafe { set.take(self.entity) });
        value.expect("checked to be there")
    }
}
