//! From a [`Value`] to any serde type.

use std::cell::Cell;
use std::iter;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer as _, IgnoredAny, Visitor};
use serde::forward_to_deserialize_any;
use undangle_storage::tickets::{Handle, TicketScope, issue_ticket};
use undangle_storage::{AnyRef, Error, ErrorKind, Result};

use super::changes::{Gap, Names, TypeChanges};
use super::filler::Filler;
use crate::reflect::{Reflect, View};
use crate::value::{A_VARIANT, Value, deeper};

/// The most that one value may copy out of tables, which can be few in a save and vast as a tree.
const MAX_COPIED_BYTES: usize = 256 << 20;

/// Whatever can follow a reference to a Rust component: a world.
pub trait Components {
    /// The component that a reference leads to, or why there is none.
    fn component(&self, reference: AnyRef) -> Result<&dyn Reflect>;
}

impl Value {
    /// Converts to a serde type; see [`from_serde`](Self::from_serde).
    /// [`from_serde`](Self::from_serde) has an example.
    #[inline]
    pub fn into_serde<T: DeserializeOwned>(self) -> Result<T> {
        Reader::default().read(&self)
    }

    /// As [`into_serde`](Self::into_serde). Where `T` has a struct, an enum or a map, and this has a
    /// reference to a component, that component is copied from `world`.
    #[inline]
    pub fn read<T: DeserializeOwned>(self, world: &impl Components) -> Result<T> {
        Reader { components: Some(world), ..Reader::default() }.read(&self)
    }
}

/// Converts values to serde types, and knows what their references and tables stand for.
#[derive(Default)]
pub struct Reader<'a> {
    components: Option<&'a dyn Components>,
    tables: &'a [Value],
    /// Only for the values of a save, whose types may have changed.
    pub(crate) changes: Option<&'a TypeChanges<'a>>,
    pub(super) copied_bytes: Cell<usize>,
}

impl<'a> Reader<'a> {
    /// A reader of the values of a save that has these tables.
    pub fn of_save(tables: &'a [Value], changes: &'a TypeChanges<'a>) -> Self {
        Self { tables, changes: Some(changes), ..Self::default() }
    }

    /// Converts one value. A try that shows a new field to need filling in is followed by another.
    #[inline]
    pub fn read<T: DeserializeOwned>(&self, value: &Value) -> Result<T> {
        let _scope = TicketScope::open();
        let gap_count = || self.changes.map(TypeChanges::gap_count);
        loop {
            let known_gaps = gap_count();
            self.copied_bytes.set(0);
            match T::deserialize(self.at(value)) {
                Err(_) if gap_count() != known_gaps => {}
                outcome => return outcome,
            }
        }
    }

