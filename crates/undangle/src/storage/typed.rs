//! Inserting and removing bundles whose types are known at compile time.

use super::bundle::{BundleLayout, Sink, Source};
use super::rows::Place;
use super::{
    ArchetypeId, Bundle, BundleId, ChangeMark, Component, ComponentId, Location, Storage, Store,
};
use crate::Entity;
use crate::entity::{Slots, grow_to};

impl Storage {
    /// Returns the overwritten values, or `None` if the entity is not alive.
    #[inline(always)]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        id: BundleId<B>,
        bundle: B,
    ) -> Option<B::Replaced> {
        if let Some(store) = lone_sparse(&self.bundles[id], B::TYPES.len(), &mut self.stores) {
            let slots = &mut self.slots;
            return slots
                .is_alive(entity)
                .then(|| bundle.give(&mut Sparse { store, slots, entity, now: self.now }));
        }
        let from = self.slots.locate(entity)?;
        let archetype = self.archetype_after_insert(id, from.archetype);
        // SAFETY: the columns gained are among the bundle's, which `write` fills.
        unsafe {
            let to = self.move_row(entity, from, archetype);
            Some(self.write(id, bundle, entity, Some(from.archetype), to))
        }
    }

    /// Takes the whole bundle, or nothing if the entity is not alive or lacks a part of it.
    #[inline(always)]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity, id: BundleId<B>) -> Option<B> {
        if let Some(store) = lone_sparse(&self.bundles[id], B::TYPES.len(), &mut self.stores) {
            let is_there = self.slots.is_alive(entity) && store.sparse.as_ref()?.contains(entity);
            return is_there.then(|| {
                B::take(&mut Sparse { store, slots: &mut self.slots, entity, now: self.now })
            });
        }
        let from = self.slots.locate(entity)?;
        let components = &self.bundles[id].components[..B::TYPES.len()];
        if !components.iter().all(|&component| self.has_at(entity, from, component)) {
            return None;
        }
        let archetype = self.archetype_after_remove(id, from.archetype);
        self.archetypes.make_room(archetype, 1, &mut self.stores);
        let bundle = B::take(&mut Reader {
            stores: &mut self.stores,
            components: &self.bundles[id].components,
            entity,
            from,
        });
        // SAFETY: no column is gained, and the values left behind have just been moved out.
        unsafe { self.move_row(entity, from, archetype) };
        Some(bundle)
    }

    /// # Safety
    /// As for [`Store::place`], for each component of the bundle.
    #[inline(always)]
    pub(super) unsafe fn write<B: Bundle>(
        &mut self,
        id: BundleId<B>,
        bundle: B,
        entity: Entity,
        from: Option<ArchetypeId>,
        to: Location,
    ) -> B::Replaced {
        let components = &self.bundles[id].components[..B::TYPES.len()];
        let (stores, slots) = (&mut self.stores, &mut self.slots);
        bundle.give(&mut Writer { stores, slots, components, entity, from, to, now: self.now })
    }

    #[inline(always)]
    pub(super) fn archetype_after_insert<B>(
        &mut self,
        id: BundleId<B>,
        from: ArchetypeId,
    ) -> ArchetypeId {
        let layout = &mut self.bundles[id];
        cached_edge(&mut layout.on_insert, from, || {
            self.archetypes.with(from, layout.components.iter().copied(), &mut self.stores)
        })
    }

    #[inline(always)]
    fn archetype_after_remove<B>(&mut self, id: BundleId<B>, from: ArchetypeId) -> ArchetypeId {
        let layout = &mut self.bundles[id];
        cached_edge(&mut layout.on_remove, from, || {
            self.archetypes.without(from, &layout.components, &mut self.stores)
        })
    }
}

#[inline(always)]
fn cached_edge(
    edges: &mut Vec<Option<ArchetypeId>>,
    from: ArchetypeId,
    find: impl FnOnce() -> ArchetypeId,
) -> ArchetypeId {
    #[cold]
    fn fill(
        edges: &mut Vec<Option<ArchetypeId>>,
        from: ArchetypeId,
        find: impl FnOnce() -> ArchetypeId,
    ) -> ArchetypeId {
        *grow_to(edges, from.index(), || None).insert(find())
    }

    match edges.get(from.index()) {
        Some(&Some(to)) => to,
        _ => fill(edges, from, find),
    }
}

/// Made only by [`Storage::write`], whose caller vouches for the places.
struct Writer<'a> {
    stores: &'a mut [Store],
    slots: &'a mut Slots,
    components: &'a [ComponentId],
    entity: Entity,
    from: Option<ArchetypeId>,
    to: Location,
    now: ChangeMark,
}

impl Sink for Writer<'_> {
    #[inline(always)]
    fn put<T: Component>(&mut self, position: usize, value: T) -> Option<T> {
        let store = &mut self.stores[self.components[position].index()];
        // SAFETY: the component at this position of the bundle is `T`, and a vacant place is
        // filled at once.
        unsafe {
            match store.place(self.entity, self.from, self.to, size_of::<T>(), self.now, self.slots)
            {
                Place::Occupied(place) => Some(place.cast::<T>().replace(value)),
                Place::Vacant(place) => {
                    place.cast::<T>().write(value);
                    None
                }
            }
        }
    }
}

/// Made only by [`Storage::remove`], which has found every component there and moves the row next.
struct Reader<'a> {
    stores: &'a mut [Store],
    components: &'a [ComponentId],
    entity: Entity,
    from: Location,
}

impl Source for Reader<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, position: usize) -> T {
        let store = &mut self.stores[self.components[position].index()];
        // SAFETY: the component at this position of the bundle is `T`. The copy that stays behind
        // is forgotten by `end_instance` or by the move of the row.
        let value = unsafe {
            store.typed::<T>(self.entity, self.from).expect("checked to be there").read()
        };
        store.end_instance(self.entity);
        value
    }
}

/// The store of a bundle's only component, if that is sparse. Such a change concerns no archetype.
#[inline(always)]
fn lone_sparse<'a>(
    layout: &BundleLayout,
    len: usize,
    stores: &'a mut [Store],
) -> Option<&'a mut Store> {
    (len == 1).then(|| &mut stores[layout.components[0].index()]).filter(|store| store.is_sparse())
}

/// Made only with the store that [`lone_sparse`] has found, for a living entity.
struct Sparse<'a> {
    store: &'a mut Store,
    slots: &'a mut Slots,
    entity: Entity,
    now: ChangeMark,
}

impl Sink for Sparse<'_> {
    #[inline(always)]
    fn put<T: Component>(&mut self, _: usize, value: T) -> Option<T> {
        let set = self.store.sparse.as_mut().expect("the store is sparse");
        // SAFETY: the bundle's only component is `T`.
        let replaced = unsafe { set.put(self.entity, value) };
        match replaced {
            Some(_) => self.store.changes.note_changed(self.entity, self.now),
            None => self.store.begin_instance(self.entity, true, self.now, self.slots),
        }
        replaced
    }
}

impl Source for Sparse<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, _: usize) -> T {
        // SAFETY: the bundle's only component is `T`.
        let value = self.store.sparse.as_mut().and_then(|set| unsafe { set.take(self.entity) });
        value.expect("checked to be there")
    }
}
