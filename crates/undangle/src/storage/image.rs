//! A copy of all the tables, and going back to one.
//!
//! The cost is that of cloning the values. Slots are touched only for the rows that differ.

use std::ops::Range;

use super::archetypes::Archetypes;
use super::sparse::SparseSet;
use super::table::Table;
use super::{ArchetypeId, ComponentId, Key, Location, Storage, Store};
use crate::unwind::HeldPanic;
use crate::{Entity, Error, Result};

/// Invariant: the archetypes differ in their components, and the first has none. An entity is in one
/// of them, and no two share a slot.
pub(crate) struct Image {
    archetypes: Vec<Table>,
    sparse: Vec<Table>,
    /// By component, and then by slot.
    epochs: Vec<Vec<u32>>,
    births: Vec<u64>,
}

/// A clone of an [`Image`]'s tables, ready to become a storage's.
pub(crate) struct Tables {
    archetypes: Vec<Table>,
    sparse: Vec<Table>,
}

impl Storage {
    /// It leaves out the components that cannot be cloned or are not `wanted`, and so merges the
    /// archetypes that differ only in those.
    pub(crate) fn image(&self, wanted: impl Fn(ComponentId) -> bool) -> Image {
        let is_kept = |id: &ComponentId| self.stores[id.index()].cloner.is_some() && wanted(*id);
        let merge = |(kept, alike): (Vec<ComponentId>, Vec<ArchetypeId>)| {
            let tables: Vec<&Table> = alike.into_iter().map(|it| &self.archetypes[it]).collect();
            self.clone_table(&kept, &tables)
        };
        let sparse = self.sparse.iter().copied().filter(is_kept).filter_map(|id| {
            Some(self.clone_table(&[id], &[self.stores[id.index()].sparse.as_ref()?.table()]))
        });
        Image {
            archetypes: self.archetypes_alike(is_kept).into_iter().map(merge).collect(),
            sparse: sparse.collect(),
            epochs: self.stores.iter().map(|store| store.epochs.all().to_vec()).collect(),
            births: self.ids.births().to_vec(),
        }
    }

    /// The half of going back that can fail, or panic. The image is this storage's own.
    pub(crate) fn clone_tables(&self, image: &Image) -> Result<Tables> {
        let mut dense = image.archetypes.iter().flat_map(Table::columns);
        if let Some(column) = dense.find(|it| self.stores[it.component.index()].is_sparse()) {
            return Err(Error::invalid(format_args!("{} has been made sparse since", column.info)));
        }
        let clone = |table: &Table| {
            let components: Vec<_> = table.columns().iter().map(|it| it.component).collect();
            self.clone_table(&components, &[table])
        };
        Ok(Tables {
            archetypes: image.archetypes.iter().map(clone).collect(),
            sparse: image.sparse.iter().map(clone).collect(),
        })
    }

    /// Makes the image's entities the living ones, and returns those that have stopped being so.
    /// [`release_slots`](Self::release_slots) follows.
    pub(crate) fn return_to(
        &mut self,
        image: &Image,
        tables: Tables,
        panic: &mut HeldPanic,
    ) -> Vec<Entity> {
        let changing = self.stores.iter_mut().filter(|store| !store.stays_through_rollback());
        let old_sets: Vec<_> = changing.filter_map(|store| store.reset()).collect();
        let archetypes = Archetypes::of_tables(tables.archetypes, &mut self.stores);
        let old_tables = std::mem::replace(&mut self.archetypes, archetypes).into_tables();
        self.bundles.forget_edges();
        for table in tables.sparse {
            let store = &mut self.stores[table.columns()[0].component.index()];
            store.sparse = Some(Box::new(SparseSet::of_table(table)));
        }
        let ended = self.reseat(&old_tables, image);
        for store in &mut self.stores {
            let stays = store.stays_through_rollback();
            match store.sparse.as_mut().filter(|_| stays) {
                Some(set) => ended.iter().for_each(|&entity| set.discard(entity, panic)),
                None => {
                    store.epochs.return_to(image.epochs.get(store.id.index()).map_or(&[], |it| it))
                }
            }
        }
        self.note_all_added();

        old_tables.into_iter().for_each(|table| _ = panic.catch(|| drop(table)));
        old_sets.into_iter().for_each(|set| _ = panic.catch(|| drop(set)));
        ended
    }

