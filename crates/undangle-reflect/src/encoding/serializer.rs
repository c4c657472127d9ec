//! From any serde type to the bytes of a save.

use serde::ser::{self, Serialize};
use undangle_storage::tickets::{Handle, redeem_ticket};
use undangle_storage::{Entity, Error, Result};

use super::encoder::Encoder;
use super::shapes::Path;
use super::wire::tag;
use crate::bridge::ordering::{
    EntityRank, collect_in_order, is_unordered, sorted, write_list, write_map,
};

macro_rules! serialize_integers {
    ($($method:ident($integer:ty))*) => {$(
        #[inline]
        fn $method(self, number: $integer) -> Result<()> {
            self.integer(number.into());
            Ok(())
        }
    )*};
}

impl Encoder {
    fn rank_of(&self, entity: Entity) -> EntityRank {
        (self.known_number(entity), self.chosen.get(&entity).copied())
    }

    /// Begins a record of one field, which has the variant's name.
    fn begin_variant(&mut self, name: &'static str) -> Result<()> {
        let path = self.shapes.step(Path::EMPTY, name);
        self.output.byte(tag::RECORD);
        self.output.raw(&self.shapes.number_of_path(path)?.to_le_bytes());
        self.descend()
    }

    #[inline]
    fn begin(&mut self, variant: Option<&'static str>, header: &[u8]) -> Result<Compound<'_>> {
        let outer_depth = self.depth;
        if let Some(name) = variant {
            self.begin_variant(name)?;
        }
        self.descend()?;
        self.output.raw(header);
        Ok(Compound { start: self.output.0.len(), encoder: self, outer_depth, names: Path::EMPTY })
    }
}

/// A record's shape is known only at its end, and is filled in then.
const RECORD_HEADER: &[u8] = &[tag::RECORD, 0, 0];

impl<'e> ser::Serializer for &'e mut Encoder {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Compound<'e>;
    type SerializeTuple = Compound<'e>;
    type SerializeTupleStruct = Compound<'e>;
    type SerializeTupleVariant = Compound<'e>;
    type SerializeMap = Compound<'e>;
    type SerializeStruct = Compound<'e>;
    type SerializeStructVariant = Compound<'e>;

    serialize_integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
    }

    /// The upper half, which is beyond every other whole number, goes as decimal text.
    fn serialize_u128(self, number: u128) -> Result<()> {
        match i128::try_from(number) {
            Ok(number) => self.serialize_i128(number),
            Err(_) => self.collect_str(&number),
        }
    }

    #[inline]
    fn serialize_bool(self, boolean: bool) -> Result<()> {
        self.output.byte(if boolean { tag::TRUE } else { tag::FALSE });
        Ok(())
    }

    #[inline]
    fn serialize_f32(self, number: f32) -> Result<()> {
        let number = if number.is_nan() && self.has_one_nan { f32::NAN } else { number };
        let [a, b, c, d] = number.to_le_bytes();
        self.output.raw(&[tag::F32, a, b, c, d]);
        Ok(())
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Result<()> {
        let number = if number.is_nan() && self.has_one_nan { f64::NAN } else { number };
        let mut bytes = [tag::F64; 9];
        bytes[1..].copy_from_slice(&number.to_le_bytes());
        self.output.raw(&bytes);
        Ok(())
    }

    fn serialize_char(self, letter: char) -> Result<()> {
        self.serialize_str(letter.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result<()> {
        self.text(tag::TEXT, text.as_bytes());
        Ok(())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<()> {
        match redeem_ticket(bytes) {
            Some(Handle::Entity(entity)) => self.entity(entity),
            Some(Handle::Ref(reference)) => self.instance(reference),
            None => self.text(tag::BYTES, bytes),
        }
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, content: &T) -> Result<()> {
        self.some(|encoder| content.serialize(encoder))
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.output.byte(tag::NIL);
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Result<()> {
        self.serialize_str(name)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, content: &T) -> Result<()> {
        self.nested(|encoder| content.serialize(encoder))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        content: &T,
    ) -> Result<()> {
        self.begin_variant(name)?;
        content.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'e>> {
        self.begin(None, &[tag::LIST])
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Compound<'e>> {
        self.begin(None, &[tag::LIST])
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound<'e>> {
        self.begin(None, &[tag::LIST])
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Compound<'e>> {
        self.begin(Some(name), &[tag::LIST])
    }

    collect_in_order!();

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'e>> {
        self.begin(None, &[tag::MAP])
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound<'e>> {
        self.begin(None, RECORD_HEADER)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Compound<'e>> {
        self.begin(Some(name), RECORD_HEADER)
    }
}

/// A list, a map or a record being written.
pub struct Compound<'e> {
    encoder: &'e mut Encoder,
    /// Where its parts begin.
    start: usize,
    outer_depth: usize,
    names: Path,
}

impl Compound<'_> {
    #[inline]
    fn end_list(self) -> Result<()> {
        self.encoder.depth = self.outer_depth;
        self.encoder.output.byte(tag::END);
        Ok(())
    }

    #[inline]
    fn end_record(self) -> Result<()> {
        self.encoder.depth = self.outer_depth;
        let shape = self.encoder.shapes.number_of_path(self.names)?;
        self.encoder.output.0[self.start - 2..self.start].copy_from_slice(&shape.to_le_bytes());
        Ok(())
    }
}

macro_rules! implement_lists {
    ($($Trait:ident: $($method:ident)*,)*) => {$(
        impl ser::$Trait for Compound<'_> {
            type Ok = ();
            type Error = Error;

            $(
                #[inline]
                fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                    value.serialize(&mut *self.encoder)
                }
            )*

            #[inline]
            fn end(self) -> Result<()> {
                self.end_list()
            }
        }
    )*};
}

implement_lists! {
    SerializeSeq: serialize_element,
    SerializeTuple: serialize_element,
    SerializeTupleStruct: serialize_field,
    SerializeTupleVariant: serialize_field,
    SerializeMap: serialize_key serialize_value,
}

macro_rules! implement_records {
    ($($Trait:ident)*) => {$(
        impl ser::$Trait for Compound<'_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
                self.names = self.encoder.shapes.step(self.names, name);
                value.serialize(&mut *self.encoder).map_err(|error| error.in_field(name))
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.end_record()
            }
        }
    )*};
}

implement_records!(SerializeStruct SerializeStructVariant);