    #[inline]
    pub(crate) fn at(&'a self, value: &'a Value) -> Deserializer<'a> {
        Deserializer { value, reader: self, tables_entered: 0, wrappers: 0 }
    }

    /// The content of a table, which counts against the limit each time that it is copied.
    pub(super) fn table(&self, id: u64) -> Result<&'a Value> {
        let size_of = |value: &Value| match value {
            Value::Text(text) => 1 + text.len(),
            Value::Bytes(bytes) => 1 + bytes.len(),
            _ => size_of::<u64>(),
        };
        let (table, size): (_, usize) =
            match self.tables.get(id as usize).and_then(Value::table_entries) {
                Some(table @ Value::List(list)) => (table, list.iter().map(size_of).sum()),
                Some(table @ Value::Map(map)) => {
                    (table, map.iter().map(|(k, v)| size_of(k) + size_of(v)).sum())
                }
                _ => {
                    return Err(Error::invalid(
                        "a script's component or function cannot be given to Rust",
                    ));
                }
            };
        self.copied_bytes.update(|bytes| bytes + size);
        if self.copied_bytes.get() > MAX_COPIED_BYTES {
            let reason =
                format_args!("a value for Rust may take at most {} MiB", MAX_COPIED_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        Ok(table)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Deserializer<'a> {
    value: &'a Value,
    reader: &'a Reader<'a>,
    /// Tables may form a cycle, so their depth is counted.
    tables_entered: usize,
    /// So are the options and newtypes around this very value, since a type may be made of only those.
    wrappers: usize,
}

impl<'a> Deserializer<'a> {
    #[inline]
    fn part<'p>(self, value: &'p Value) -> Deserializer<'p>
    where
        'a: 'p,
    {
        Deserializer {
            value,
            reader: self.reader,
            tables_entered: self.tables_entered,
            wrappers: 0,
        }
    }

    #[inline]
    fn wrapped(self) -> Result<Self> {
        Ok(Self { wrappers: deeper(self.wrappers)?, ..self })
    }

    /// The content of a table in place of its number.
    #[inline]
    fn opened(self) -> Result<Self> {
        let Value::Table(id) = *self.value else { return Ok(self) };
        Ok(Self {
            value: self.reader.table(id)?,
            tables_entered: deeper(self.tables_entered)?,
            ..self
        })
    }

    /// The component that this is a reference to, if references are followed.
    fn component(self) -> Result<Option<&'a dyn Reflect>> {
        match (self.value, self.reader.components) {
            (Value::Ref(reference), Some(components)) => components.component(*reference).map(Some),
            _ => Ok(None),
        }
    }

    /// Calls `read` with a copy of the component in place of a reference to it.
    #[inline]
    fn followed<T>(self, read: impl FnOnce(Deserializer<'_>) -> Result<T>) -> Result<T> {
        let copy = self.component()?.map(Value::copy_of).transpose()?;
        read(copy.as_ref().map_or(self, |copy| self.part(copy)).opened()?)
    }

    /// The entries of a map or of fields, or the elements of a list numbered from 1.
    fn entries(self) -> Result<Vec<Entry<'a>>> {
        let keyed = |(key, value): &'a (Value, Value)| match key {
            Value::Text(name) => Entry::Named(name, value),
            key => Entry::Keyed(key, value),
        };
        Ok(match self.value {
            Value::Map(entries) => entries.iter().map(keyed).collect(),
            Value::Fields(fields) => {
                fields.iter().map(|(name, it)| Entry::Named(name, it)).collect()
            }
            Value::List(list) => (1..).zip(list).map(|(at, it)| Entry::Numbered(at, it)).collect(),
            other => return Err(other.mismatch("a table")),
        })
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        entries: Vec<Entry<'_>>,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_map(Entries { of: self, rest: entries.into_iter(), current: None })
    }

    /// Reads a struct from a save. It passes over the fields that the type lacks, and adds those that
    /// the type is known to need.
    fn changed_struct<'de, V: Visitor<'de>>(
        self,
        changes: &TypeChanges<'_>,
        name: &str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value> {
        let mut entries = if *self.value == Value::Nil { Vec::new() } else { self.entries()? };
        let saved: Vec<&str> = entries.iter().filter_map(Entry::name).collect();
        changes.compare(name, &saved, fields)?;
        entries.retain(|entry| entry.name().is_none_or(|name| fields.contains(&name)));
        entries.extend(changes.gaps_in(fields, &saved).into_iter().map(Entry::Gap));
        self.visit_entries(entries, visitor)
            .inspect_err(|error| changes.learn_from(error, name, fields))
    }
}

/// Visits a whole number as the narrowest of `u64`, `i64` and `i128`. A signed type is offered no `u64`
/// that an `i64` can hold.
#[inline]
pub(crate) fn visit_integer<'de, V: Visitor<'de>>(
    number: i128,
    is_signed: bool,
    visitor: V,
) -> Result<V::Value> {
    match (u64::try_from(number), i64::try_from(number)) {
        (_, Ok(signed)) if is_signed || signed < 0 => visitor.visit_i64(signed),
        (Ok(unsigned), _) => visitor.visit_u64(unsigned),
        _ => visitor.visit_i128(number),
    }
}

