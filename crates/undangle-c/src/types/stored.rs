//! A type of the host's as a world's component: what the core reflects, saves and clones it by.

use std::ffi::c_void;
use std::panic::resume_unwind;
use std::ptr::{self, NonNull};
use std::sync::PoisonError;

use undangle::dynamic::{CloneForeign, Cloner, ComponentId, Descriptor, Owned, ValueMut, ValueRef};
use undangle::reflect::{Access, ForeignType, Number, Schema, Value};
use undangle::{Reflect, Result, World};

use super::lens::Lens;
use super::place::{Place, Reader};
use super::{Shape, Type, UndangleCopy};
use crate::arguments::null;
use crate::status::{UndangleStatus, call_host};

/// A type that a world has been told of.
pub(super) struct Stored(&'static Type);

/// A function of the host's that copies a type's values. It lasts as long as that type, which is for ever.
pub(super) struct Copier {
    ty: &'static Type,
    copy: unsafe extern "C" fn(*mut c_void, *mut c_void, *const c_void) -> UndangleStatus,
}

impl Type {
    /// Makes it a component of a world. If it is a described struct, scripts and saves then know it.
    pub(crate) fn register(&'static self, world: &mut World) -> Result<ComponentId> {
        self.ensure_size(self.size())?;
        let Some(Shape::Struct(fields, _)) = self.shape.get_or_init(|| None) else {
            return world.foreign_component_id(&self.descriptor);
        };
        let component = world.register_foreign(fields.owner(), self.stored())?;
        if self.has_destructor {
            world.register_cloner(Cloner::foreign(&self.descriptor, self.stored()));
        }
        Ok(component)
    }

    /// Has the snapshots of one world copy its values with a function.
    pub(crate) fn register_cloned(
        &'static self,
        world: &mut World,
        copy: UndangleCopy,
    ) -> Result<()> {
        let copy = copy.ok_or_else(|| null("the function"))?;
        let mut copiers = self.copiers.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |it: &&Copier| ptr::fn_addr_eq(it.copy, copy);
        let copier = copiers.iter().copied().find(is_same).unwrap_or_else(|| {
            let copier = &*Box::leak(Box::new(Copier { ty: self, copy }));
            copiers.push(copier);
            copier
        });
        world.register_cloner(Cloner::foreign(&self.descriptor, copier));
        Ok(())
    }

    fn stored(&'static self) -> &'static Stored {
        self.stored.get_or_init(|| Stored(self))
    }
}

impl Stored {
    /// The place of a value, unless that has another type.
    ///
    /// # Safety
    /// It is used only while the value is borrowed, and written only if that borrow is exclusive.
    unsafe fn place(&self, descriptor: &Descriptor, value: *const u8) -> Option<Place> {
        let value =
            NonNull::new(value.cast_mut()).filter(|_| ptr::eq(descriptor, self.descriptor()))?;
        // SAFETY: the value has this type, and the caller promises the rest.
        Some(unsafe { Place::new(self.0, value) })
    }
}

impl Access for Stored {
    fn descriptor(&self) -> &'static Descriptor {
        &self.0.descriptor
    }

    fn schema(&self) -> Schema {
        Schema::foreign(self.0)
    }

    fn is_struct(&self) -> bool {
        true
    }

    fn reflect<'a>(&self, value: ValueRef<'a>) -> Option<&'a dyn Reflect> {
        // SAFETY: the value is borrowed for `'a`, from a world that is being visited.
        Some(unsafe { Lens::of(self.place(value.descriptor(), value.as_ptr())?) })
    }

    fn reflect_mut<'a>(&self, mut value: ValueMut<'a>) -> Option<&'a mut dyn Reflect> {
        // SAFETY: as above, exclusively.
        Some(unsafe { Lens::of_mut(self.place(value.descriptor(), value.as_ptr())?) })
    }

    fn read_number(&self, value: ValueRef<'_>, field: &[u8]) -> Option<Number> {
        // SAFETY: the place is only read, and ends with this call.
        let field = unsafe { self.place(value.descriptor(), value.as_ptr()) }?.field(field)?;
        matches!(field.shape(), Ok(Shape::Leaf(_)))
            .then(|| field.read(Reader::Script))?
            .ok()?
            .view()
            .as_number()
    }

    fn write_number(&self, mut value: ValueMut<'_>, field: &[u8], number: Number) -> bool {
        // SAFETY: the borrow is exclusive, and the place ends with this call.
        let place = unsafe { self.place(value.descriptor(), value.as_ptr()) };
        let field = place.and_then(|it| it.field(field));
        field.is_some_and(|it| {
            matches!(it.shape(), Ok(Shape::Leaf(_))) && it.write(number.into()).is_ok()
        })
    }

    fn build(&self, fields: Value) -> Result<Owned> {
        let mut value = self.0.blank()?;
        // SAFETY: the value is this function's own, and the place ends first.
        let place = unsafe { self.place(self.descriptor(), value.get_mut().as_ptr()) };
        place.expect("it has this type").write(fields).map(|()| value)
    }
}

impl ForeignType for Stored {
    fn to_value(&self, value: ValueRef<'_>) -> Result<Value> {
        // SAFETY: the place is only read, and ends with this call.
        let place = unsafe { self.place(value.descriptor(), value.as_ptr()) };
        place.expect("called only for values of this type").read(Reader::Save)
    }
}

impl CloneForeign for Stored {
    /// With no function of the host's, a copy has what a save would have.
    fn clone_value(&self, value: ValueRef<'_>) -> Owned {
        or_unwind(self.0, self.to_value(value).and_then(|fields| self.build(fields)))
    }
}

impl CloneForeign for Copier {
    fn clone_value(&self, value: ValueRef<'_>) -> Owned {
        let (context, from) = (self.ty.context.0, value.as_ptr().cast());
        // SAFETY: a cloner is given only values of its own type, and the header asks that the
        // function builds one.
        let made = unsafe {
            Owned::make(&self.ty.descriptor, |to| {
                call_host(|| (self.copy)(context, to.as_ptr().cast(), from))
            })
        };
        or_unwind(self.ty, made)
    }
}

/// A clone cannot fail, so its error travels as a panic to the call that has asked for the snapshot.
fn or_unwind(ty: &Type, copy: Result<Owned>) -> Owned {
    copy.unwrap_or_else(|error| {
        resume_unwind(Box::new(error.context(format_args!("cannot copy {}", ty.descriptor))))
    })
}
