//! From the bytes of a save to any serde type, which may have changed since.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, Visitor};
use serde::forward_to_deserialize_any;

use super::decoder::Decoder;
use super::entries::Keys;
use super::wire::{damaged, tag};
use crate::reflect::{Value, issue_ticket};
use crate::{Error, Result};

pub(super) type Fields = &'static [&'static str];

/// The type that was asked for is nearly always the one that is there, so that is tried first.
macro_rules! deserialize_floats {
    ($($method:ident: $tag:ident => $visit:ident($float:ty),)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.input.0.split_first_chunk::<{ 1 + size_of::<$float>() }>() {
                Some((&[tag::$tag, ref bytes @ ..], rest)) => {
                    self.input.0 = rest;
                    visitor.$visit(<$float>::from_le_bytes(*bytes))
                }
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

macro_rules! deserialize_integers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.integer(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Decoder<'_> {
    type Error = Error;

    #[inline(never)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    deserialize_floats! {
        deserialize_f32: F32 => visit_f32(f32),
        deserialize_f64: F64 => visit_f64(f64),
    }

    deserialize_integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.input.eat(tag::TEXT) {
            true => visitor.visit_u128(self.input.text()?.parse().map_err(Error::invalid)?),
            false => self.integer(visitor),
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

    /// It may have had fields once.
    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if !self.input.eat(tag::NIL) {
            self.deserialize_struct(name, &[], IgnoredAny)?;
        }
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.nested(|this| visitor.visit_newtype_struct(this))
    }

    #[inline(always)]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.input.eat(tag::LIST) { self.list(visitor) } else { self.other_than_list(visitor) }
    }

    #[inline(always)]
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

    /// A script cannot tell a list from a map whose keys are 1, 2, 3.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.input.eat(tag::LIST) {
            true => self.entries(Keys::Counted(0), None, visitor),
            false => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value> {
        if !self.input.eat(tag::RECORD) {
            return self.struct_from_other(name, fields, visitor);
        }
        let (shape, names) = self.shape()?;
        if self.is_careful || !self.is_exactly(shape, fields) {
            return self.struct_by_name(Keys::Named(names), name, fields, visitor);
        }
        self.nested(|decoder| {
            let mut record = Record { decoder, left: fields.len() };
            let value = visitor.visit_seq(&mut record)?;
            if record.left == 0 { Ok(value) } else { Err(too_many()) }
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: Fields, visitor: V) -> Result<V::Value> {
        if self.input.eat(tag::TEXT) {
            return visitor.visit_enum(StrDeserializer::new(self.input.text()?));
        }
        let is_map = self.input.0.starts_with(&[tag::MAP, tag::TEXT]);
        let name = match self.input.byte()? {
            tag::MAP if is_map => self.input.byte().and_then(|_| self.input.text())?,
            tag::RECORD => match self.shape()? {
                (_, [name]) => name,
                _ => return Err(not_a_variant()),
            },
            _ => return Err(not_a_variant()),
        };
        let value = self.nested(|decoder| visitor.visit_enum(Variant { decoder, name }))?;
        if is_map && !self.input.eat(tag::END) { Err(not_a_variant()) } else { Ok(value) }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.data().and_then(|_| visitor.visit_unit())
    }

    forward_to_deserialize_any! { bool char str string bytes byte_buf unit identifier }
}

fn visit_integer<'de, V: Visitor<'de>>(number: i128, visitor: V) -> Result<V::Value> {
    match (u64::try_from(number), i64::try_from(number)) {
        (Ok(unsigned), _) => visitor.visit_u64(unsigned),
        (_, Ok(signed)) => visitor.visit_i64(signed),
        _ => visitor.visit_i128(number),
    }
}

#[cold]
pub(super) fn too_many() -> Error {
    Error::invalid("the save has more elements than the type has room for")
}

#[cold]
fn not_a_variant() -> Error {
    Error::invalid("expected a variant of an enum")
}

impl Decoder<'_> {
    /// Any value but a list. Those are read in one place only, which lets their visitors be inlined.
    #[inline(never)]
    fn other_than_list<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match self.input.byte()? {
            tag::NIL => visitor.visit_unit(),
            tag::FALSE => visitor.visit_bool(false),
            tag::TRUE => visitor.visit_bool(true),
            tag::WHOLE => visit_integer(self.input.number()?, visitor),
            tag::NEGATIVE => visit_integer(!self.input.number::<i128>()?, visitor),
            tag::F32 => visitor.visit_f32(f32::from_le_bytes(self.input.array()?)),
            tag::F64 => visitor.visit_f64(self.input.float()?),
            tag::TEXT => visitor.visit_str(self.input.text()?),
            tag::BYTES => visitor.visit_bytes(self.input.bytes()?),
            tag::SOME => self.nested(|this| visitor.visit_some(this)),
            tag::MAP => self.entries(Keys::Listed, None, visitor),
            tag::RECORD => {
                let (_, names) = self.shape()?;
                self.entries(Keys::Named(names), None, visitor)
            }
            tag::ENTITY => visitor.visit_bytes(&issue_ticket(Value::Entity(self.entity()?))),
            tag::INSTANCE => {
                visitor.visit_bytes(&issue_ticket(Value::Ref(self.instance()?.for_rust())))
            }
            tag::TABLE => Err(Error::invalid("a script's table is in the place of a Rust value")),
            other => Err(damaged(format_args!("no value begins with the byte {other}"))),
        }
    }

    /// A float with no fraction counts too, as it does in Lua.
    #[inline]
    fn integer<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match self.input.peek()? {
            tag::WHOLE => {
                self.input.byte().and_then(|_| visit_integer(self.input.number()?, visitor))
            }
            tag::F32 | tag::F64 => match self.data()? {
                super::Data::Float(number) if number.fract() == 0.0 => {
                    visit_integer(number as i128, visitor)
                }
                _ => Err(Error::invalid("expected a whole number, got a fraction")),
            },
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline(always)]
    fn list<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        let value = self.nested(|decoder| visitor.visit_seq(List { decoder, position: 0 }))?;
        if self.input.eat(tag::END) { Ok(value) } else { Err(too_many()) }
    }
}

struct List<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    position: usize,
}

impl<'de> de::SeqAccess<'de> for List<'_, '_> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.decoder.input.0.first() == Some(&tag::END) {
            return Ok(None);
        }
        self.position += 1;
        let element = seed.deserialize(&mut *self.decoder);
        element.map(Some).map_err(|error| error.in_element(self.position - 1))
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

/// A variant with content.
struct Variant<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    name: &'a str,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        seed.deserialize(StrDeserializer::new(self.name)).map(|variant| (variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        Err(Error::invalid(format_args!("the variant {} no longer has content", self.name)))
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.decoder).map_err(|error| error.in_field(self.name))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.decoder.deserialize_seq(visitor).map_err(|error| error.in_field(self.name))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Fields, visitor: V) -> Result<V::Value> {
        let value = self.decoder.deserialize_struct("a variant", fields, visitor);
        value.map_err(|error| error.in_field(self.name))
    }
}
