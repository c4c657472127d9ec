//! Replacing or adding many entities at once, column by column, as a restore does.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Storage;
use crate::columns::{Archetypes, Table};
use crate::descriptor::ComponentId;
use crate::entity::{Entity, are_apart};
use crate::erased::Values;
use crate::error::Result;
use crate::slots::{ArchetypeId, Location, Spawned};
use crate::unwind::HeldPanic;

/// The values of one component, for runs of positions in a list of entities.
pub struct NewColumn {
    /// The component.
    pub component: ComponentId,
    /// The positions that have it.
    pub runs: Vec<Range<u32>>,
    /// A value for each of those.
    pub values: Values,
}

/// Sets of components, each made of an earlier set and one more. Set 0 is empty.
struct Sets {
    extended: Vec<(u32, ComponentId)>,
    of_entity: Vec<u32>,
}

impl Sets {
    /// # Panics
    /// If a run reaches past the entities, or gives one the component twice.
    fn add(&mut self, column: &NewColumn) {
        let first_new = self.extended.len() as u32 + 1;
        let mut successors = FxHashMap::default();
        for run in &column.runs {
            for alike in self.of_entity[run.start as usize..run.end as usize].chunk_by_mut(u32::eq)
            {
                let set = alike[0];
                assert!(set < first_new, "an entity is given one component twice");
                alike.fill(*successors.entry(set).or_insert_with(|| {
                    self.extended.push((set, column.component));
                    self.extended.len() as u32
                }));
            }
        }
    }

    fn components(&self, set: u32) -> impl Iterator<Item = ComponentId> {
        let link = |set: u32| Some(self.extended[set.checked_sub(1)? as usize]);
        std::iter::successors(link(set), move |&(earlier, _)| link(earlier)).map(|(_, id)| id)
    }
}

impl Storage {
    /// Reserves handles for [`add_all`](Self::add_all) or [`replace_all`](Self::replace_all): all, or none.
    pub fn reserve(&mut self, count: usize) -> Result<Spawned> {
        self.slots.reserve(count)
    }

    /// Brings reserved entities to life, with the epochs that their slots have.
    ///
    /// # Panics
    /// If an entity is not reserved or comes twice, or the columns do not fit them.
    pub fn add_all(&mut self, entities: &[Entity], columns: Vec<NewColumn>) {
        assert!(entities.iter().all(|&entity| self.slots.redeem(entity)));
        self.populate(entities, columns);
    }

    /// Ends every entity and every reservation, and starts over with these archetypes and entities. Each
    /// handle is reserved, is set aside, or was alive before.
    ///
    /// # Panics
    /// If two entities share a slot, or the columns do not fit them.
    pub fn replace_all(
        &mut self,
        archetypes: &[Vec<ComponentId>],
        entities: &[Entity],
        columns: Vec<NewColumn>,
        panic: &mut HeldPanic,
    ) {
        self.clear(archetypes, panic);
        self.populate(entities, columns);
        self.slots.list_free();
        self.slots.replace_stock();
    }

    /// Drops all values, and leaves no slot in use or free.
    fn clear(&mut self, archetypes: &[Vec<ComponentId>], panic: &mut HeldPanic) {
        let shelf = std::mem::take(&mut self.shelf);
        let tables = std::mem::replace(&mut self.archetypes, Archetypes::new());
        let sets: Vec<_> = self.stores.iter_mut().filter_map(|store| store.reset()).collect();
        self.bundles.forget_edges();
        let living = tables.tables().iter().flat_map(Table::entities);
        self.slots.vacate_all(living.chain(shelf.keys()).copied());
        for components in archetypes {
            self.archetypes.with(ArchetypeId::EMPTY, components.iter().copied(), &mut self.stores);
        }
        for table in tables.into_tables() {
            panic.catch(|| drop(table));
        }
        for set in sets {
            panic.catch(|| drop(set));
        }
        shelf.into_values().for_each(|parts| parts.discard(panic));
    }

