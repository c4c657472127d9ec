//! Where components live. Everything here is safe to call from outside, and calls no code of a
//! user's but `Drop`.
//!
//! Entities with the same components share an archetype: a table with a column for each. A lookup
//! hashes nothing. The entity's slot gives archetype and row; the component's [`Store`] gives its
//! column in that archetype.
//!
//! Invariant: a living entity's slot names the one row that holds it, and each `Store` knows the
//! current base of each of its columns. Values are dropped only while that holds.
#![allow(unsafe_code)]

mod access;
mod archetypes;
mod bulk;
mod bundle;
mod changes;
#[cfg(feature = "_testing")]
mod check;
mod cloning;
mod column;
mod dirty;
mod epochs;
mod erased;
mod image;
mod row;
mod rows;
mod shelving;
mod sparse;
mod spawning;
mod store;
mod table;
mod toggling;
mod type_info;
mod type_map;
mod typed;

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::FxHashMap;

pub(crate) use access::Caster;
pub(crate) use archetypes::{ArchetypeId, Location};
pub(crate) use bulk::{NewColumn, Values};
pub use bundle::Bundle;
pub(crate) use bundle::{BundleId, for_each_tuple};
pub use changes::ChangeMark;
pub use cloning::Cloner;
pub(crate) use epochs::GONE;
pub(crate) use erased::{CheckedParts, Key, Part};
pub(crate) use image::{Image, Tables as ImageTables};
pub use row::Row;
pub use store::ComponentId;
pub(crate) use store::Store;
pub(crate) use toggling::Toggle;
pub use type_info::Component;
pub(crate) use type_info::{BoxedValue, TypeInfo};
pub(crate) use type_map::TypeMap;

use crate::entity::{Ids, Lineage, Slots};
use crate::world::WorldId;
use crate::{Entity, Error, Result};
use archetypes::Archetypes;
use bundle::Bundles;
use sparse::SparseSet;

pub struct Storage {
    world: WorldId,
    slots: Slots,
    pub(crate) ids: Ids,
    stores: Vec<Store>,
    types: TypeMap,
    sparse: Vec<ComponentId>,
    archetypes: Archetypes,
    bundles: Bundles,
    epoch_limit: u32,
    /// The stamp that a change gets now. It is later than every mark given out.
    now: ChangeMark,
    /// Atomic only so that a query can start tracking through a shared borrow.
    is_any_tracked: AtomicBool,
}

impl Storage {
    /// Storage whose serials and epochs each count `counter_limit` values.
    pub(crate) fn new(world: WorldId, lineage: Lineage, counter_limit: u32) -> Self {
        Self {
            world,
            slots: Slots::new(counter_limit),
            ids: Ids::new(lineage),
            stores: Vec::new(),
            types: TypeMap::default(),
            sparse: Vec::new(),
            archetypes: Archetypes::new(),
            bundles: Bundles::default(),
            epoch_limit: counter_limit,
            now: ChangeMark(1),
            is_any_tracked: AtomicBool::new(false),
        }
    }

    #[inline]
    pub(crate) fn slots(&self) -> &Slots {
        &self.slots
    }

    pub(crate) fn cancel_reservation(&mut self, reserved: Entity) {
        self.slots.cancel(reserved);
    }

    pub(crate) fn restock_reserver(&mut self, count: usize) {
        self.slots.restock_reserver(count);
    }

    #[inline]
    pub(crate) fn now(&self) -> ChangeMark {
        self.now
    }

    /// A mark that lies after every change so far, and before every later one.
    #[inline]
    pub(crate) fn mark_changes(&mut self) -> ChangeMark {
        let mark = self.now;
        self.now.0 += 1;
        mark
    }

    #[inline]
    pub(crate) fn store(&self, id: ComponentId) -> Option<&Store> {
        self.stores.get(id.index())
    }

    #[inline(always)]
    pub(crate) fn store_of(&self, ty: TypeId) -> Option<&Store> {
        self.types.find(ty, &self.stores)
    }

    pub(crate) fn component_count(&self) -> usize {
        self.stores.len()
    }

    /// The id of a Rust type, which gets one at its first use.
    pub(crate) fn register(&mut self, info: &'static TypeInfo) -> ComponentId {
        self.types.get(info.id).map(ComponentId).unwrap_or_else(|| {
            let id = self.add_store(info);
            self.types.insert_new(info.id, id.0);
            id
        })
    }

    /// A new component whose values are keys.
    pub(crate) fn define_keyed(&mut self) -> ComponentId {
        self.add_store(TypeInfo::of::<Key>())
    }

    fn add_store(&mut self, info: &'static TypeInfo) -> ComponentId {
        let id = ComponentId(self.stores.len() as u32);
        self.stores.push(Store::new(id, info, self.epoch_limit));
        id
    }

