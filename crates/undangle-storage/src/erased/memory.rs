//! Memory for values whose layout is known only at run time.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};

use crate::descriptor::Descriptor;

/// Memory from [`allocate`], which is freed even if a destructor or a `clone` panics.
pub(super) struct Block(pub(super) NonNull<u8>, pub(super) Layout);

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { free(self.0, self.1) }
    }
}

/// An aligned address with no memory behind it, which serves for anything of size zero.
pub(crate) fn dangling(layout: Layout) -> NonNull<u8> {
    NonNull::new(ptr::without_provenance_mut(layout.align())).expect("an alignment is never zero")
}

pub(super) fn allocate(layout: Layout) -> NonNull<u8> {
    if layout.size() == 0 {
        return dangling(layout);
    }
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { alloc::alloc(layout) })
        .unwrap_or_else(|| alloc::handle_alloc_error(layout))
}

/// # Safety
/// `block` has been allocated with `layout`, unless that is empty, and is never used again.
pub(crate) unsafe fn free(block: NonNull<u8>, layout: Layout) {
    if layout.size() > 0 {
        // SAFETY: the caller's promise.
        unsafe { alloc::dealloc(block.as_ptr(), layout) }
    }
}

pub(crate) fn array_layout(info: &Descriptor, rows: usize) -> Layout {
    let size = info.layout.size().checked_mul(rows);
    size.and_then(|size| Layout::from_size_align(size, info.layout.align()).ok())
        .unwrap_or_else(|| panic!("{rows} values of {info} do not fit in memory"))
}

/// Copies the bytes of one value. A call to `memcpy` would cost more than the copy, for the sizes that
/// games use most.
///
/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
pub(crate) unsafe fn copy_value(from: NonNull<u8>, to: NonNull<u8>, size: usize) {
    // SAFETY: each arm copies exactly `size` bytes.
    unsafe {
        match size {
            0 => {}
            4..=8 => copy_ends::<4>(from, to, size),
            9..=16 => copy_ends::<8>(from, to, size),
            17..=32 => copy_ends::<16>(from, to, size),
            _ => from.copy_to_nonoverlapping(to, size),
        }
    }
}

/// Copies `size` bytes as their first `N` and their last `N`.
///
/// # Safety
/// As for `copy_nonoverlapping`, and `size` is from `N` to `2 * N`.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(from: NonNull<u8>, to: NonNull<u8>, size: usize) {
    // SAFETY: both pieces lie within the `size` bytes.
    unsafe {
        from.copy_to_nonoverlapping(to, N);
        from.add(size - N).copy_to_nonoverlapping(to.add(size - N), N);
    }
}
