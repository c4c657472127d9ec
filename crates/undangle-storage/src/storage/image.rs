//! A copy of all the tables, and going back to one.
//!
//! The cost is that of cloning the values. Slots are touched only for the rows that differ.

use smallvec::SmallVec;

use super::{Part, Parts, Storage, WorldId};
use crate::columns::{Archetypes, SparseSet, Store, Table};
use crate::descriptor::ComponentId;
use crate::entity::Entity;
use crate::erased::Written;
use crate::error::{Error, Result, or_panic};
use crate::slots::{ArchetypeId, Location};
use crate::unwind::HeldPanic;

/// A clone of the entities and the values of one storage.
// Invariant: the archetypes differ in their components, and the first has none. An entity is in one
// of them or on the shelf, and no two share a slot.
pub struct Image {
    world: WorldId,
    archetypes: Vec<Table>,
    sparse: Vec<Table>,
    shelf: Vec<(Entity, Parts)>,
    /// By component, and then by slot.
    epochs: Vec<Vec<u32>>,
}

impl Storage {
    /// Clones every entity. It leaves out the components that cannot be cloned or are not `wanted`, and
    /// so merges the archetypes that differ only in those.
    pub fn image(&self, wanted: impl Fn(&Store) -> bool) -> Image {
        let kept: Vec<bool> =
            self.stores.iter().map(|it| it.cloner.is_some() && wanted(it)).collect();
        let is_kept = |id: &ComponentId| kept[id.index()];
        let merge = |(kept, alike): (Vec<ComponentId>, Vec<ArchetypeId>)| {
            let tables: Vec<&Table> = alike.into_iter().map(|it| &self.archetypes[it]).collect();
            self.clone_table(&kept, &tables)
        };
        let sparse = self.sparse.iter().copied().filter(is_kept).filter_map(|id| {
            Some(self.clone_table(&[id], &[self.stores[id.index()].sparse.as_ref()?.table()]))
        });
        Image {
            world: self.world,
            archetypes: self.archetypes_alike(is_kept).into_iter().map(merge).collect(),
            sparse: sparse.collect(),
            shelf: self
                .shelf
                .iter()
                .map(|(it, parts)| (*it, self.clone_parts(parts, is_kept)))
                .collect(),
            epochs: self.stores.iter().map(|store| store.epochs.all().to_vec()).collect(),
        }
    }

    /// Clones an image for [`return_to`](Self::return_to), which takes it over.
    ///
    /// # Panics
    /// Unless it [fits](Self::ensure_fits).
    pub fn clone_image(&self, image: &Image) -> Image {
        or_panic(self.ensure_fits(image));
        let clone = |table: &Table| {
            let components: Vec<_> = table.columns().iter().map(|it| it.component).collect();
            self.clone_table(&components, &[table])
        };
        Image {
            world: self.world,
            archetypes: image.archetypes.iter().map(clone).collect(),
            sparse: image.sparse.iter().map(clone).collect(),
            shelf: image
                .shelf
                .iter()
                .map(|(it, parts)| (*it, self.clone_parts(parts, |_| true)))
                .collect(),
            epochs: image.epochs.clone(),
        }
    }

    /// Fails if an image is another world's, or a component's storage has changed since.
    pub fn ensure_fits(&self, image: &Image) -> Result<()> {
        if image.world != self.world {
            return Err(Error::invalid("the snapshot is another world's"));
        }
        let mut dense = image.archetypes.iter().flat_map(Table::columns);
        match dense.find(|column| self.stores[column.component.index()].is_sparse()) {
            Some(column) => {
                Err(Error::invalid(format_args!("{} has been made sparse since", column.info)))
            }
            None => Ok(()),
        }
    }

    /// Makes the image's entities the only ones, and returns those that have ended. `on_arrival` is
    /// given at least each one whose slot has had another meanwhile. Sparse components that cannot be
    /// cloned stay on the entities that stay alive.
    ///
    /// # Panics
    /// Unless the image [fits](Self::ensure_fits).
    pub fn return_to(
        &mut self,
        image: Image,
        on_arrival: impl FnMut(Entity),
        panic: &mut HeldPanic,
    ) -> Vec<Entity> {
        or_panic(self.ensure_fits(&image));
        let changing = self.stores.iter_mut().filter(|store| !store.stays_through_rollback());
        let old_sets: Vec<_> = changing.filter_map(|store| store.reset()).collect();
        let archetypes = Archetypes::of_tables(image.archetypes, &mut self.stores);
        let old_tables = std::mem::replace(&mut self.archetypes, archetypes).into_tables();
        let old_shelf = std::mem::replace(&mut self.shelf, image.shelf.into_iter().collect());
        self.bundles.forget_edges();
        for table in image.sparse {
            let store = &mut self.stores[table.columns()[0].component.index()];
            store.sparse = Some(Box::new(SparseSet::of_table(table)));
        }
        let mut ended = self.reseat(&old_tables, old_shelf.keys().copied(), on_arrival);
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
        old_shelf.into_values().for_each(|parts| parts.discard(panic));
        ended.retain(|entity| !self.shelf.contains_key(entity));
        ended
    }

