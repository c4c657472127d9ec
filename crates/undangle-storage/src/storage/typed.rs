//! Inserting and removing bundles whose types are known at compile time.

use super::Storage;
use super::bundle::{BundleId, Sink, Source, Tuple};
use super::rows::Place;
use crate::columns::{ChangeMark, Store};
use crate::descriptor::{Component, ComponentId};
use crate::entity::Entity;
use crate::error::Result;
use crate::slots::{ArchetypeId, Location, Slots};
use crate::util::grow_to;

impl Storage {
    /// Adds a bundle to an entity. It returns the overwritten values, or `None` if that is not alive,
    /// and fails if the bundle has one type twice.
    #[inline(always)]
    pub fn insert<B: Tuple>(&mut self, entity: Entity, bundle: B) -> Result<Option<B::Replaced>> {
        if let Some(toggle) = self.toggle::<B>(entity) {
            // SAFETY: it was made for `B`.
            return Ok(unsafe { toggle.insert(bundle) });
        }
        let id = self.bundle_id::<B>()?;
        let Some(from) = self.slots.locate(entity) else { return Ok(None) };
        let archetype = self.archetype_after_insert(id, from.archetype);
        // SAFETY: the columns gained are among the bundle's, which `write` fills.
        unsafe {
            let to = self.move_row(entity, from, archetype);
            Ok(Some(self.write(id, bundle, entity, Some(from.archetype), to)))
        }
    }

    /// Takes a whole bundle, or nothing if the entity is not alive or lacks a part of it. `ended` is
    /// given each component and its epoch. It fails if the bundle has one type twice.
    #[inline(always)]
    pub fn remove<B: Tuple>(
        &mut self,
        entity: Entity,
        mut ended: impl FnMut(ComponentId, u32),
    ) -> Result<Option<B>> {
        if let Some(toggle) = self.toggle::<B>(entity) {
            // SAFETY: it was made for `B`.
            return Ok(unsafe { toggle.remove(ended) });
        }
        let id = self.bundle_id::<B>()?;
        let Some(from) = self.slots.locate(entity) else { return Ok(None) };
        let components = &self.bundles[id].components[..B::COMPONENTS.len()];
        if !components.iter().all(|&component| self.has_at(entity, from, component)) {
            return Ok(None);
        }
        let archetype = self.archetype_after_remove(id, from.archetype);
        self.archetypes.make_room(archetype, 1, &mut self.stores);
        let components = &self.bundles[id].components;
        let bundle = B::take(&mut Reader { stores: &mut self.stores, components, entity, from });
        // SAFETY: no column is gained, and the values left behind have just been moved out.
        unsafe { self.move_row(entity, from, archetype) };
        for &component in &self.bundles[id].components[..B::COMPONENTS.len()] {
            let store = &mut self.stores[component.index()];
            store.changes.list_as_changed(entity);
            ended(component, store.epoch(entity));
        }
        Ok(Some(bundle))
    }

    /// # Safety
    /// As for [`Store::place`], for each component of the bundle.
    #[inline(always)]
    unsafe fn write<B: Tuple>(
        &mut self,
        id: BundleId<B>,
        bundle: B,
        entity: Entity,
        from: Option<ArchetypeId>,
        to: Location,
    ) -> B::Replaced {
        let components = &self.bundles[id].components[..B::COMPONENTS.len()];
        let (stores, slots) = (&mut self.stores, &mut self.slots);
        bundle.give(&mut Writer { stores, slots, components, entity, from, to, now: self.now })
    }

    #[inline(always)]
    pub(crate) fn archetype_after_insert<B>(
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
