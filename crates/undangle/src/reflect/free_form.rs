//! A [`Value`] as a field of a component: data whose shape only a file or a script decides.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

use super::handles::{redeem_ticket, serialize_reference};
use super::{Kind, Reflect, Value, View};
use crate::Result;

impl Value {
    /// The entries of a map. An empty list becomes one, since it stands for both.
    fn entries_mut(&mut self) -> Result<&mut Vec<(Self, Self)>> {
        if matches!(self, Self::List(list) if list.is_empty()) {
            *self = Self::Map(Vec::new());
        }
        match self {
            Self::Map(entries) => Ok(entries),
            other => Err(other.mismatch("a map")),
        }
    }

    fn elements_mut(&mut self) -> Result<&mut Vec<Self>> {
        match self {
            Self::List(elements) => Ok(elements),
            other => Err(other.mismatch("a list")),
        }
    }
}

impl Reflect for Value {
    crate::__reflect_set!();

    fn view(&self) -> View<'_> {
        match self {
            Self::Nil => View::Nil,
            Self::Bool(boolean) => View::Bool(*boolean),
            Self::Int(number) => View::Int(*number),
            Self::Float(number) => View::Float(*number),
            Self::Text(text) => View::Text(text),
            Self::Entity(entity) => View::Entity(*entity),
            Self::Ref(reference) => View::Ref(*reference),
            Self::List(elements) => View::List(elements.len()),
            Self::Map(entries) => View::Map(entries.len()),
        }
    }

    fn part(&self, position: usize) -> Option<&dyn Reflect> {
        let Self::List(elements) = self else { return None };
        Some(elements.get(position)?)
    }

    fn part_mut(&mut self, position: usize) -> Option<&mut dyn Reflect> {
        Some(self.elements_mut().ok()?.get_mut(position)?)
    }

    fn push_element(&mut self, element: Self) -> Result<()> {
        self.elements_mut().map(|elements| elements.push(element))
    }

    fn pop_element(&mut self) -> Result<()> {
        self.elements_mut().map(|elements| _ = elements.pop())
    }

    fn entries(&self) -> Vec<(&dyn Reflect, &dyn Reflect)> {
        let Self::Map(entries) = self else { return Vec::new() };
        entries.iter().map(|(key, value)| (key as &dyn Reflect, value as &dyn Reflect)).collect()
    }

    fn value_at(&self, key: &Self) -> Result<Option<&dyn Reflect>> {
        let Self::Map(entries) = self else { return Err(self.mismatch("a map")) };
        Ok(entries.iter().find(|(other, _)| other == key).map(|(_, value)| value as &dyn Reflect))
    }

    fn value_at_mut(&mut self, key: &Self) -> Option<&mut dyn Reflect> {
        let Self::Map(entries) = self else { return None };
        Some(&mut entries.iter_mut().find(|(other, _)| other == key)?.1)
    }

    fn set_entry(&mut self, key: Self, value: Self) -> Result<()> {
        let entries = self.entries_mut()?;
        match (entries.iter().position(|(other, _)| *other == key), value) {
            (Some(position), Self::Nil) => _ = entries.remove(position),
            (Some(position), value) => entries[position].1 = value,
            (None, Self::Nil) => {}
            (None, value) => entries.push((key, value)),
        }
        Ok(())
    }

    fn schema_kind() -> Kind {
        Kind::Any
    }

    fn from_value(value: Self) -> Result<Self> {
        Ok(value)
    }

    fn blank() -> Option<Self> {
        Some(Self::Nil)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Nil => serializer.serialize_unit(),
            Self::Bool(boolean) => serializer.serialize_bool(*boolean),
            Self::Int(number) => serializer.serialize_i128(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Entity(_) | Self::Ref(_) => serialize_reference(self.clone(), serializer),
            Self::List(elements) => serializer.collect_seq(elements),
            Self::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! visit_scalars {
    ($($method:ident($scalar:ty) => $variant:ident,)*) => {$(
        fn $method<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(Value::$variant(scalar.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("plain data or a reference")
    }

    visit_scalars! {
        visit_bool(bool) => Bool,
        visit_i64(i64) => Int,
        visit_u64(u64) => Int,
        visit_i128(i128) => Int,
        visit_f64(f64) => Float,
        visit_str(&str) => Text,
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nil)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Value, E> {
        redeem_ticket(bytes).ok_or_else(|| E::custom("a string for Rust must be UTF-8"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Map)
    }
}
