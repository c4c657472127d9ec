//! Owning, borrowing and cloning values whose type is known only at run time.

mod cloner;
mod memory;
mod values;

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::{fmt, slice};

pub(crate) use self::cloner::Written;
pub use self::cloner::{CloneForeign, Cloner};
use self::memory::{Block, allocate};
pub(crate) use self::memory::{array_layout, copy_value, dangling, free};
pub use self::values::Values;
use crate::descriptor::{Component, Descriptor};
use crate::error::{Error, Result};

/// A value on the heap, of any Rust type or foreign layout.
// Invariant: `data` holds a value of the descriptor's, and is allocated as a `Box` of it would be.
pub struct Owned {
    descriptor: &'static Descriptor,
    data: NonNull<u8>,
}

// SAFETY: Rust components are `Send + Sync`, and `from_raw` asks the same of foreign ones.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Owned {
    /// Takes over a Rust value.
    #[inline]
    pub fn new<T: Component>(value: Box<T>) -> Self {
        Self { descriptor: Descriptor::of::<T>(), data: NonNull::from(Box::leak(value)).cast() }
    }

    /// Copies plain bytes. It fails unless the descriptor is a foreign one of that size, without a
    /// destructor.
    pub fn from_bytes(descriptor: &'static Descriptor, bytes: &[u8]) -> Result<Self> {
        if !descriptor.is_plain() || bytes.len() != descriptor.layout.size() {
            return Err(Error::invalid(format_args!(
                "{} bytes are not a {descriptor}",
                bytes.len()
            )));
        }
        // SAFETY: any bytes of that length are such a value.
        Ok(unsafe { Self::from_raw(descriptor, NonNull::from(bytes).cast()) })
    }

    /// Moves a value here from `source`.
    ///
    /// # Safety
    /// `source` holds a value of the descriptor's, which is never used again from there. A foreign one
    /// may be moved by copying its bytes and used on any thread, and if it has no destructor all its
    /// bytes are initialised.
    #[inline]
    pub unsafe fn from_raw(descriptor: &'static Descriptor, source: NonNull<u8>) -> Self {
        let data = allocate(descriptor.layout);
        // SAFETY: the new block has room for one value, and is apart from `source`.
        unsafe { source.copy_to_nonoverlapping(data, descriptor.layout.size()) };
        Self { descriptor, data }
    }

    /// Has `make` build a value in zeroed memory. If that fails, no destructor runs.
    ///
    /// # Safety
    /// If `make` succeeds, it has left a value there that [`from_raw`](Self::from_raw) could take.
    pub unsafe fn make(
        descriptor: &'static Descriptor,
        make: impl FnOnce(NonNull<u8>) -> Result<()>,
    ) -> Result<Self> {
        let block = Block(allocate(descriptor.layout), descriptor.layout);
        // SAFETY: the block has that many bytes.
        unsafe { block.0.write_bytes(0, descriptor.layout.size()) };
        make(block.0).map(|()| Self { descriptor, data: ManuallyDrop::new(block).0 })
    }

    /// Moves the value to `place`.
    ///
    /// # Safety
    /// `place` has room for a value of this descriptor's.
    #[inline]
    pub(crate) unsafe fn move_to(self, place: NonNull<u8>) {
        let this = ManuallyDrop::new(self);
        // SAFETY: the caller's promise. The block is freed without dropping what has left it.
        unsafe {
            this.data.copy_to_nonoverlapping(place, this.descriptor.layout.size());
            free(this.data, this.descriptor.layout);
        }
    }

    /// The value, if it is a `T`.
    pub fn downcast<T: Component>(self) -> Option<T> {
        (self.descriptor.id == TypeId::of::<T>()).then(|| {
            // SAFETY: the block is that of a `Box<T>`, and is not freed again.
            *unsafe { Box::from_raw(ManuallyDrop::new(self).data.cast::<T>().as_ptr()) }
        })
    }

    /// Borrows the value.
    #[inline]
    pub fn get(&self) -> ValueRef<'_> {
        // SAFETY: this owns the value, and is borrowed for as long.
        unsafe { ValueRef::new(self.descriptor, self.data) }
    }

    /// Borrows the value mutably.
    #[inline]
    pub fn get_mut(&mut self) -> ValueMut<'_> {
        // SAFETY: this owns the value, and is borrowed exclusively for as long.
        unsafe { ValueMut::new(self.descriptor, self.data) }
    }
}

