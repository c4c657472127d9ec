//! serde's traits for a [`Value`] itself, so that one can be a field of what is saved.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};
use undangle_storage::tickets::{Handle, redeem_ticket, serialize_reference};

use crate::value::Value;

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Nil => serializer.serialize_unit(),
            Self::Bool(boolean) => serializer.serialize_bool(*boolean),
            Self::Int(number) => serializer.serialize_i128(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Self::Entity(entity) => serialize_reference(Handle::Entity(*entity), serializer),
            Self::Ref(reference) => serialize_reference(Handle::Ref(*reference), serializer),
            Self::Some(content) => serializer.serialize_some(content),
            Self::Table(_) => {
                Err(ser::Error::custom("a script's table means nothing outside its save"))
            }
            Self::Fields(fields) => {
                serializer.collect_map(fields.iter().map(|(name, value)| (&**name, value)))
            }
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

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(redeem_ticket(bytes).map_or_else(|| Value::Bytes(bytes.to_vec()), Value::from))
    }

    fn visit_some<D: Deserializer<'de>>(self, content: D) -> Result<Value, D::Error> {
        Value::deserialize(content).map(|content| Value::Some(Box::new(content)))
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
