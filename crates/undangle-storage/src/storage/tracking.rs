//! Tracking changes: which components are tracked, and keeping their stamps beside their values.

use std::sync::atomic::Ordering::Relaxed;

use super::Storage;
use crate::columns::{ChangeMark, Stamp, Store};
use crate::descriptor::ComponentId;
use crate::entity::Entity;
use crate::slots::{ArchetypeId, Location};

impl Storage {
    /// The stamp that a change gets now.
    #[inline]
    pub fn now(&self) -> ChangeMark {
        self.now
    }

    /// A mark that lies after every change so far, and before every later one.
    #[inline]
    pub fn mark_changes(&mut self) -> ChangeMark {
        let mark = self.now;
        self.now.0 += 1;
        mark
    }

    /// Starts tracking a component's changes, if that has not begun.
    pub fn track(&self, store: &Store) {
        if !store.is_tracked() {
            store.changes.track(self.now);
            self.trackings.fetch_add(1, Relaxed);
        }
    }

    /// Stops tracking a component's changes, unless they are being listed.
    pub fn untrack(&mut self, id: ComponentId) {
        self.stores[id.index()].changes.untrack();
    }

    /// Starts listing a component's changes, for [`take_followed`](Self::take_followed).
    pub fn follow(&mut self, id: ComponentId) {
        if let Some(store) = self.store(id) {
            self.track(store);
            self.stores[id.index()].changes.follow(self.slots.span());
        }
    }

    /// Stops listing a component's changes.
    pub fn unfollow(&mut self, id: ComponentId) {
        if let Some(store) = self.stores.get_mut(id.index()) {
            store.changes.unfollow();
        }
    }

    /// The living entities in the slots where a followed component has changed since the last call.
    pub fn take_followed(&mut self) -> Vec<(Entity, ComponentId)> {
        let mut changed = Vec::new();
        for Store { id, changes, .. } in &mut self.stores {
            changes.drain_followed(|slot| changed.extend(self.slots.occupant(slot).zip(Some(*id))));
        }
        changed
    }

    #[inline]
    pub(super) fn is_any_tracked(&mut self) -> bool {
        *self.trackings.get_mut() > 0
    }

    /// Has an entity's instance count as added, if it has one.
    pub fn note_added(&mut self, id: ComponentId, entity: Entity) {
        if let Some(location) = self.locate_holder(entity, id) {
            self.stores[id.index()].note_added(entity, location, self.now);
        }
    }

    /// Has an entity's instance count as changed, if it has one.
    pub fn note_changed(&mut self, id: ComponentId, entity: Entity) {
        if let Some(location) = self.locate_holder(entity, id) {
            self.stores[id.index()].note_changed(entity, location, self.now);
        }
    }

    /// Lists an entity that loses a component among its changes, if those are followed.
    pub fn note_removed(&mut self, id: ComponentId, entity: Entity) {
        self.stores[id.index()].changes.list_as_changed(entity);
    }

    /// Whether an entity has an instance of a tracked component that has been added after a mark.
    pub fn added_since(&self, id: ComponentId, entity: Entity, mark: ChangeMark) -> bool {
        self.is_later(Stamp::Added, id, entity, mark)
    }

    /// Whether it has one that has been added or changed after a mark.
    pub fn changed_since(&self, id: ComponentId, entity: Entity, mark: ChangeMark) -> bool {
        self.is_later(Stamp::Changed, id, entity, mark)
    }

    /// The moment of the last change of an entity's instance, or of the start of tracking if that is later.
    pub fn last_change(&self, id: ComponentId, entity: Entity) -> Option<u64> {
        let (store, at) = self.stamps_of(id, entity)?;
        Some(store.changes.last_change(at).0)
    }

    fn is_later(&self, which: Stamp, id: ComponentId, entity: Entity, mark: ChangeMark) -> bool {
        let stamps = self.stamps_of(id, entity);
        stamps.is_some_and(|(store, at)| store.changes.later_than(which, at, mark).has(0))
    }

    fn stamps_of(&self, id: ComponentId, entity: Entity) -> Option<(&Store, Location)> {
        let (store, location) = (self.store(id)?, self.locate_holder(entity, id)?);
        Some((store, store.stamped_at(entity, location)))
    }

    fn locate_holder(&self, entity: Entity, id: ComponentId) -> Option<Location> {
        self.slots.locate(entity).filter(|&location| self.has_at(entity, location, id))
    }

    /// Gives every tracked instance stamps, for queries that are about to lend mutably.
    #[inline]
    pub(crate) fn prepare_to_lend(&mut self) {
        if self.covered != *self.trackings.get_mut() {
            self.cover_stamps();
        }
    }

    #[inline(never)]
    fn cover_stamps(&mut self) {
        self.covered = *self.trackings.get_mut();
        for store in self.stores.iter_mut().filter(|store| store.is_tracked()) {
            for archetype in store.archetypes().to_vec() {
                let rows = self.archetypes[archetype].entities().len();
                store.changes.cover(Location { archetype, row: 0 }, rows);
            }
            if store.is_sparse() {
                let first = Location { archetype: ArchetypeId::EMPTY, row: 0 };
                store.changes.cover(first, self.slots.span());
            }
        }
    }

    /// Has the stamps follow a row that has just left `from`, for `to` or for good, and the last row, which
    /// has taken its place.
    #[inline]
    pub(super) fn move_stamps(&mut self, from: Location, to: Option<Location>) {
        if self.is_any_tracked() {
            self.move_tracked_stamps(from, to);
        }
    }

    #[inline(never)]
    fn move_tracked_stamps(&mut self, from: Location, to: Option<Location>) {
        let table = &self.archetypes[from.archetype];
        let last = Location { row: table.entities().len() as u32, ..from };
        for column in table.columns() {
            let store = &mut self.stores[column.component.index()];
            if store.is_tracked() {
                if let Some(to) = to.filter(|to| store.may_be_in(to.archetype)) {
                    store.changes.copy(from, to);
                }
                store.changes.copy(last, from);
            }
        }
    }

    /// Has the last `count` rows of an archetype count as added.
    #[inline(never)]
    pub(super) fn note_rows_added(&mut self, archetype: ArchetypeId, count: usize) {
        let table = &self.archetypes[archetype];
        let first = Location { archetype, row: (table.entities().len() - count) as u32 };
        for column in table.columns() {
            let store = &mut self.stores[column.component.index()];
            if store.is_tracked() {
                store.changes.note_added(&table.entities()[first.rows(count)], first, self.now);
            }
        }
    }

    /// Has every instance count as added.
    pub(super) fn note_all_added(&mut self) {
        if !self.is_any_tracked() {
            return;
        }
        for archetype in self.archetype_ids().to_vec() {
            self.note_rows_added(archetype, self.entities_in(archetype).len());
        }
        for id in self.sparse.clone() {
            let holders = self.stores[id.index()].sparse_entities().unwrap_or_default().to_vec();
            holders.into_iter().for_each(|entity| self.note_added(id, entity));
        }
    }
}
