//! A value that the host passes to a call, with its type.

use std::ffi::c_void;
use std::ptr::NonNull;

use undangle::dynamic::Owned;
use undangle::reflect::Value;
use undangle::{Result, World};

use super::place::{Place, Reader};
use super::{Shape, Type};
use crate::handles::UndangleType;

/// A value of the caller's, with its type and its size. `UNDANGLE_DATA` makes one. Where data is
/// optional, all zeros is none.
#[repr(C)]
pub struct UndangleData {
    pub(crate) r#type: UndangleType,
    value: *mut c_void,
    pub(crate) size: usize,
}

impl UndangleData {
    fn is_none(&self) -> bool {
        self.r#type == 0 && self.value.is_null()
    }

    /// The address of its value, unless that is null.
    #[inline]
    pub(crate) fn address(&self) -> Option<NonNull<u8>> {
        NonNull::new(self.value.cast())
    }

    /// Its type and its value, unless one of them or its size is wrong.
    pub(crate) fn check(&self) -> Result<(&'static Type, NonNull<u8>)> {
        let ty = Type::find(self.r#type)?;
        Ok((ty, ty.check_value(self.value, self.size)?))
    }

    fn place(&self) -> Result<Place> {
        // SAFETY: the header asks for a value of that type, which lasts for the call.
        self.check().map(|(ty, value)| unsafe { Place::new(ty, value) })
    }

    /// Copies what is described of it.
    pub(crate) fn read(&self) -> Result<Value> {
        if self.is_none() { Ok(Value::Nil) } else { self.place()?.read(Reader::Script) }
    }

    /// Writes a value over it, or fails and changes nothing. A struct takes a copy of a component in
    /// place of a reference to one, and stays as it is for nil.
    pub(crate) fn write(&self, world: &World, value: Value) -> Result<()> {
        if self.is_none() {
            return Ok(());
        }
        let place = self.place()?;
        let value = match (place.shape()?, value) {
            (Shape::Struct(..), Value::Ref(component)) => {
                Value::copy_of(world.reflect(component)?)?
            }
            (Shape::Struct(..), Value::Nil) => return Ok(()),
            (_, value) => value,
        };
        place.ensure_takes(&value).and_then(|()| place.write(value))
    }

    /// Moves the value to the heap.
    ///
    /// # Safety
    /// The host has handed it over, and it has not been moved yet.
    pub(crate) unsafe fn take(&self) -> Result<Owned> {
        // SAFETY: the caller's promise, and the header's rules for components.
        self.check().map(|(ty, value)| unsafe { Owned::from_raw(&ty.descriptor, value) })
    }
}
