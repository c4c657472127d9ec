//! Owning, borrowing and cloning values whose type is known only at run time.

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};
use std::{fmt, slice};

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

/// Memory from [`allocate`], which is freed even if a destructor or a `clone` panics.
struct Block(NonNull<u8>, Layout);

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { free(self.0, self.1) }
    }
}

/// Clones that no table counts yet. They are dropped if a later `clone` panics, and otherwise this
/// is forgotten.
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

impl fmt::Debug for Owned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Owned({})", self.descriptor)
    }
}

/// An aligned address with no memory behind it, which serves for anything of size zero.
pub(crate) fn dangling(layout: Layout) -> NonNull<u8> {
    NonNull::new(ptr::without_provenance_mut(layout.align())).expect("an alignment is never zero")
}

fn allocate(layout: Layout) -> NonNull<u8> {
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
    pub fn as_ptr(&mut self) -> *mut u8 {
        self.0.data.as_ptr()
    }
}

/// `Clone`'s work on one type. A column is done in one call, so that plain data is just copied.
#[derive(Clone, Copy, Debug)]
pub struct Cloner {
    pub(crate) descriptor: &'static Descriptor,
    /// `None` copies the bytes.
    rows: Option<CloneRows>,
}

type CloneRows = unsafe fn(NonNull<u8>, NonNull<u8>, usize);

impl Cloner {
    /// The cloner of a Rust type.
    pub const fn of<T: Component + Clone>() -> Self {
        Self { descriptor: Descriptor::of::<T>(), rows: Some(clone_rows::<T>) }
    }

    /// The cloner of keys or of plain bytes, which need none to be given.
    pub(crate) fn by_copying(descriptor: &'static Descriptor) -> Option<Self> {
        let is_key = descriptor.id == TypeId::of::<crate::descriptor::Key>();
        (is_key || descriptor.is_plain()).then_some(Self { descriptor, rows: None })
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
            match self.rows {
                Some(clone) => clone(from, to, count),
                None => from.copy_to_nonoverlapping(to, count * self.descriptor.layout.size()),
            }
        }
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

/// A `Vec` of components whose type is known only at run time.
pub struct Values {
    pub(crate) info: &'static Descriptor,
    pub(crate) start: NonNull<u8>,
    /// Whoever moves the values out sets it to 0.
    pub(crate) len: usize,
    capacity: usize,
    free: unsafe fn(NonNull<u8>, usize, usize),
}

impl Values {
    /// Takes over the values.
    pub fn new<T: Component>(values: Vec<T>) -> Self {
        /// # Safety
        /// These are the parts of a `Vec<T>` that is never used again.
        unsafe fn free<T>(start: NonNull<u8>, len: usize, capacity: usize) {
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

    /// Takes the last value.
    pub fn pop(&mut self) -> Option<Owned> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: the value lies within the `Vec`, which no longer counts it.
        Some(unsafe {
            Owned::from_raw(self.info, self.start.add(self.len * self.info.layout.size()))
        })
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        // SAFETY: `new` took these from a `Vec`, and `len` is 0 once the values have moved out.
        unsafe { (self.free)(self.start, self.len, self.capacity) }
    }
}
