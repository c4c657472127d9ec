//! From the bytes of a save straight to a serde type, where they are what it asks for.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};
use undangle_storage::tickets::{Handle, issue_ticket};
use undangle_storage::{Error, Result};

use super::decoder::Decoder;
use super::wire::tag;
use crate::bridge::{self, visit_integer};

type Names = &'static [&'static str];

impl Decoder<'_> {
    /// Reads the next value as a dynamic one, and has the bridge convert it.
    #[inline(never)]
    fn over_bridge<T>(
        &mut self,
        convert: impl FnOnce(bridge::Deserializer<'_>) -> Result<T>,
    ) -> Result<T> {
        let value = self.value()?;
        convert(self.reader.at(&value))
    }
}

macro_rules! deserialize_over_bridge {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.over_bridge(|it| it.$method(visitor))
        }
    )*};
}

macro_rules! deserialize_floats {
    ($($method:ident: $tag:ident => $visit:ident($float:ty),)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.input.0.split_first_chunk::<{ 1 + size_of::<$float>() }>() {
                Some((&[tag::$tag, ref bytes @ ..], rest)) => {
                    self.input.0 = rest;
                    visitor.$visit(<$float>::from_le_bytes(*bytes))
                }
                _ => self.over_bridge(|it| it.$method(visitor)),
            }
        }
    )*};
}

macro_rules! deserialize_integers {
    ($is_signed:literal: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.input.eat(tag::WHOLE) {
                true => visit_integer(self.input.number()?, $is_signed, visitor),
                false => self.over_bridge(|it| it.$method(visitor)),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Decoder<'_> {
    type Error = Error;

    deserialize_over_bridge! {
        deserialize_any deserialize_bool deserialize_char deserialize_i128 deserialize_u128 deserialize_byte_buf
        deserialize_unit deserialize_map deserialize_identifier deserialize_ignored_any
    }

    deserialize_floats! {
        deserialize_f32: F32 => visit_f32(f32),
        deserialize_f64: F64 => visit_f64(f64),
    }

    deserialize_integers!(true: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    deserialize_integers!(false: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.input.eat(tag::TEXT) {
            true => visitor.visit_str(self.input.text()?),
            false => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.input.eat(tag::ENTITY) {
            true => visitor.visit_bytes(&issue_ticket(Handle::Entity(self.entity()?))),
            false => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.input.eat(tag::NIL) {
            return visitor.visit_none();
        }
        self.input.eat(tag::SOME);
        self.nested(|this| visitor.visit_some(this))
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        match self.input.eat(tag::NIL) {
            true => visitor.visit_unit(),
            false => self.over_bridge(|it| it.deserialize_unit_struct(name, visitor)),
        }
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.nested(|this| visitor.visit_newtype_struct(this))
    }

    #[inline(always)]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if !self.input.eat(tag::LIST) {
            return self.deserialize_any(visitor);
        }
        let value = self.nested(|decoder| visitor.visit_seq(List(decoder)))?;
        if self.input.eat(tag::END) { Ok(value) } else { Err(too_many()) }
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value> {
        let start = self.input;
        if !(self.input.eat(tag::RECORD)
            && self.shape().is_ok_and(|(it, _)| self.is_exactly(it, fields)))
        {
            self.input = start;
            return self.over_bridge(|it| it.deserialize_struct(name, fields, visitor));
        }
        self.nested(|decoder| {
            let mut record = Record { decoder, left: fields.len() };
            let value = visitor.visit_seq(&mut record)?;
            if record.left == 0 { Ok(value) } else { Err(too_many()) }
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value> {
        match self.input.eat(tag::TEXT) {
            true => visitor.visit_enum(StrDeserializer::new(self.input.text()?)),
            false => self.over_bridge(|it| it.deserialize_enum(name, variants, visitor)),
        }
    }
}

#[cold]
fn too_many() -> Error {
    Error::invalid("the save has more elements than the type has room for")
}

/// The elements of a list, up to its end.
struct List<'d, 'a>(&'d mut Decoder<'a>);

impl<'de> de::SeqAccess<'de> for List<'_, '_> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.0.input.0.first() == Some(&tag::END) {
            return Ok(None);
        }
        seed.deserialize(&mut *self.0).map(Some)
    }
}

/// A record that has exactly its type's fields.
struct Record<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Record<'_, '_> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.decoder).map(Some)
    }
}
