//! A list of values whose type is known only at run time.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::memory::{Block, allocate, array_layout};
use super::{Owned, Written};
use crate::descriptor::{Component, Descriptor};

/// A `Vec` of components whose type is known only at run time.
pub struct Values {
    pub(crate) info: &'static Descriptor,
    pub(crate) start: NonNull<u8>,
    /// Whoever moves the values out sets it to 0.
    pub(crate) len: usize,
    capacity: usize,
    /// Drops the values and frees their memory.
    free: unsafe fn(&Self),
}

impl Values {
    /// Takes over the values.
    pub fn new<T: Component>(values: Vec<T>) -> Self {
        /// # Safety
        /// It has the parts of a `Vec<T>`, and is never used again.
        unsafe fn free<T>(&Values { start, len, capacity, .. }: &Values) {
            // SAFETY: the caller's promise.
            drop(unsafe { Vec::from_raw_parts(start.cast::<T>().as_ptr(), len, capacity) });
        }

        let mut values = ManuallyDrop::new(values);
        Self {
            info: Descriptor::of::<T>(),
            start: NonNull::new(values.as_mut_ptr()).expect("a `Vec` is never null").cast(),
            len: values.len(),
            capacity: values.capacity(),
            free: free::<T>,
        }
    }

    /// Gathers values of one type.
    ///
    /// # Panics
    /// If one is of another.
    pub fn gather(info: &'static Descriptor, values: Vec<Owned>) -> Self {
        /// # Safety
        /// It has been made by `gather`, and is never used again.
        unsafe fn free(&Values { info, start, len, capacity, .. }: &Values) {
            let _block = Block(start, array_layout(info, capacity));
            // SAFETY: the caller's promise.
            drop(unsafe { Written::new(start, len, info) });
        }

        assert!(values.iter().all(|it| it.descriptor.is(info)), "a value has another type");
        let (start, len) = (allocate(array_layout(info, values.len())), values.len());
        for (position, value) in values.into_iter().enumerate() {
            // SAFETY: the block has room for them all.
            unsafe { value.move_to(start.add(position * info.layout.size())) };
        }
        Self { info, start, len, capacity: len, free }
    }

    /// Takes the last value.
    pub fn pop(&mut self) -> Option<Owned> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: the value lies within the list, which no longer counts it.
        Some(unsafe {
            Owned::from_raw(self.info, self.start.add(self.len * self.info.layout.size()))
        })
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        // SAFETY: `free` came with the memory, and `len` is 0 once the values have moved out.
        unsafe { (self.free)(self) }
    }
}
