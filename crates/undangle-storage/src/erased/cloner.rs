//! Cloning values whose type is known only at run time.

use std::any::TypeId;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;
use std::{fmt, slice};

use super::memory::{Block, allocate};
use super::{Owned, ValueRef};
use crate::descriptor::{Component, Descriptor, Key};

/// `Clone`'s work on one type. A column is done in one call, so that plain data is just copied.
#[derive(Clone, Copy)]
pub struct Cloner {
    pub(crate) descriptor: &'static Descriptor,
    method: Method,
}

#[derive(Clone, Copy)]
enum Method {
    Bytes,
    Rust(unsafe fn(NonNull<u8>, NonNull<u8>, usize)),
    Foreign(&'static dyn CloneForeign),
}

/// What clones the values of a foreign type.
pub trait CloneForeign: Sync {
    /// Clones a value of that type. It panics if it cannot.
    fn clone_value(&self, value: ValueRef<'_>) -> Owned;
}

impl Cloner {
    /// The cloner of a Rust type.
    pub const fn of<T: Component + Clone>() -> Self {
        Self { descriptor: Descriptor::of::<T>(), method: Method::Rust(clone_rows::<T>) }
    }

    /// The cloner of a foreign type.
    pub const fn foreign(
        descriptor: &'static Descriptor,
        clone: &'static dyn CloneForeign,
    ) -> Self {
        Self { descriptor, method: Method::Foreign(clone) }
    }

    /// The cloner of keys or of plain bytes, which need none to be given.
    pub(crate) fn by_copying(descriptor: &'static Descriptor) -> Option<Self> {
        let is_key = descriptor.id == TypeId::of::<Key>();
        (is_key || descriptor.is_plain()).then_some(Self { descriptor, method: Method::Bytes })
    }

    /// Clones one value.
    ///
    /// # Panics
    /// If it is of another type.
    pub fn clone_value(self, value: ValueRef<'_>) -> Owned {
        assert!(value.descriptor.is(self.descriptor), "a cloner is given another type");
        let block = Block(allocate(self.descriptor.layout), self.descriptor.layout);
        // SAFETY: the value is of this type, and the new block has room for one.
        unsafe { self.clone_rows(value.data, block.0, 1) };
        Owned { descriptor: self.descriptor, data: ManuallyDrop::new(block).0 }
    }

    /// Clones `count` values. If a `clone` panics, the clones so far are dropped.
    ///
    /// # Safety
    /// `from` points to `count` values of this type, and `to` to room for as many, elsewhere.
    pub(crate) unsafe fn clone_rows(self, from: NonNull<u8>, to: NonNull<u8>, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.method {
                Method::Rust(clone) => clone(from, to, count),
                Method::Foreign(clone) => self.clone_each(clone, from, to, count),
                Method::Bytes => {
                    from.copy_to_nonoverlapping(to, count * self.descriptor.layout.size())
                }
            }
        }
    }

    /// # Safety
    /// As for [`clone_rows`](Self::clone_rows).
    unsafe fn clone_each(
        self,
        clone: &dyn CloneForeign,
        from: NonNull<u8>,
        to: NonNull<u8>,
        count: usize,
    ) {
        let Self { descriptor, .. } = self;
        // SAFETY: the caller's promise. Each clone is checked to have this type, and is counted only
        // once it has been written.
        unsafe {
            let mut written = Written::new(to, 0, descriptor);
            for offset in (0..count).map(|row| row * descriptor.layout.size()) {
                let value = clone.clone_value(ValueRef::new(descriptor, from.add(offset)));
                assert!(value.descriptor.is(descriptor), "a clone has another type");
                value.move_to(to.add(offset));
                written.count += 1;
            }
            std::mem::forget(written);
        }
    }
}

impl fmt::Debug for Cloner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cloner({})", self.descriptor)
    }
}

/// # Safety
/// `from` points to `count` values of `T`, and `to` to room for as many, elsewhere.
unsafe fn clone_rows<T: Component + Clone>(from: NonNull<u8>, to: NonNull<u8>, count: usize) {
    /// Apart, so that the compiler knows that the slices do not overlap.
    #[inline(never)]
    fn write<T: Component + Clone>(values: &[T], cells: &mut [MaybeUninit<T>]) {
        assert_eq!(values.len(), cells.len());
        // SAFETY: it counts a cell only once that has been written.
        let mut written =
            unsafe { Written::new(NonNull::from(cells).cast(), 0, Descriptor::of::<T>()) };
        for value in values {
            // SAFETY: there are as many cells as values.
            unsafe { written.start.cast::<T>().add(written.count).write(value.clone()) };
            written.count += 1;
        }
        std::mem::forget(written);
    }
    // SAFETY: the caller's promise.
    unsafe {
        let values = slice::from_raw_parts(from.cast::<T>().as_ptr(), count);
        write(values, slice::from_raw_parts_mut(to.cast().as_ptr(), count));
    }
}

/// Values that no table counts. They are dropped with this, which is forgotten once a table does.
pub(crate) struct Written {
    start: NonNull<u8>,
    count: usize,
    descriptor: &'static Descriptor,
}

impl Written {
    /// # Safety
    /// If this is dropped, `start` points to `count` values of this type that nothing else owns.
    #[inline]
    pub(crate) unsafe fn new(
        start: NonNull<u8>,
        count: usize,
        descriptor: &'static Descriptor,
    ) -> Self {
        Self { start, count, descriptor }
    }
}

impl Drop for Written {
    #[inline]
    fn drop(&mut self) {
        let Some(drop) = self.descriptor.drop else { return };
        for position in 0..self.count {
            // SAFETY: the promise that `new` was given.
            unsafe { drop(self.start.add(position * self.descriptor.layout.size()).as_ptr()) };
        }
    }
}
