//! From a [`Value`] to any serde type.

use std::fmt::Display;
use std::vec;

use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::handles::{TicketScope, issue_ticket};
use super::{Value, View};
use crate::{Error, Result, World};

impl Value {
    /// Converts to a serde type; see [`from_serde`](Self::from_serde).
    #[inline]
    pub fn into_serde<T: DeserializeOwned>(self) -> Result<T> {
        let _scope = TicketScope::open();
        T::deserialize(Deserializer(self, None))
    }

    /// As [`into_serde`](Self::into_serde). Where `T` has a struct, an enum or a map, and this has a
    /// reference to a component, that component is copied.
    #[inline]
    pub fn read<T: DeserializeOwned>(self, world: &World) -> Result<T> {
        let _scope = TicketScope::open();
        T::deserialize(Deserializer(self, Some(world)))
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

struct Deserializer<'w>(Value, Option<&'w World>);

impl Deserializer<'_> {
    /// The component in place of a reference to it.
    #[inline]
    fn followed(self) -> Result<Self> {
        match self {
            Self(Value::Ref(reference), Some(world)) => {
                Ok(Self(Value::copy_of(world.reflect(reference)?)?, Some(world)))
            }
            other => Ok(other),
        }
    }

    /// The content of a component that is the newtype `name`. Any other newtype may well hold the
    /// reference itself.
    fn unwrapped(self, name: &str) -> Result<Self> {
        let Self(Value::Ref(reference), Some(world)) = self else { return Ok(self) };
        if reference.info.to_string() != name {
            return Ok(self);
        }
        let component = world.reflect(reference)?;
        let is_wrapper =
            matches!(component.view(), View::Struct(it) if it.is_wrapper() && it.owner() == name);
        let content = component.part(0).filter(|_| is_wrapper).unwrap_or(component);
        Ok(Self(Value::copy_of(content)?, Some(world)))
    }
}

impl IntoDeserializer<'_, Error> for Deserializer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! deserialize_integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            Self(self.0.as_integer().map_or(self.0, Value::Int), self.1).deserialize_any(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_> {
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
                let elements = elements.into_iter().map(|element| Self(element, self.1));
                SeqDeserializer::new(elements).deserialize_any(visitor)
            }
            Value::Map(entries) => visitor.visit_map(Entries::new(entries, self.1)),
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

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.unwrapped(name)?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.followed()?.deserialize_any(visitor)
    }

    /// A script cannot tell a list from a map whose keys are 1, 2, 3.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Self(value, world) = self.followed()?;
        visitor.visit_map(Entries::new(value.into_entries()?, world))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match &self.0 {
            Value::List(elements) if elements.is_empty() => self.deserialize_map(visitor),
            _ => self.followed()?.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let Self(value, world) = self.followed()?;
        let (name, content) = value.into_variant()?;
        let entry = (Value::Text(name), content.unwrap_or_default());
        visitor.visit_enum(MapAccessDeserializer::new(Entries::new(vec![entry], world)))
    }

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit seq tuple identifier ignored_any
    }
}

/// Unlike serde's own map access, it names the field at fault.
struct Entries<'w> {
    world: Option<&'w World>,
    entries: vec::IntoIter<(Value, Value)>,
    name: Option<String>,
    value: Value,
}

impl<'w> Entries<'w> {
    fn new(entries: Vec<(Value, Value)>, world: Option<&'w World>) -> Self {
        Self { world, entries: entries.into_iter(), name: None, value: Value::Nil }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = value;
        self.name = match &key {
            Value::Text(name) => Some(name.clone()),
            _ => None,
        };
        seed.deserialize(Deserializer(key, self.world)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let value = Deserializer(std::mem::take(&mut self.value), self.world);
        seed.deserialize(value).map_err(|error| match &self.name {
            Some(name) => error.in_field(name),
            None => error,
        })
    }
}