impl<T: Component> From<Box<T>> for Owned {
    fn from(value: Box<T>) -> Self {
        Self::new(value)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let _block = Block(self.data, self.descriptor.layout);
        if let Some(drop) = self.descriptor.drop {
            // SAFETY: the destructor is that of the value, which is never used again.
            unsafe { drop(self.data.as_ptr()) }
        }
    }
}

impl fmt::Debug for Owned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Owned({})", self.descriptor)
    }
}

/// A shared borrow of a value of any type.
#[derive(Clone, Copy, Debug)]
pub struct ValueRef<'a> {
    descriptor: &'static Descriptor,
    data: NonNull<u8>,
    borrow: PhantomData<&'a ()>,
}

impl<'a> ValueRef<'a> {
    /// # Safety
    /// `data` holds a value of the descriptor's, which nothing writes for `'a`.
    #[inline]
    pub(crate) unsafe fn new(descriptor: &'static Descriptor, data: NonNull<u8>) -> Self {
        Self { descriptor, data, borrow: PhantomData }
    }

    /// Borrows a Rust value.
    pub(crate) fn of<T: Component>(value: &'a T) -> Self {
        // SAFETY: it is a `T`, and is borrowed for as long.
        unsafe { Self::new(Descriptor::of::<T>(), NonNull::from(value).cast()) }
    }

    /// What kind of value it is.
    #[inline]
    pub fn descriptor(self) -> &'static Descriptor {
        self.descriptor
    }

    /// The value, if it is a `T`.
    #[inline]
    pub fn downcast<T: Component>(self) -> Option<&'a T> {
        // SAFETY: the type has been checked.
        (self.descriptor.id == TypeId::of::<T>()).then(|| unsafe { self.data.cast().as_ref() })
    }

    /// The bytes of a foreign value that has no destructor.
    pub fn bytes(self) -> Option<&'a [u8]> {
        let size = self.descriptor.layout.size();
        // SAFETY: all the bytes of a plain value are initialised.
        self.descriptor
            .is_plain()
            .then(|| unsafe { slice::from_raw_parts(self.data.as_ptr(), size) })
    }

    /// The value's address, which may be read through while the borrow lasts.
    #[inline]
    pub fn as_ptr(self) -> *const u8 {
        self.data.as_ptr()
    }
}

/// An exclusive borrow of a value of any type.
#[derive(Debug)]
pub struct ValueMut<'a>(ValueRef<'a>);

impl<'a> ValueMut<'a> {
    /// # Safety
    /// `data` holds a value of the descriptor's, which nothing else uses for `'a`.
    #[inline]
    pub(crate) unsafe fn new(descriptor: &'static Descriptor, data: NonNull<u8>) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { ValueRef::new(descriptor, data) })
    }

    /// What kind of value it is.
    #[inline]
    pub fn descriptor(&self) -> &'static Descriptor {
        self.0.descriptor
    }

    /// The value, if it is a `T`.
    #[inline]
    pub fn downcast<T: Component>(self) -> Option<&'a mut T> {
        // SAFETY: the type has been checked, and the borrow is exclusive.
        (self.0.descriptor.id == TypeId::of::<T>()).then(|| unsafe { self.0.data.cast().as_mut() })
    }

    /// The bytes of a foreign value that has no destructor.
    pub fn bytes(self) -> Option<&'a mut [u8]> {
        let len = self.0.bytes()?.len();
        // SAFETY: any bytes are a plain value, and the borrow is exclusive.
        Some(unsafe { slice::from_raw_parts_mut(self.0.data.as_ptr(), len) })
    }

    /// The value's address, which may be written through while the borrow lasts.
    #[inline]
    pub fn as_ptr(&mut self) -> *mut u8 {
        self.0.data.as_ptr()
    }
}
