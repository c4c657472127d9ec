//! Memory for the values of one component.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};

use crate::descriptor::{ComponentId, Descriptor};
use crate::erased::{array_layout, copy_value, dangling, free};

/// The address of a column's first row.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Base(pub(crate) NonNull<u8>);

// SAFETY: columns hold only `Component`s, which are `Send`.
unsafe impl Send for Base {}
// SAFETY: components are `Sync`, and are written only while their storage is borrowed exclusively.
unsafe impl Sync for Base {}

/// An untyped array. It owns the memory; its table knows which rows hold values, and drops them.
pub(crate) struct Column {
    pub(crate) component: ComponentId,
    pub(crate) info: &'static Descriptor,
    base: Base,
    /// The size of one value, copied from `info` to save a load on every move.
    size: usize,
    allocated: Layout,
}

impl Column {
    pub(crate) fn new(component: ComponentId, info: &'static Descriptor) -> Self {
        Self {
            component,
            info,
            base: Base(dangling(info.layout)),
            size: info.layout.size(),
            allocated: array_layout(info, 0),
        }
    }

    #[inline]
    pub(crate) fn base(&self) -> Base {
        self.base
    }

    /// Makes room for `capacity` rows, keeping those there are. The base may move.
    pub(crate) fn grow(&mut self, capacity: usize) {
        let wanted = array_layout(self.info, capacity);
        if wanted.size() <= self.allocated.size() {
            return;
        }
        // SAFETY: `wanted` is a valid layout above zero size, with the alignment of `allocated`,
        // and `base` was allocated with `allocated` unless that is empty.
        let memory = unsafe {
            match self.allocated.size() {
                0 => alloc::alloc(wanted),
                _ => alloc::realloc(self.base.0.as_ptr(), self.allocated, wanted.size()),
            }
        };
        self.base = Base(NonNull::new(memory).unwrap_or_else(|| alloc::handle_alloc_error(wanted)));
        self.allocated = wanted;
    }

    /// # Safety
    /// `row` is within the capacity.
    #[inline]
    pub(crate) unsafe fn at(&self, row: usize) -> NonNull<u8> {
        // SAFETY: the offset stays inside the allocation, by the caller's promise.
        unsafe { self.base.0.add(row * self.size) }
    }

    /// Copies the bytes of `source`'s row `from` over this column's row `to`.
    ///
    /// # Safety
    /// Both columns hold one type, both rows are within capacity, and they are not the same place.
    #[inline]
    pub(crate) unsafe fn copy_row(&self, to: usize, source: &Self, from: usize) {
        // SAFETY: this copies exactly one value between the places that the caller vouches for.
        unsafe { copy_value(source.at(from), self.at(to), self.size) }
    }

    /// # Safety
    /// The rows differ, and both are within the capacity.
    pub(crate) unsafe fn swap_rows(&self, a: usize, b: usize) {
        // SAFETY: different rows do not overlap.
        unsafe { ptr::swap_nonoverlapping(self.at(a).as_ptr(), self.at(b).as_ptr(), self.size) }
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        // SAFETY: `grow` allocated `base` with this layout, unless that is empty.
        unsafe { free(self.base.0, self.allocated) }
    }
}
