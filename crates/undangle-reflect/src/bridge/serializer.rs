//! From any serde type to a [`Value`].

use serde::ser::{self, Serialize};
use undangle_storage::tickets::{TicketScope, redeem_ticket};
use undangle_storage::{Entity, Error, Result};

use super::ordering::{EntityRank, collect_in_order, is_unordered, sorted, write_list, write_map};
use crate::value::{Value, deeper};

impl Value {
    /// Converts a serde type. References inside it stay references.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value};
    /// let orc = World::new().spawn(());
    /// let value = Value::from_serde(&(orc, 3))?;
    /// assert_eq!(value, Value::List(vec![Value::Entity(orc), Value::Int(3)]));
    /// assert_eq!(value.into_serde::<(Entity, u8)>()?, (orc, 3));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn from_serde(data: &(impl Serialize + ?Sized)) -> Result<Self> {
        let _scope = TicketScope::open();
        data.serialize(Serializer { depth: 0 })
    }
}

#[derive(Clone, Copy)]
struct Serializer {
    depth: usize,
}

impl Serializer {
    /// No numbers are known here, and slots are as good as any.
    fn rank_of(self, entity: Entity) -> EntityRank {
        (Some(entity.index() as u32), None)
    }

    fn nested(self) -> Result<Self> {
        Ok(Self { depth: deeper(self.depth)? })
    }

    fn compound(self, variant: Option<&'static str>) -> Result<Compound> {
        Ok(Compound { inner: self.nested()?, variant, keys: Vec::new(), values: Vec::new() })
    }
}

macro_rules! serialize_scalars {
    ($($method:ident($scalar:ty) => $variant:ident,)*) => {$(
        #[inline]
        fn $method(self, scalar: $scalar) -> Result<Value> {
            Ok(Value::$variant(scalar.into()))
        }
    )*};
}

impl ser::Serializer for Serializer {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Compound;
    type SerializeTuple = Compound;
    type SerializeTupleStruct = Compound;
    type SerializeTupleVariant = Compound;
    type SerializeMap = Compound;
    type SerializeStruct = Compound;
    type SerializeStructVariant = Compound;

    serialize_scalars! {
        serialize_bool(bool) => Bool,
        serialize_i8(i8) => Int,
        serialize_i16(i16) => Int,
        serialize_i32(i32) => Int,
        serialize_i64(i64) => Int,
        serialize_i128(i128) => Int,
        serialize_u8(u8) => Int,
        serialize_u16(u16) => Int,
        serialize_u32(u32) => Int,
        serialize_u64(u64) => Int,
        serialize_f32(f32) => Float,
        serialize_f64(f64) => Float,
        serialize_char(char) => Text,
        serialize_str(&str) => Text,
    }

    /// The upper half, which is beyond every other whole number, goes as decimal text.
    fn serialize_u128(self, number: u128) -> Result<Value> {
        Ok(number.try_into().map_or_else(|_| Value::Text(number.to_string()), Value::Int))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Value> {
        let numbers = || Value::List(bytes.iter().map(|&byte| Value::Int(byte.into())).collect());
        Ok(redeem_ticket(bytes).map_or_else(numbers, Value::from))
    }

    #[inline]
    fn serialize_none(self) -> Result<Value> {
        Ok(Value::Nil)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, content: &T) -> Result<Value> {
        content.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Result<Value> {
        Ok(Value::Nil)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Value> {
        Ok(Value::Nil)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Result<Value> {
        self.serialize_str(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        content: &T,
    ) -> Result<Value> {
        content.serialize(self.nested()?)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        content: &T,
    ) -> Result<Value> {
        Ok(Value::variant(name, content.serialize(self.nested()?)?))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound> {
        self.compound(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound> {
        self.compound(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound> {
        self.compound(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Compound> {
        self.compound(Some(name))
    }

    collect_in_order!();

    fn serialize_map(self, _: Option<usize>) -> Result<Compound> {
        self.compound(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound> {
        self.compound(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Compound> {
        self.compound(Some(name))
    }
}

/// A list or a map being filled. A list has no keys.
struct Compound {
    inner: Serializer,
    variant: Option<&'static str>,
    keys: Vec<Value>,
    values: Vec<Value>,
}

impl Compound {
    fn add(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.values.push(value.serialize(self.inner)?);
        Ok(())
    }

    fn finish(self) -> Result<Value> {
        let content = match self.keys.is_empty() {
            true => Value::List(self.values),
            false => Value::Map(self.keys.into_iter().zip(self.values).collect()),
        };
        Ok(match self.variant {
            Some(name) => Value::variant(name, content),
            None => content,
        })
    }
}

macro_rules! implement_compound {
    ($($Trait:ident::$method:ident($($key:ident)?),)*) => {$(
        impl ser::$Trait for Compound {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<()> {
                $(self.keys.push(Value::Text($key.to_owned()));)?
                self.add(value)
            }

            fn end(self) -> Result<Value> {
                self.finish()
            }
        }
    )*};
}

implement_compound! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name),
}

impl ser::SerializeMap for Compound {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.keys.push(key.serialize(self.inner)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.add(value)
    }

    fn end(self) -> Result<Value> {
        self.finish()
    }
}
