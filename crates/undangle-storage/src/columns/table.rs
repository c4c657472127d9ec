//! Rows of entities by columns of components: an archetype, or the dense half of a sparse set.

use std::any::TypeId;
use std::sync::Arc;

use super::column::Column;
use super::roster::{Meter, Node, Tree};
use crate::descriptor::Key;
use crate::entity::Entity;
use crate::erased::array_layout;
use crate::unwind::HeldPanic;

/// Entities and their values.
///
/// Invariant: the entities and every column have room for `capacity` rows, and each column holds a
/// value in each row below `entities.len()`. Columns are sorted by component.
pub(crate) struct Table {
    entities: Vec<Entity>,
    columns: Box<[Column]>,
    capacity: usize,
    needs_drop: bool,
    pub(crate) has_keys: bool,
    /// Only once a roster has been made of it.
    tree: Option<Box<Tree>>,
}

impl Table {
    pub(crate) fn new(columns: Box<[Column]>) -> Self {
        let needs_drop = columns.iter().any(|column| column.info.drop.is_some());
        let has_keys = columns.iter().any(|column| column.info.id == TypeId::of::<Key>());
        Self { entities: Vec::new(), columns, capacity: 0, needs_drop, has_keys, tree: None }
    }

    #[inline]
    pub(crate) fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// Shares the table's entities as they are now, for a roster.
    pub(crate) fn share_entities(&mut self, meter: &Meter) -> Arc<Node> {
        self.tree.get_or_insert_default().update(&self.entities, meter)
    }

    #[inline]
    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    #[inline]
    pub(crate) fn has_room(&self, rows: usize) -> bool {
        self.capacity - self.entities.len() >= rows
    }

    /// Makes room for `rows` more. The columns may move.
    #[cold]
    pub(crate) fn grow(&mut self, rows: usize) {
        let capacity = self.entities.len().saturating_add(rows).max(self.capacity * 2).max(4);
        // Whatever can panic comes first: once one column has moved, its base must be published.
        self.columns.iter().for_each(|column| _ = array_layout(column.info, capacity));
        self.entities.reserve_exact(capacity - self.entities.len());
        for column in &mut self.columns {
            column.grow(capacity);
        }
        self.capacity = capacity;
    }

    /// Adds a row and returns its number.
    ///
    /// # Safety
    /// There is room, and the caller writes every column of the row before anything reads it.
    #[inline]
    pub(crate) unsafe fn push(&mut self, entity: Entity) -> usize {
        let row = self.entities.len();
        // SAFETY: the entities have room for `capacity` rows too.
        unsafe {
            self.entities.as_mut_ptr().add(row).write(entity);
            self.entities.set_len(row + 1);
        }
        row
    }

    /// Adds a row for each entity. It takes an iterator or a slice, which is copied faster.
    ///
    /// # Safety
    /// The caller has written every column of as many rows past the end.
    pub(crate) unsafe fn push_all<E>(&mut self, entities: impl IntoIterator<Item = E>)
    where
        Vec<Entity>: Extend<E>,
    {
        self.entities.extend(entities);
    }

    /// Asks the processor for the start of each value of a row.
    #[inline]
    pub(crate) fn prefetch_row(&self, row: usize) {
        prefetch(&self.entities[row]);
        for column in &self.columns {
            // SAFETY: the row is in use, as its entity shows.
            prefetch(unsafe { column.at(row) }.as_ptr());
        }
    }

    /// Removes a row without dropping its values, and returns the entity that moved into it.
    #[inline(always)]
    pub(crate) fn forget_row(&mut self, row: usize) -> Option<Entity> {
        let (last, moved) = self.remove_entity(row);
        if moved.is_some() {
            for column in &self.columns {
                // SAFETY: both rows were in use, and they differ since an entity moved.
                unsafe { column.copy_row(row, column, last) };
            }
        }
        moved
    }

    /// Removes a row, and returns the entity that moved into it. The row's values are parked just
    /// past the end, for [`drop_parked`](Self::drop_parked) once all else is consistent.
    #[inline]
    pub(crate) fn park_row(&mut self, row: usize) -> Option<Entity> {
        if self.needs_drop { self.swap_row_out(row) } else { self.forget_row(row) }
    }

    #[inline(never)]
    fn swap_row_out(&mut self, row: usize) -> Option<Entity> {
        let (last, moved) = self.remove_entity(row);
        if moved.is_some() {
            for column in &self.columns {
                // SAFETY: both rows were in use, and they differ since an entity moved.
                unsafe { column.swap_rows(row, last) };
            }
        }
        moved
    }

    /// # Safety
    /// The last call that changed this table was [`park_row`](Self::park_row).
    #[inline]
    pub(crate) unsafe fn drop_parked(&mut self, panic: &mut HeldPanic) {
        if self.needs_drop {
            // SAFETY: the row past the end holds the parked values, which nothing else can reach.
            unsafe { self.drop_row(self.entities.len(), panic) }
        }
    }

    /// Moves a row to the end of `target`, and returns the entity that moved into the old row.
    /// Values for which `target` has no column are forgotten.
    ///
    /// # Safety
    /// As for [`push`](Self::push) on `target`, for the columns that this table lacks.
    #[inline]
    pub(crate) unsafe fn move_row(&mut self, row: usize, target: &mut Self) -> Option<Entity> {
        // SAFETY: shared columns are written below, and the others by the caller.
        let new_row = unsafe { target.push(self.entities[row]) };
        let (last, moved) = self.remove_entity(row);
        let mut targets = target.columns.iter().peekable();
        for column in &self.columns {
            while targets.next_if(|next| next.component < column.component).is_some() {}
            if let Some(twin) = targets.next_if(|next| next.component == column.component) {
                // SAFETY: one component has one type, and the two tables share no memory.
                unsafe { twin.copy_row(new_row, column, row) };
            }
            if moved.is_some() {
                // SAFETY: both rows were in use, and they differ since an entity moved.
                unsafe { column.copy_row(row, column, last) };
            }
        }
        moved
    }

    /// Returns the number that the last row had, and its entity if that took the place of `row`.
    /// The caller moves the values.
    #[inline(always)]
    pub(crate) fn remove_entity(&mut self, row: usize) -> (usize, Option<Entity>) {
        let last = self.entities.len().wrapping_sub(1);
        let moved = self.entities[last];
        self.entities[row] = moved;
        self.entities.truncate(last);
        if let Some(tree) = &mut self.tree {
            tree.note_removal(row, last);
        }
        (last, (row != last).then_some(moved))
    }

    /// # Safety
    /// The row holds values that are never used again.
    unsafe fn drop_row(&self, row: usize, panic: &mut HeldPanic) {
        for column in &self.columns {
            if let Some(drop) = column.info.drop {
                // SAFETY: the caller's promise; `drop` belongs to this column's type.
                panic.catch(|| unsafe { drop(column.at(row).as_ptr()) });
            }
        }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        if !self.needs_drop {
            return;
        }
        let mut panic = HeldPanic::default();
        for row in 0..self.entities.len() {
            // SAFETY: the row is in use, and this is the table's end.
            unsafe { self.drop_row(row, &mut panic) };
        }
        // A second panic during unwinding would abort the process.
        if !std::thread::panicking() {
            panic.resume();
        }
    }
}

/// Asks the processor for memory, without waiting for it. Only x86 has a stable way to.
#[inline(always)]
fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch reads nothing, and never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
    _ = address;
}