    /// Fits the slots to the new tables and shelf. Returns the earlier entities that are not alive now.
    fn reseat(
        &mut self,
        old_tables: &[Table],
        old_shelf: impl Iterator<Item = Entity>,
        mut on_arrival: impl FnMut(Entity),
    ) -> Vec<Entity> {
        self.slots.recall_stock();
        let (mut leaving, mut arriving, ids) = (Vec::new(), Vec::new(), self.archetypes.ids());
        for position in 0..old_tables.len().max(ids.len()) {
            let old = old_tables.get(position).map_or(&[][..], Table::entities);
            let new = ids.get(position).map_or(&[][..], |&id| self.archetypes[id].entities());
            for row in differing_rows(old, new) {
                leaving.extend(old.get(row));
                arriving.extend(new.get(row).map(|&entity| (entity, ids[position], row as u32)));
            }
        }
        leaving.iter().for_each(|&entity| self.slots.suspend(entity));
        leaving.extend(old_shelf.inspect(|&entity| self.slots.leave_shelf(entity)));
        for (entity, archetype, row) in arriving {
            self.slots.reoccupy(entity, Location { archetype, row });
            on_arrival(entity);
        }
        for &entity in self.shelf.keys() {
            self.slots.keep_for_shelf(entity);
            on_arrival(entity);
        }

        leaving.retain(|&entity| !self.slots.is_alive(entity));
        self.slots.unlist_occupied();
        for &entity in &leaving {
            if self.slots.is_unused(entity) {
                self.slots.end(entity);
            }
        }
        self.slots.replace_stock();
        leaving
    }

    fn clone_parts(&self, parts: &Parts, is_kept: impl Fn(&ComponentId) -> bool) -> Parts {
        let clone = |(id, part): &(ComponentId, Part)| match part {
            Part::Key(key) => Some((*id, Part::Key(*key))),
            Part::Value(value) => {
                Some((*id, Part::Value(self.store(*id)?.cloner?.clone_value(value.get()))))
            }
        };
        let kept = parts.parts.iter().filter(|(id, _)| is_kept(id));
        Parts { parts: kept.filter_map(clone).collect(), world: self.world }
    }

    /// A table of the given components, with a clone of each row of `sources`, and room for as many
    /// rows as they have.
    ///
    /// # Panics
    /// Unless the components are sorted, can be cloned, and are in each of the sources.
    fn clone_table(&self, components: &[ComponentId], sources: &[&Table]) -> Table {
        assert!(components.is_sorted_by(|a, b| a < b));
        let stores = || components.iter().map(|id| &self.stores[id.index()]);
        let mut table = Table::new(stores().map(|store| store.new_column()).collect());
        let rows: usize = sources.iter().map(|source| source.entities().len()).sum();
        if rows > 0 {
            // Some to spare, or the first spawn after a rollback would move every column.
            table.grow(rows + rows / 8);
        }
        for source in sources {
            let (start, count) = (table.entities().len(), source.entities().len());
            let mut written = SmallVec::<[Written; 8]>::new();
            for (store, column) in stores().zip(table.columns()) {
                let cloner = store.cloner.expect("it can be cloned");
                let from = source.columns().iter().find(|it| it.component == store.id);
                let from =
                    from.filter(|it| it.info.is(cloner.descriptor)).expect("the source has it");
                // SAFETY: both columns hold the cloner's type. The source has `count` values, and
                // the new table has room for them, which it does not count yet.
                unsafe {
                    cloner.clone_rows(from.at(0), column.at(start), count);
                    written.push(Written::new(column.at(start), count, cloner.descriptor));
                }
            }
            written.into_iter().for_each(std::mem::forget);
            // SAFETY: every column of those rows has just been written.
            unsafe { table.push_all(source.entities()) };
        }
        table
    }
}

impl Store {
    fn stays_through_rollback(&self) -> bool {
        self.is_sparse() && self.cloner.is_none()
    }
}

/// The rows in which two lists differ, or that only one has.
#[inline(never)]
fn differing_rows(old: &[Entity], new: &[Entity]) -> Vec<usize> {
    /// Most runs of this length are the same, which is found without a branch for each row.
    const RUN: usize = 8;
    let differs = |row: &usize| old.get(*row) != new.get(*row);
    let runs = old.as_chunks::<RUN>().0.iter().zip(new.as_chunks::<RUN>().0);
    let (end_of_runs, mut rows) = (runs.len() * RUN, Vec::new());
    for (start, (a, b)) in (0..).step_by(RUN).zip(runs) {
        let differing_bits = a.iter().zip(b).map(|(a, b)| a.to_bits().get() ^ b.to_bits().get());
        // The compiler would otherwise compare lane by lane, which SSE2 is slow at.
        if std::hint::black_box(differing_bits.fold(0, |a, b| a | b)) != 0 {
            rows.extend((start..start + RUN).filter(differs));
        }
    }
    rows.extend((end_of_runs..old.len().max(new.len())).filter(differs));
    rows
}
