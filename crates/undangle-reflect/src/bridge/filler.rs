//! Values for the fields that a type has gained since it was saved.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use undangle_storage::{Error, Result};

use super::Reader;
use crate::value::Value;

/// Gives a type's default if it has one, and otherwise zero, empty or `None`.
#[derive(Clone, Copy)]
pub(super) struct Filler<'a>(pub(super) &'a Reader<'a>);

impl Filler<'_> {
    fn default_of(self, name: &str) -> Option<Value> {
        self.0.changes?.defaults?(name)
    }
}

impl IntoDeserializer<'_, Error> for Filler<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! fill_with {
    ($visit:ident $arguments:tt: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit $arguments
        }
    )*};
}

impl<'de> Deserializer<'de> for Filler<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(Error::invalid("the save lacks this field, and it has no default; add a migration"))
    }

    fill_with!(visit_bool(false): deserialize_bool);
    fill_with!(visit_str(""): deserialize_str deserialize_string);
    fill_with!(visit_none(): deserialize_option);
    fill_with!(visit_unit(): deserialize_unit);
    fill_with! {
        visit_u8(0):
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(0, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self, len)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(MapDeserializer::new(std::iter::empty::<(Self, Self)>()))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        match self.default_of(name) {
            Some(default) => self.0.at(&default).deserialize_newtype_struct(name, visitor),
            None => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        match self.default_of(name) {
            Some(default) => self.0.at(&default).deserialize_seq(visitor),
            None => self.deserialize_tuple(len, visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.default_of(name) {
            Some(default) => self.0.at(&default).deserialize_struct(name, fields, visitor),
            None => self.deserialize_tuple(fields.len(), visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.default_of(name) {
            Some(default) => self.0.at(&default).deserialize_enum(name, variants, visitor),
            None => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any! { char bytes byte_buf identifier ignored_any }
}
