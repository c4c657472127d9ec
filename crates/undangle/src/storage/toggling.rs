//! Adding and removing one sparse component, which concerns no archetype.

use std::marker::PhantomData;

use super::bundle::{Sink, Source};
use super::{Bundle, ChangeMark, Component, ComponentId, Storage, Store};
use crate::Entity;
use crate::entity::Slots;

/// Invariant: `store` is sparse, and is that of the only component of `B`.
pub(crate) struct Toggle<'a, B> {
    store: &'a mut Store,
    slots: &'a mut Slots,
    entity: Entity,
    now: ChangeMark,
    bundle: PhantomData<fn() -> B>,
}

impl Storage {
    /// `None` unless `B` is one sparse component.
    #[inline(always)]
    pub(crate) fn toggle<B: Bundle>(&mut self, entity: Entity) -> Option<Toggle<'_, B>> {
        let [info] = B::TYPES else { return None };
        let store = self.types.find_mut(info.id, &mut self.stores).filter(|it| it.is_sparse())?;
        Some(Toggle { store, slots: &mut self.slots, entity, now: self.now, bundle: PhantomData })
    }
}

impl<B: Bundle> Toggle<'_, B> {
    #[inline(always)]
    pub(crate) fn component(&self) -> ComponentId {
        self.store.id
    }

    /// Returns what it overwrites or, if the entity is not alive, the bundle itself.
    #[inline(always)]
    pub(crate) fn insert(mut self, bundle: B) -> Result<B::Replaced, B> {
        if self.slots.is_alive(self.entity) { Ok(bundle.give(&mut self)) } else { Err(bundle) }
    }

    /// Returns the value with its epoch, if the entity is alive and has one.
    #[inline(always)]
    pub(crate) fn remove(mut self) -> Option<(B, u32)> {
        let is_there = self.store.sparse.as_ref()?.has_living(self.entity);
        is_there.then(|| {
            let (bundle, epoch) = (B::take(&mut self), self.store.epoch(self.entity));
            self.store.changes.note_changed(self.entity, self.now);
            (bundle, epoch)
        })
    }
}

impl<B> Sink for Toggle<'_, B> {
    #[inline(always)]
    fn put<T: Component>(&mut self, _: usize, value: T) -> Option<T> {
        let set = self.store.sparse.as_mut().expect("the store is sparse");
        // SAFETY: only `insert` calls this, for the only component of `B`.
        let replaced = unsafe { set.put(self.entity, value) };
        match replaced {
            Some(_) => self.store.changes.note_changed(self.entity, self.now),
            None => self.store.begin_instance(self.entity, true, self.now, self.slots),
        }
        replaced
    }
}

impl<B> Source for Toggle<'_, B> {
    #[inline(always)]
    fn take<T: Component>(&mut self, _: usize) -> T {
        // SAFETY: only `remove` calls this, for the only component of `B`.
        let value = self.store.sparse.as_mut().and_then(|set| unsafe { set.take(self.entity) });
        value.expect("checked to be there")
    }
}
