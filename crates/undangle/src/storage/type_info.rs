//! What storage needs to know about a Rust type.

use std::alloc::Layout;
use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::mem::needs_drop;
use std::ptr::NonNull;

/// Any type that can be shared between threads and borrows nothing. There is nothing to derive
/// or to register.
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}

pub(crate) type BoxedValue = Box<dyn Any + Send + Sync>;

/// Displays as the type's name without module paths, which is for messages only.
pub struct TypeInfo {
    pub(crate) id: TypeId,
    pub(crate) layout: Layout,
    /// Drops the value at a pointer. `None` if there is nothing to do.
    pub(super) drop: Option<unsafe fn(NonNull<u8>)>,
    /// Moves the value at a pointer into a box.
    pub(super) move_to_box: unsafe fn(NonNull<u8>) -> BoxedValue,
    /// Moves a boxed value of this type to a pointer, where no value is yet.
    pub(super) move_from_box: unsafe fn(BoxedValue, NonNull<u8>),
    full_name: fn() -> &'static str,
}

impl TypeInfo {
    pub(crate) const fn of<T: Component>() -> &'static Self {
        &const {
            Self {
                id: TypeId::of::<T>(),
                layout: Layout::new::<T>(),
                drop: if needs_drop::<T>() { Some(drop_value::<T>) } else { None },
                move_to_box: move_to_box::<T>,
                move_from_box: move_from_box::<T>,
                full_name: type_name::<T>,
            }
        }
    }

    pub(crate) fn full_name(&self) -> &'static str {
        (self.full_name)()
    }
}

/// # Safety
/// `value` points to a `T` that is never used again.
unsafe fn drop_value<T>(value: NonNull<u8>) {
    // SAFETY: the caller's promise.
    unsafe { value.cast::<T>().drop_in_place() }
}

/// # Safety
/// `value` points to a `T` that is never used again.
unsafe fn move_to_box<T: Component>(value: NonNull<u8>) -> BoxedValue {
    // SAFETY: the caller's promise.
    Box::new(unsafe { value.cast::<T>().read() })
}

/// # Safety
/// `place` is valid for writing a `T`.
unsafe fn move_from_box<T: Component>(value: BoxedValue, place: NonNull<u8>) {
    let value = value.downcast::<T>().expect("the value was checked against its column");
    // SAFETY: the caller's promise.
    unsafe { place.cast::<T>().write(*value) }
}

impl fmt::Display for TypeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ends_a_path = |c: char| !c.is_alphanumeric() && c != '_' && c != ':';
        for path in self.full_name().split_inclusive(ends_a_path) {
            f.write_str(path.rsplit("::").next().unwrap_or(path))?;
        }
        Ok(())
    }
}
