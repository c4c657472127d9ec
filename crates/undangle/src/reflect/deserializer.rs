//! From a [`Value`] to any serde type.

use std::fmt::Display;
use std::vec;

use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::Value;
use super::handles::{TicketScope, issue_ticket};
use crate::{Error, Result};

impl Value {
    /// Converts to a serde type; see [`from_serde`](Self::from_serde).
    #[inline]
    pub fn into_serde<T: DeserializeOwned>(self) -> Result<T> {
        let _scope = TicketScope::open();
        T::deserialize(Deserializer(self))
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::invalid(message)
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let found = match found {
            de::Unexpected::Unit => "nil".to_owned(),
            de::Unexpected::Bytes(_) => "a reference".to_owned(),
            de::Unexpected::Seq | de::Unexpected::Map => "a table".to_owned(),
            other => other.to_string(),
        };
        Self::invalid(format_args!("expected {expected}, got {found}"))
    }
}

struct Deserializer(Value);

impl IntoDeserializer<'_, Error> for Deserializer {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! deserialize_integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            Self(self.0.as_integer().map_or(self.0, Value::Int)).deserialize_any(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Nil => visitor.visit_unit(),
            Value::Bool(boolean) => visitor.visit_bool(boolean),
            Value::Int(number) => match (i64::try_from(number), u64::try_from(number)) {
                (Ok(signed), _) => visitor.visit_i64(signed),
                (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
                _ => visitor.visit_i128(number),
            },
            Value::Float(number) => visitor.visit_f64(number),
            Value::Text(text) => visitor.visit_string(text),
            reference @ (Value::Entity(_) | Value::Ref(_)) => {
                visitor.visit_bytes(&issue_ticket(reference))
            }
            Value::List(elements) => {
                SeqDeserializer::new(elements.into_iter().map(Self)).deserialize_any(visitor)
            }
            Value::Map(entries) => visitor.visit_map(Entries::new(entries)),
        }
    }

    deserialize_integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Nil => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::List(elements) if elements.is_empty() => visitor.visit_unit(),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    /// A script cannot tell a list from a map whose keys are 1, 2, 3.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(Entries::new(self.0.into_entries()?))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match &self.0 {
            Value::List(elements) if elements.is_empty() => self.deserialize_map(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let (name, content) = self.0.into_variant()?;
        let entry = (Value::Text(name), content.unwrap_or_default());
        visitor.visit_enum(MapAccessDeserializer::new(Entries::new(vec![entry])))
    }

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit seq tuple tuple_struct identifier
        ignored_any
    }
}

/// Unlike serde's own map access, it names the field at fault.
struct Entries {
    entries: vec::IntoIter<(Value, Value)>,
    name: Option<String>,
    value: Value,
}

impl Entries {
    fn new(entries: Vec<(Value, Value)>) -> Self {
        Self { entries: entries.into_iter(), name: None, value: Value::Nil }
    }
}

impl<'de> de::MapAccess<'de> for Entries {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = value;
        self.name = match &key {
            Value::Text(name) => Some(name.clone()),
            _ => None,
        };
        seed.deserialize(Deserializer(key)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let value = Deserializer(std::mem::take(&mut self.value));
        seed.deserialize(value).map_err(|error| match &self.name {
            Some(name) => error.in_field(name),
            None => error,
        })
    }
}