    fn reseat(&mut self, old_tables: &[Table], image: &Image) -> Vec<Entity> {
        fn rows(tables: &[Table], position: usize) -> &[Entity] {
            tables.get(position).map_or(&[], Table::entities)
        }
        self.slots.recall_stock();
        let (mut unseated, mut arriving) = (Vec::new(), Vec::new());
        for position in 0..old_tables.len().max(image.archetypes.len()) {
            let (old, new) = (rows(old_tables, position), rows(&image.archetypes, position));
            for_each_difference(old, new, |row| {
                unseated.extend(old.get(row));
                arriving.extend(new.get(row).map(|&entity| (entity, position, row as u32)));
            });
        }
        unseated.iter().for_each(|&entity| self.slots.suspend(entity));
        for (entity, position, row) in arriving {
            let archetype = self.archetypes.ids()[position];
            self.slots.reoccupy(entity, Location { archetype, row });
            self.ids.set_birth(entity, image.birth(entity));
        }
        unseated.retain(|&entity| !self.slots.is_alive(entity));
        unseated
    }

    fn note_all_added(&mut self) {
        for position in 0..self.stores.len() {
            let store = &self.stores[position];
            if store.changes.is_tracked() {
                let holders: Vec<Entity> = self.holders(store).flatten().copied().collect();
                let changes = &mut self.stores[position].changes;
                holders.into_iter().for_each(|entity| changes.note_added(entity, self.now));
            }
        }
    }

    /// Frees the slots of those `ended` entities that no other has come back to.
    pub(crate) fn release_slots(&mut self, ended: &[Entity]) {
        self.slots.unlist_occupied();
        ended.iter().for_each(|&entity| self.end_shelved(entity));
        self.slots.replace_stock();
    }

    /// Gives an instance of a component defined at run time another key.
    pub(crate) fn set_key(&mut self, entity: Entity, id: ComponentId, key: u32) {
        let store = self.store(id).filter(|store| store.holds_keys);
        if let Some((store, location)) = store.zip(self.slots.locate(entity)) {
            // SAFETY: the store holds keys, the location is current, and storage is borrowed
            // exclusively.
            unsafe { store.typed(entity, location).inspect(|cell| cell.write(Key(key))) };
        }
    }
}

impl Store {
    fn stays_through_rollback(&self) -> bool {
        self.is_sparse() && self.cloner.is_none()
    }
}

impl Image {
    /// For an entity that was alive or shelved.
    pub(crate) fn birth(&self, entity: Entity) -> u64 {
        self.births[entity.index()]
    }
}

/// Visits the number of each row in which two lists differ, or that only one has.
#[inline]
fn for_each_difference(old: &[Entity], new: &[Entity], mut visit: impl FnMut(usize)) {
    /// Most runs of this length are the same, which is found without a branch for each row.
    const RUN: usize = 8;
    let runs = old.as_chunks::<RUN>().0.iter().zip(new.as_chunks::<RUN>().0);
    let (end_of_runs, end) = (runs.len() * RUN, old.len().max(new.len()));
    let mut compare =
        |rows: Range<usize>| rows.filter(|&it| old.get(it) != new.get(it)).for_each(&mut visit);
    for (number, (a, b)) in runs.enumerate() {
        let differing_bits = a.iter().zip(b).map(|(a, b)| a.to_bits().get() ^ b.to_bits().get());
        if differing_bits.fold(0, |a, b| a | b) != 0 {
            compare(number * RUN..(number + 1) * RUN);
        }
    }
    compare(end_of_runs..end);
}
