//! Storage outside the archetypes, for a component that is added and removed often.

use std::ptr::NonNull;

use super::Table;
use super::column::{Base, Column};
use crate::entity::Entity;
use crate::unwind::HeldPanic;
use crate::util::grow_to;

const ABSENT: u32 = u32::MAX;

/// The values of one sparse component.
///
/// Invariant: `rows[slot]` is the row of that slot's living entity in `table`, or `ABSENT`.
/// Callers check that an entity is alive, so only its slot matters here.
pub(crate) struct SparseSet {
    rows: Vec<u32>,
    table: Table,
    /// That of the table's one column.
    base: Base,
}

impl SparseSet {
    pub(crate) fn new(column: Column) -> Self {
        Self::of_table(Table::new([column].into()))
    }

    /// The table has one column, and no slot twice.
    pub(crate) fn of_table(table: Table) -> Self {
        let mut rows = Vec::new();
        for (row, entity) in (0..).zip(table.entities()) {
            *grow_to(&mut rows, entity.index(), || ABSENT) = row;
        }
        Self { rows, base: table.columns()[0].base(), table }
    }

    pub(crate) fn table(&self) -> &Table {
        &self.table
    }

    #[inline]
    pub(crate) fn entities(&self) -> &[Entity] {
        self.table.entities()
    }

    #[inline]
    fn row(&self, living: Entity) -> Option<usize> {
        self.rows.get(living.index()).filter(|&&row| row != ABSENT).map(|&row| row as usize)
    }

    #[inline]
    pub(crate) fn cell(&self, living: Entity) -> Option<(Base, usize)> {
        Some((self.base, self.row(living)?))
    }

    /// Adds a row for an entity that has none, and returns where its value goes.
    ///
    /// # Safety
    /// The caller writes the value before anything reads it.
    #[inline(always)]
    pub(crate) unsafe fn push(&mut self, living: Entity) -> NonNull<u8> {
        // SAFETY: the caller's promise; the new row is within the capacity.
        unsafe {
            let row = self.add_row(living);
            self.table.columns()[0].at(row)
        }
    }

    /// # Safety
    /// As for [`push`](Self::push).
    #[inline(always)]
    unsafe fn add_row(&mut self, living: Entity) -> usize {
        if !self.table.has_room(1) {
            self.grow();
        }
        let entry = grow_to(&mut self.rows, living.index(), || ABSENT);
        // SAFETY: there is room, and the caller writes the value.
        let row = unsafe { self.table.push(living) };
        *entry = row as u32;
        row
    }

    #[cold]
    fn grow(&mut self) {
        self.table.grow(1);
        self.base = self.table.columns()[0].base();
    }

    /// `entity` may be in any state: the table has only living ones.
    #[inline]
    pub(crate) fn has_living(&self, entity: Entity) -> bool {
        self.row_of_living(entity).is_some()
    }

    #[inline(always)]
    fn row_of_living(&self, entity: Entity) -> Option<usize> {
        let row = *self.rows.get(entity.index())? as usize;
        (self.entities().get(row) == Some(&entity)).then_some(row)
    }

    /// Returns the value that it replaces.
    ///
    /// # Safety
    /// The component is a `T`.
    #[inline(always)]
    pub(crate) unsafe fn put<T>(&mut self, living: Entity, value: T) -> Option<T> {
        // SAFETY: a row in use holds a `T`, and a new one is written at once.
        unsafe {
            match self.cell(living) {
                Some((base, row)) => Some(base.0.cast::<T>().add(row).replace(value)),
                None => {
                    let row = self.add_row(living);
                    self.base.0.cast::<T>().add(row).write(value);
                    None
                }
            }
        }
    }

    /// # Safety
    /// The component is a `T`.
    #[inline(always)]
    pub(crate) unsafe fn take<T>(&mut self, living: Entity) -> Option<T> {
        let row = self.row_of_living(living)?;
        let (values, (last, moved)) = (self.base.0.cast::<T>(), self.table.remove_entity(row));
        self.reindex(living, row, moved);
        // SAFETY: both rows were in use, and the last one's value takes the place of that taken.
        unsafe {
            let value = values.add(row).read();
            values.add(last).copy_to(values.add(row), 1);
            Some(value)
        }
    }

    /// Removes an entity's row, if any, without dropping the value.
    #[inline]
    pub(crate) fn forget(&mut self, living: Entity) {
        if let Some(row) = self.row(living) {
            let moved = self.table.forget_row(row);
            self.reindex(living, row, moved);
        }
    }

    /// Removes an entity's row, if any, and then drops the value.
    #[inline]
    pub(crate) fn discard(&mut self, entity: Entity, panic: &mut HeldPanic) {
        if let Some(row) = self.row(entity) {
            let moved = self.table.park_row(row);
            self.reindex(entity, row, moved);
            // SAFETY: the row was parked just above.
            unsafe { self.table.drop_parked(panic) };
        }
    }

    #[inline]
    fn reindex(&mut self, removed: Entity, row: usize, moved: Option<Entity>) {
        self.rows[removed.index()] = ABSENT;
        if let Some(moved) = moved {
            self.rows[moved.index()] = row as u32;
        }
    }

    #[cfg(feature = "_testing")]
    pub(crate) fn check(&self) {
        for (row, &entity) in self.entities().iter().enumerate() {
            assert_eq!(self.row(entity), Some(row), "a sparse set misplaces {entity}");
        }
        let indexed = self.rows.iter().filter(|&&row| row != ABSENT).count();
        assert_eq!(indexed, self.entities().len(), "a sparse set indexes a row that has gone");
    }
}
