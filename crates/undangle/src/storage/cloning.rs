//! Cloning components whose type is known only at run time.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::slice;

use super::table::Table;
use super::{BoxedValue, Component, ComponentId, Storage, TypeInfo};

/// `Clone`'s work on one type. A column is done in one call, so that plain data is just copied.
#[derive(Clone, Copy)]
pub struct Cloner {
    pub(super) info: &'static TypeInfo,
    rows: unsafe fn(NonNull<u8>, NonNull<u8>, usize),
    one: fn(&dyn Any) -> BoxedValue,
}

impl Cloner {
    pub(crate) const fn of<T: Component + Clone>() -> Self {
        Self {
            info: TypeInfo::of::<T>(),
            rows: clone_rows::<T>,
            one: |value| Box::new(value.downcast_ref::<T>().expect("it is of this type").clone()),
        }
    }

    pub(crate) fn clone_one(&self, value: &dyn Any) -> BoxedValue {
        (self.one)(value)
    }
}

/// If a `clone` panics, the clones so far are leaked.
///
/// # Safety
/// `from` points to `count` values of `T`, and `to` to room for as many, elsewhere.
unsafe fn clone_rows<T: Clone>(from: NonNull<u8>, to: NonNull<u8>, count: usize) {
    /// Apart, so that the compiler knows that the slices do not overlap.
    #[inline(never)]
    fn write<T: Clone>(values: &[T], cells: &mut [MaybeUninit<T>]) {
        for (cell, value) in cells.iter_mut().zip(values) {
            cell.write(value.clone());
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let values = slice::from_raw_parts(from.cast::<T>().as_ptr(), count);
        write(values, slice::from_raw_parts_mut(to.cast().as_ptr(), count));
    }
}

impl Storage {
    pub(crate) fn add_cloner(&mut self, cloner: Cloner) {
        let id = self.register(cloner.info);
        self.stores[id.index()].cloner = Some(cloner);
    }

    /// A table of the given components, with a clone of each row of `sources`, and room for as many
    /// rows as they have.
    ///
    /// # Panics
    /// Unless the components are sorted, can be cloned, and are in each of the sources.
    pub(super) fn clone_table(&self, components: &[ComponentId], sources: &[&Table]) -> Table {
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
            for (store, column) in stores().zip(table.columns()) {
                let cloner = store.cloner.expect("it can be cloned");
                let from = source.columns().iter().find(|it| it.component == store.id);
                let from =
                    from.filter(|it| it.info.id == cloner.info.id).expect("the source has it");
                // SAFETY: both columns hold the cloner's type. The source has `count` values, and
                // the new table has room for them.
                unsafe { (cloner.rows)(from.at(0), column.at(start), count) };
            }
            // SAFETY: every column of those rows has just been written.
            unsafe { table.push_all(source.entities()) };
        }
        table
    }
}