    /// Brings entities to life in slots that are not listed as free.
    fn populate(&mut self, entities: &[Entity], columns: Vec<NewColumn>) {
        let mut sets = Sets { extended: Vec::new(), of_entity: vec![0; entities.len()] };
        let mut is_given = vec![false; self.stores.len()];
        for column in &columns {
            let rows: usize = column.runs.iter().map(ExactSizeIterator::len).sum();
            assert_eq!(rows, column.values.len);
            assert!(self.stores[column.component.index()].info.is(column.values.info));
            assert!(!std::mem::replace(&mut is_given[column.component.index()], true));
            sets.add(column);
        }
        assert!(are_apart(entities) && entities.iter().all(|&entity| self.slots.is_vacant(entity)));
        let archetypes = self.make_room_for(&sets);

        // Neighbours in the list that have the same components become neighbours in their archetype.
        let mut ends: Vec<usize> = Vec::new();
        for alike in sets.of_entity.chunk_by(u32::eq) {
            let archetype = archetypes[alike[0] as usize];
            let start = ends.last().map_or(0, |&it| it);
            let neighbours = &entities[start..][..alike.len()];
            let table = &mut self.archetypes[archetype];
            for (row, &entity) in (table.entities().len() as u32..).zip(neighbours) {
                self.slots.reoccupy(entity, Location { archetype, row });
            }
            // SAFETY: there is room. Each column of the archetype is one of `columns` and lists these
            // entities, so the loop below fills their rows, and nothing can panic until then.
            unsafe { table.push_all(neighbours) };
            ends.push(start + alike.len());
        }
        for mut column in columns {
            // SAFETY: the checks above have passed, and each entity has its row.
            unsafe { self.move_in(entities, &ends, &mut column) };
        }
    }

    /// Returns the archetype of each set that is in use.
    fn make_room_for(&mut self, sets: &Sets) -> Vec<ArchetypeId> {
        let mut archetypes = vec![ArchetypeId::EMPTY; sets.extended.len() + 1];
        let mut is_known = vec![false; archetypes.len()];
        let mut rows = FxHashMap::<usize, (ArchetypeId, usize)>::default();
        for alike in sets.of_entity.chunk_by(u32::eq) {
            let set = alike[0] as usize;
            if !std::mem::replace(&mut is_known[set], true) {
                let components = sets.components(alike[0]);
                archetypes[set] =
                    self.archetypes.with(ArchetypeId::EMPTY, components, &mut self.stores);
            }
            rows.entry(archetypes[set].index()).or_insert((archetypes[set], 0)).1 += alike.len();
        }
        for (archetype, count) in rows.into_values() {
            self.archetypes.make_room(archetype, count, &mut self.stores);
        }
        archetypes
    }

    /// # Safety
    /// The values are of the component's type, one for each position. Those entities are alive, each
    /// once, and have a vacant cell for the component unless it is sparse. The rows of the
    /// entities between two of `ends` lie side by side.
    unsafe fn move_in(&mut self, entities: &[Entity], ends: &[usize], column: &mut NewColumn) {
        let store = &mut self.stores[column.component.index()];
        let size = column.values.info.layout.size();
        let mut source = column.values.start;
        column.values.len = 0;
        for run in &column.runs {
            let mut rest = &entities[run.start as usize..run.end as usize];
            while let Some(&first) = rest.first() {
                let at = self.slots.locate(first).expect("it has just come to life");
                let position = run.end as usize - rest.len();
                let together = ends[ends.partition_point(|&end| end <= position)] - position;
                let count = if store.is_sparse() { 1 } else { together.min(rest.len()) };
                // SAFETY: `count` values are left, and their cells are vacant and side by side.
                unsafe {
                    let cell = match &mut store.sparse {
                        Some(set) => set.push(first),
                        None => store.untyped(first, at).expect("its archetype has the column"),
                    };
                    source.copy_to_nonoverlapping(cell, count * size);
                    source = source.add(count * size);
                }
                if store.is_tracked() {
                    store.changes.note_added(&rest[..count], store.stamped_at(first, at), self.now);
                }
                rest = &rest[count..];
            }
        }
    }

    /// An epoch that `entity` has never had of this component, and is never given otherwise.
    pub fn plan_epoch(&mut self, entity: Entity, component: ComponentId) -> u32 {
        self.stores[component.index()].epochs.set_aside(entity)
    }

    /// Gives an instance that has just come an epoch that was planned for it, or that it had before.
    pub fn set_epoch(&mut self, living: Entity, component: ComponentId, epoch: u32) {
        let epochs = &mut self.stores[component.index()].epochs;
        epochs.set(living, epoch);
        if epochs.is_limit(epoch) {
            self.slots.retire_at_death(living);
        }
    }
}
