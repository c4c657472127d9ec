//! The tables that hold entities, one for each set of components in use.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Store, Table};
use crate::descriptor::ComponentId;
use crate::slots::ArchetypeId;

/// All archetypes. Only a restore or a rollback removes any, so until then ids and cached edges stay valid.
pub(crate) struct Archetypes {
    tables: Vec<Table>,
    ids: Vec<ArchetypeId>,
    by_components: FxHashMap<Box<[ComponentId]>, ArchetypeId>,
    /// Where the last entity that was put together at run time went.
    last_spawned_in: ArchetypeId,
}

impl Archetypes {
    pub(crate) fn new() -> Self {
        let mut archetypes = Self::without_any();
        archetypes.find_or_make(&[], &mut []);
        archetypes
    }

    /// Takes over tables that differ in their components, of which the first has none. No store
    /// knows an archetype yet.
    pub(crate) fn of_tables(tables: Vec<Table>, stores: &mut [Store]) -> Self {
        let mut archetypes = Self::without_any();
        tables.into_iter().for_each(|table| _ = archetypes.add(table, stores));
        archetypes
    }

    fn without_any() -> Self {
        Self {
            tables: Vec::new(),
            ids: Vec::new(),
            by_components: FxHashMap::default(),
            last_spawned_in: ArchetypeId::EMPTY,
        }
    }

    #[inline]
    pub(crate) fn tables(&self) -> &[Table] {
        &self.tables
    }

    pub(crate) fn into_tables(self) -> Vec<Table> {
        self.tables
    }

    #[inline]
    pub(crate) fn ids(&self) -> &[ArchetypeId] {
        &self.ids
    }

    pub(crate) fn components(&self, id: ArchetypeId) -> impl Iterator<Item = ComponentId> {
        self[id].columns().iter().map(|column| column.component)
    }

    /// Where an entity of `source` goes when it gains `added`.
    pub(crate) fn with(
        &mut self,
        source: ArchetypeId,
        added: impl Iterator<Item = ComponentId>,
        stores: &mut [Store],
    ) -> ArchetypeId {
        let dense = added.filter(|id| !stores[id.index()].is_sparse());
        let mut components: SmallVec<[_; 16]> = self.components(source).chain(dense).collect();
        components.sort_unstable();
        components.dedup();
        self.find_or_make(&components, stores)
    }

    /// Where a new entity with these components, which are sorted, goes. Spawns come in runs of one kind.
    #[inline]
    pub(crate) fn of_newborn<I: Iterator<Item = ComponentId>>(
        &mut self,
        sorted: impl Fn() -> I,
        stores: &mut [Store],
    ) -> ArchetypeId {
        if !self.components(self.last_spawned_in).eq(sorted()) {
            self.last_spawned_in = self.with(ArchetypeId::EMPTY, sorted(), stores);
        }
        self.last_spawned_in
    }

    /// Where an entity of `source` goes when it loses `removed`.
    pub(crate) fn without(
        &mut self,
        source: ArchetypeId,
        removed: &[ComponentId],
        stores: &mut [Store],
    ) -> ArchetypeId {
        let kept = self.components(source).filter(|id| !removed.contains(id));
        self.find_or_make(&kept.collect::<SmallVec<[_; 16]>>(), stores)
    }

    fn find_or_make(&mut self, sorted: &[ComponentId], stores: &mut [Store]) -> ArchetypeId {
        if let Some(&id) = self.by_components.get(sorted) {
            return id;
        }
        let columns = sorted.iter().map(|component| stores[component.index()].new_column());
        self.add(Table::new(columns.collect()), stores)
    }

    fn add(&mut self, table: Table, stores: &mut [Store]) -> ArchetypeId {
        let id = ArchetypeId(u32::try_from(self.tables.len()).expect("fewer than 2^32 archetypes"));
        self.tables.push(table);
        self.ids.push(id);
        self.by_components.insert(self.components(id).collect(), id);
        self.publish(id, stores);
        id
    }

    #[inline]
    pub(crate) fn make_room(&mut self, id: ArchetypeId, rows: usize, stores: &mut [Store]) {
        if !self[id].has_room(rows) {
            self.grow(id, rows, stores);
        }
    }

    #[cold]
    fn grow(&mut self, id: ArchetypeId, rows: usize, stores: &mut [Store]) {
        self[id].grow(rows);
        self.publish(id, stores);
    }

    fn publish(&self, id: ArchetypeId, stores: &mut [Store]) {
        for column in self[id].columns() {
            stores[column.component.index()].publish(id, column.base());
        }
    }

    #[inline]
    pub(crate) fn pair_mut(&mut self, a: ArchetypeId, b: ArchetypeId) -> [&mut Table; 2] {
        self.tables.get_disjoint_mut([a.index(), b.index()]).expect("two different archetypes")
    }
}

impl Index<ArchetypeId> for Archetypes {
    type Output = Table;

    #[inline]
    fn index(&self, id: ArchetypeId) -> &Table {
        &self.tables[id.index()]
    }
}

impl IndexMut<ArchetypeId> for Archetypes {
    #[inline]
    fn index_mut(&mut self, id: ArchetypeId) -> &mut Table {
        &mut self.tables[id.index()]
    }
}
