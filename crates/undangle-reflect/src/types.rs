//! What can be done with a reflected type that is known only by its name.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle_storage::tickets::TicketScope;
use undangle_storage::{
    Cloner, Descriptor, Entity, Error, Result, Storage, ValueMut, ValueRef, Values,
};

use crate::bridge::Reader;
use crate::encoding::{Decoder, Encoder, as_saved};
use crate::reflect::{Reflect, Schema};
use crate::value::{Number, Value};

/// A Rust type that is known by name.
#[derive(Clone, Copy)]
pub struct ReflectedType {
    name: &'static str,
    /// What the world needs of it.
    #[doc(hidden)]
    pub access: Access,
    schema: fn() -> Schema,
    is_struct: fn() -> bool,
    blank_struct: fn() -> Option<Box<dyn Reflect>>,
    build: fn(Value) -> Result<Box<dyn Reflect>>,
}

/// The ways into stored values of one type. Each gives nothing for a value of another.
#[derive(Clone, Copy)]
pub struct Access {
    /// The type's descriptor.
    pub descriptor: &'static Descriptor,
    /// Reflects a value.
    pub reflect: fn(ValueRef<'_>) -> Option<&dyn Reflect>,
    /// Reflects a value mutably.
    pub reflect_mut: fn(ValueMut<'_>) -> Option<&mut dyn Reflect>,
    /// Reads a number in a struct with one call, where reflecting it first takes three.
    pub read_number: fn(ValueRef<'_>, &[u8]) -> Option<Number>,
    /// Writes a number in a struct, and says whether it has.
    pub write_number: fn(ValueMut<'_>, &[u8], Number) -> bool,
    /// `None` unless it has serde's traits.
    pub codec: Option<Codec>,
    /// `None` unless it has `Clone`.
    pub cloner: Option<Cloner>,
    /// Whether it is marked as not to be saved.
    pub is_transient: bool,
}

impl ReflectedType {
    /// `T`, under `name`, with neither serde nor `Clone`.
    #[doc(hidden)]
    pub const fn of<T: Reflect>(name: &'static str) -> Self {
        Self {
            name,
            access: Access {
                descriptor: Descriptor::of::<T>(),
                reflect: |value| Some(value.downcast::<T>()?),
                reflect_mut: |value| Some(value.downcast::<T>()?),
                read_number: |value, field| {
                    value.downcast::<T>()?.try_view_field(field)?.as_number()
                },
                write_number: |value, field, number| {
                    let field = value.downcast::<T>().and_then(|it| it.try_field_mut(field));
                    field.is_some_and(|field| field.try_set_number(number))
                },
                codec: None,
                cloner: None,
                is_transient: false,
            },
            schema: Schema::of::<T>,
            is_struct: T::is_struct,
            blank_struct: || Some(Box::new(T::is_struct().then(T::blank)??)),
            build: |value| match value {
                // An empty table asks for the default, also of an enum or a number.
                Value::List(fields) if fields.is_empty() => {
                    Ok(Box::new(T::blank().map_or_else(|| T::from_value(Value::List(fields)), Ok)?))
                }
                value => Ok(Box::new(T::from_value(value)?)),
            },
        }
    }

    /// The name that scripts use.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it is made of.
    pub fn schema(&self) -> Schema {
        (self.schema)()
    }

    /// Puts the fields of `over` on top of those of `base`, as a template's overrides go. If this
    /// type is no struct, `over` replaces `base`.
    pub fn merge(&self, base: Value, over: Value) -> Value {
        let is_table = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
        if over == Value::List(Vec::new()) {
            return base;
        }
        if !((self.is_struct)() && is_table(&base) && is_table(&over)) {
            return over;
        }
        // Of two entries for one field, the later counts.
        Value::Map([base, over].into_iter().flat_map(Value::into_entries).flatten().collect())
    }

    /// The value with every field left out, if this is a struct that has one. Setting its fields
    /// one by one is a faster way to [`build`](Self::build) it.
    #[inline]
    pub fn blank_struct(&self) -> Option<Box<dyn Reflect>> {
        (self.blank_struct)()
    }

    /// Builds a value of this type, as [`Reflect::from_value`] does.
    pub fn build(&self, value: Value) -> Result<Box<dyn Reflect>> {
        (self.build)(value).map_err(|error| error.in_field(self.name))
    }
}

impl fmt::Debug for ReflectedType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReflectedType").field(&self.name).finish()
    }
}

/// serde's work on one type. A column is done in one call, so that the loop knows the type.
#[derive(Clone, Copy)]
pub struct Codec {
    /// Writes the values that these living entities have.
    pub write_rows: fn(&Storage, &[Entity], &mut Encoder) -> Result<(), RowError>,
    /// Writes one value.
    pub write_one: fn(ValueRef<'_>, &mut Encoder) -> Result<()>,
    /// Reads values.
    pub read_rows: fn(Rows<'_, '_>) -> Result<Values, RowError>,
    /// The value with every field left out, as a save would have it.
    pub default: fn() -> Option<Value>,
}

/// Where a [`Codec`] reads values from.
pub enum Rows<'r, 'a> {
    /// So many from the bytes of a save.
    Encoded(&'r mut Decoder<'a>, usize),
    /// These.
    Decoded(&'r Reader<'a>, &'r [Value]),
}

impl Rows<'_, '_> {
    /// Reads them all.
    pub fn read<T: DeserializeOwned>(self) -> Result<Vec<T>, RowError> {
        // The count is the file's claim, so only so much is taken on trust.
        const TRUSTED_BYTES: usize = 64 << 20;
        match self {
            Rows::Encoded(decoder, count) => {
                let mut values =
                    Vec::with_capacity(count.min(TRUSTED_BYTES / size_of::<T>().max(1)));
                for first in (0..count).step_by(ROWS_IN_A_SCOPE) {
                    let scope = TicketScope::open();
                    for row in first..count.min(first + ROWS_IN_A_SCOPE) {
                        values.push(decoder.deserialize_in(&scope).map_err(|error| (row, error))?);
                    }
                }
                Ok(values)
            }
            Rows::Decoded(reader, values) => {
                let read = |(row, value)| reader.read(value).map_err(|error| (row, error));
                values.iter().enumerate().map(read).collect()
            }
        }
    }
}

/// How many rows share one scope of tickets. Each scope costs a little, and keeps its tickets to its end.
const ROWS_IN_A_SCOPE: usize = 256;

fn write_rows<T: Reflect + Serialize>(
    storage: &Storage,
    entities: &[Entity],
    encoder: &mut Encoder,
) -> Result<(), RowError> {
    let mut row = 0;
    while row < entities.len() {
        let values =
            storage.neighbours::<T>(&entities[row..entities.len().min(row + ROWS_IN_A_SCOPE)]);
        assert!(!values.is_empty(), "called only for entities that have this type");
        let _scope = TicketScope::open();
        for value in values {
            value.serialize(&mut *encoder).map_err(|error| (row, error))?;
            row += 1;
        }
    }
    Ok(())
}

/// A failure, and the position of the row that it is about.
pub type RowError = (usize, Error);

impl Codec {
    /// The codec of `T`.
    pub fn of<T: Reflect + Serialize + DeserializeOwned>() -> Self {
        const OWN_TYPE: &str = "called only for values of this type";
        Self {
            write_rows: write_rows::<T>,
            write_one: |value, encoder| encoder.serialize(value.downcast::<T>().expect(OWN_TYPE)),
            read_rows: |rows| rows.read::<T>().map(Values::new),
            default: || as_saved(&T::blank()?).ok(),
        }
    }
}

/// What the derive submits for each type at link time.
pub struct Linked {
    ty: ReflectedType,
    abilities: Abilities,
}

/// What serde's traits and `Clone` let a type do, if it has them.
type Abilities = fn() -> (Option<Codec>, Option<Cloner>);

impl Linked {
    /// `T`, under `name`. Only code that names the type itself can find out its `abilities`.
    pub const fn new<T: Reflect>(
        name: &'static str,
        is_transient: bool,
        abilities: Abilities,
    ) -> Self {
        let mut ty = ReflectedType::of::<T>(name);
        ty.access.is_transient = is_transient;
        Self { ty, abilities }
    }
}

inventory::collect!(Linked);

/// Every derived type in the program, sorted by name, since link order must not matter.
pub fn derived_types() -> Vec<ReflectedType> {
    let complete = |&Linked { mut ty, abilities }: &Linked| {
        (ty.access.codec, ty.access.cloner) = abilities();
        ty
    };
    let mut types: Vec<_> = inventory::iter::<Linked>().map(complete).collect();
    types.sort_by_key(|ty| (ty.name, ty.access.descriptor.full_name()));
    types
}