    pub(crate) fn make_sparse(&mut self, info: &'static TypeInfo) -> Result<()> {
        let id = self.register(info);
        let store = &mut self.stores[id.index()];
        if !store.archetypes().is_empty() {
            return Err(Error::invalid(format_args!(
                "{info} is stored in archetypes already; make it sparse before its first use"
            )));
        }
        if !store.is_sparse() {
            store.sparse = Some(Box::new(SparseSet::new(store.new_column())));
            self.sparse.push(id);
        }
        Ok(())
    }

    /// Starts tracking a component's changes, if that has not begun.
    pub(crate) fn track(&self, store: &Store) {
        store.changes.track(self.now);
        self.is_any_tracked.store(true, Relaxed);
    }

    /// Starts listing a component's changes, for [`take_followed`](Self::take_followed).
    pub(crate) fn follow(&mut self, id: ComponentId) {
        if let Some(store) = self.store(id) {
            self.track(store);
            self.stores[id.index()].changes.follow();
        }
    }

    pub(crate) fn unfollow_all(&mut self) {
        self.stores.iter_mut().for_each(|store| store.changes.unfollow());
    }

    /// The living entities in the slots where a followed component has changed since the last call.
    pub(crate) fn take_followed(&mut self) -> Vec<(Entity, ComponentId)> {
        let mut changed = Vec::new();
        for Store { id, changes, .. } in &mut self.stores {
            changes.drain_followed(|slot| changed.extend(self.slots.occupant(slot).zip(Some(*id))));
        }
        changed
    }

    #[inline(always)]
    fn is_any_tracked(&mut self) -> bool {
        *self.is_any_tracked.get_mut()
    }

    /// Readies the change stamps of a type that a query is about to lend mutably.
    #[inline]
    pub(crate) fn prepare_to_lend(&mut self, ty: TypeId) {
        if self.is_any_tracked()
            && let Some(index) = self.types.get(ty)
        {
            self.stores[index as usize].changes.cover(self.slots.span());
        }
    }

    /// Every archetype, oldest first.
    #[inline]
    pub(crate) fn archetype_ids(&self) -> &[ArchetypeId] {
        self.archetypes.ids()
    }

    #[inline]
    pub(crate) fn entities_in(&self, archetype: ArchetypeId) -> &[Entity] {
        self.archetypes[archetype].entities()
    }

    pub(crate) fn components_in(
        &self,
        archetype: ArchetypeId,
    ) -> impl Iterator<Item = ComponentId> {
        self.archetypes.components(archetype)
    }

    /// Groups the archetypes that differ only in components that are not kept, oldest first. Each group
    /// comes with the components that are.
    pub(crate) fn archetypes_alike(
        &self,
        is_kept: impl Fn(&ComponentId) -> bool,
    ) -> Vec<(Vec<ComponentId>, Vec<ArchetypeId>)> {
        let mut groups: Vec<(Vec<ComponentId>, Vec<ArchetypeId>)> = Vec::new();
        let mut positions = FxHashMap::default();
        for &archetype in self.archetype_ids() {
            let kept: Vec<_> = self.components_in(archetype).filter(&is_kept).collect();
            let position = *positions.entry(kept).or_insert_with_key(|kept| {
                groups.push((kept.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[position].1.push(archetype);
        }
        groups
    }

    pub(crate) fn stores(&self) -> &[Store] {
        &self.stores
    }

    /// Every living entity, in the order of iteration.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.archetype_ids().iter().flat_map(|&archetype| self.entities_in(archetype)).copied()
    }

    /// The entities that have a component, in groups.
    pub(crate) fn holders<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a [Entity]> {
        let dense = store.archetypes().iter().map(|&archetype| self.entities_in(archetype));
        dense.chain(store.sparse_entities())
    }

    /// The components of an entity: those of its archetype, then the sparse ones.
    pub(crate) fn components_of(&self, entity: Entity) -> impl Iterator<Item = ComponentId> {
        self.slots.locate(entity).into_iter().flat_map(move |location| {
            let is_on_entity = move |id: &_| self.has_at(entity, location, *id);
            let sparse = self.sparse.iter().copied().filter(is_on_entity);
            self.archetypes.components(location.archetype).chain(sparse)
        })
    }

    #[inline]
    pub(crate) fn has(&self, entity: Entity, id: ComponentId) -> bool {
        self.slots.locate(entity).is_some_and(|location| self.has_at(entity, location, id))
    }

    #[inline]
    pub(crate) fn has_at(&self, living: Entity, location: Location, id: ComponentId) -> bool {
        self.store(id).is_some_and(|store| store.contains(living, location))
    }
}
