//! The ways into the stored values of one type, whether Rust or another language has defined it.

use std::marker::PhantomData;

use undangle_storage::{Descriptor, Owned, Result, ValueMut, ValueRef};

use crate::reflect::{Reflect, Schema};
use crate::value::{Number, Value};

/// The ways into stored values of one type. Each gives nothing for a value of another.
pub trait Access: Sync {
    /// The type's descriptor.
    fn descriptor(&self) -> &'static Descriptor;

    /// What the type is made of.
    fn schema(&self) -> Schema;

    /// Whether it is a struct, whose fields may be given in part.
    fn is_struct(&self) -> bool;

    /// Reflects a value.
    fn reflect<'a>(&self, value: ValueRef<'a>) -> Option<&'a dyn Reflect>;

    /// Reflects a value mutably.
    fn reflect_mut<'a>(&self, value: ValueMut<'a>) -> Option<&'a mut dyn Reflect>;

    /// Reads a number in a struct with one call, where reflecting it first takes three.
    fn read_number(&self, value: ValueRef<'_>, field: &[u8]) -> Option<Number>;

    /// Writes a number in a struct, and says whether it has.
    fn write_number(&self, value: ValueMut<'_>, field: &[u8], number: Number) -> bool;

    /// The value with every field left out, if this is a Rust struct that has one.
    fn blank_struct(&self) -> Option<Box<dyn Reflect>> {
        None
    }

    /// Builds a value. The fields that are left out come from the type's default.
    fn build(&self, value: Value) -> Result<Owned>;
}

/// A type that another language has described. A world reflects and saves its values as it does
/// those of Rust's types; `undangle-c` is built on this.
pub trait ForeignType: Access {
    /// Copies a value of this type, with [`Value::Fields`] for each struct.
    fn to_value(&self, value: ValueRef<'_>) -> Result<Value>;
}

/// Stands for the Rust type `T`.
pub(crate) struct RustType<T>(PhantomData<T>);

impl<T: 'static> RustType<T> {
    pub(crate) const ONE: &'static Self = &Self(PhantomData);
}

impl<T: Reflect> Access for RustType<T> {
    fn descriptor(&self) -> &'static Descriptor {
        Descriptor::of::<T>()
    }

    fn schema(&self) -> Schema {
        Schema::of::<T>()
    }

    fn is_struct(&self) -> bool {
        T::is_struct()
    }

    fn reflect<'a>(&self, value: ValueRef<'a>) -> Option<&'a dyn Reflect> {
        Some(value.downcast::<T>()?)
    }

    fn reflect_mut<'a>(&self, value: ValueMut<'a>) -> Option<&'a mut dyn Reflect> {
        Some(value.downcast::<T>()?)
    }

    fn read_number(&self, value: ValueRef<'_>, field: &[u8]) -> Option<Number> {
        value.downcast::<T>()?.try_view_field(field)?.as_number()
    }

    fn write_number(&self, value: ValueMut<'_>, field: &[u8], number: Number) -> bool {
        let field = value.downcast::<T>().and_then(|it| it.try_field_mut(field));
        field.is_some_and(|field| field.try_set_number(number))
    }

    fn blank_struct(&self) -> Option<Box<dyn Reflect>> {
        Some(Box::new(T::is_struct().then(T::blank)??))
    }

    fn build(&self, value: Value) -> Result<Owned> {
        // An empty table asks for the default, also of an enum or a number.
        let default = (value == Value::List(Vec::new())).then(T::blank).flatten();
        Ok(Owned::new(Box::new(default.map_or_else(|| T::from_value(value), Ok)?)))
    }
}