macro_rules! deserialize_integers {
    ($is_signed:literal: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.value.as_integer() {
                Some(number) => visit_integer(number, $is_signed, visitor),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::Nil => visitor.visit_unit(),
            Value::Bool(boolean) => visitor.visit_bool(*boolean),
            Value::Int(number) => visit_integer(*number, false, visitor),
            Value::Float(number) => visitor.visit_f64(*number),
            Value::Text(text) => visitor.visit_str(text),
            Value::Bytes(bytes) => visitor.visit_bytes(bytes),
            Value::Entity(entity) => visitor.visit_bytes(&issue_ticket(Handle::Entity(*entity))),
            Value::Ref(reference) => visitor.visit_bytes(&issue_ticket(Handle::Ref(*reference))),
            Value::Some(content) => visitor.visit_some(self.part(content)),
            Value::List(list) => {
                let mut elements = Elements { of: self, rest: list.iter().enumerate() };
                let value = visitor.visit_seq(&mut elements)?;
                let expected = list.len() - elements.rest.len();
                match expected == list.len() {
                    true => Ok(value),
                    false => Err(Error::invalid(format_args!(
                        "expected {expected} elements, got {}",
                        list.len()
                    ))),
                }
            }
            Value::Map(_) | Value::Fields(_) => self.visit_entries(self.entries()?, visitor),
            Value::Table(_) => self.opened()?.deserialize_any(visitor),
        }
    }

    deserialize_integers!(true: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    deserialize_integers!(false: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::Text(digits) => visitor.visit_u128(digits.parse().map_err(Error::invalid)?),
            _ => self.deserialize_u64(visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::Nil => visitor.visit_none(),
            Value::Some(content) => visitor.visit_some(self.part(content)),
            _ => visitor.visit_some(self.wrapped()?),
        }
    }

    /// A script gives an empty table for one, and a save may have fields that it has had once.
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        match (self.value, self.reader.changes) {
            (Value::List(elements), _) if elements.is_empty() => visitor.visit_unit(),
            (_, Some(_)) => {
                self.deserialize_struct(name, &[], IgnoredAny).and_then(|_| visitor.visit_unit())
            }
            (_, None) => self.deserialize_any(visitor),
        }
    }

    /// A component that is this very newtype is unwrapped. Any other may well hold the reference itself.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value> {
        let is_it = matches!(self.value, Value::Ref(it) if it.descriptor().to_string() == name);
        let Some(component) = (if is_it { self.component()? } else { None }) else {
            return visitor.visit_newtype_struct(self.wrapped()?);
        };
        let is_wrapper =
            matches!(component.view(), View::Struct(it) if it.is_wrapper() && it.owner() == name);
        let content =
            Value::copy_of(component.part(0).filter(|_| is_wrapper).unwrap_or(component))?;
        visitor.visit_newtype_struct(self.part(&content))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.followed(|it| it.deserialize_any(visitor))
    }

    /// A script cannot tell a list from a map whose keys are 1, 2, 3.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.followed(|it| it.visit_entries(it.entries()?, visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value> {
        self.followed(|it| match (it.value, it.reader.changes) {
            (Value::List(elements), _) if !elements.is_empty() => it.deserialize_any(visitor),
            (Value::Nil | Value::List(_) | Value::Map(_) | Value::Fields(_), Some(changes)) => {
                it.changed_struct(changes, name, fields, visitor)
            }
            (Value::List(_), None) => it.deserialize_map(visitor),
            _ => it.deserialize_any(visitor),
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: Names, visitor: V) -> Result<V::Value> {
        self.followed(|it| match (it.value, it.entries().as_deref()) {
            (Value::Text(name), _) => {
                visitor.visit_enum(Variant { name, content: it.part(&Value::Nil) })
            }
            (_, Ok(&[Entry::Named(name, content)])) => {
                visitor.visit_enum(Variant { name, content: it.part(content) })
            }
            (other, _) => Err(other.mismatch(A_VARIANT)),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! { bool f32 f64 char str string bytes byte_buf unit seq tuple identifier }
}

struct Elements<'a> {
    of: Deserializer<'a>,
    rest: iter::Enumerate<std::slice::Iter<'a, Value>>,
}

impl<'de> de::SeqAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some((position, element)) = self.rest.next() else { return Ok(None) };
        seed.deserialize(self.of.part(element))
            .map(Some)
            .map_err(|error| error.in_element(position))
    }
}

enum Entry<'a> {
    Named(&'a str, &'a Value),
    Numbered(u64, &'a Value),
    Keyed(&'a Value, &'a Value),
    Gap(Gap),
}

impl<'a> Entry<'a> {
    fn name(&self) -> Option<&'a str> {
        match self {
            Self::Named(name, _) => Some(name),
            _ => None,
        }
    }
}

/// The entries of a map or a struct. Unlike serde's own map access, it names the field at fault.
struct Entries<'a> {
    of: Deserializer<'a>,
    rest: std::vec::IntoIter<Entry<'a>>,
    current: Option<Entry<'a>>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.current = self.rest.next();
        let key = self.current.as_ref().map(|entry| match *entry {
            Entry::Named(name, _) | Entry::Gap(Gap { field: name, .. }) => {
                seed.deserialize(self.of.part(&Value::Text(name.to_owned())))
            }
            Entry::Numbered(number, _) => {
                seed.deserialize(self.of.part(&Value::Int(number.into())))
            }
            Entry::Keyed(key, _) => seed.deserialize(self.of.part(key)),
        });
        key.transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        match self
            .current
            .take()
            .ok_or_else(|| Error::invalid("a value is asked for before its key"))?
        {
            Entry::Named(name, value) => {
                seed.deserialize(self.of.part(value)).map_err(|it| it.in_field(name))
            }
            Entry::Numbered(_, value) | Entry::Keyed(_, value) => {
                seed.deserialize(self.of.part(value))
            }
            Entry::Gap(Gap { field, value, .. }) => {
                let filled = match value {
                    Some(default) => seed.deserialize(self.of.part(&default)),
                    None => seed.deserialize(Filler(self.of.reader)),
                };
                filled.map_err(|error| error.in_field(field))
            }
        }
    }
}

struct Variant<'a> {
    name: &'a str,
    content: Deserializer<'a>,
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        seed.deserialize(StrDeserializer::new(self.name)).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        match self.content.value {
            Value::Nil => Ok(()),
            _ => Err(Error::invalid(format_args!("the variant {} has no content", self.name))),
        }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.content).map_err(|error| error.in_field(self.name))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.content.deserialize_any(visitor).map_err(|error| error.in_field(self.name))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Result<V::Value> {
        let value = self.content.deserialize_struct("a variant", fields, visitor);
        value.map_err(|error| error.in_field(self.name))
    }
}
