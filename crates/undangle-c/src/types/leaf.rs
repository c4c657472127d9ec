//! Values that have no parts, between C's form of them and a [`Value`].

use std::alloc::Layout;
use std::ffi::CStr;
use std::ptr::NonNull;
use std::slice;

use undangle::dynamic::AnyRef;
use undangle::reflect::{Kind, Schema, Value};
use undangle::{Entity, Error, Reflect, Result};

use super::{Type, Visit};
use crate::arguments::UndangleText;
use crate::handles::{UndangleEntity, UndangleRef};
use crate::lent;

/// The type of a value that has no parts.
#[derive(Clone, Copy)]
pub(super) enum Leaf {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    Entity,
    /// With its target.
    Ref(&'static Type),
    Text,
    /// With its capacity, which counts the zero.
    Chars(usize),
}

impl Leaf {
    pub(super) fn layout(self) -> Layout {
        match self {
            Self::Bool | Self::I8 | Self::U8 => Layout::new::<u8>(),
            Self::I16 | Self::U16 => Layout::new::<u16>(),
            Self::I32 | Self::U32 | Self::F32 => Layout::new::<u32>(),
            Self::I64 | Self::U64 | Self::F64 => Layout::new::<u64>(),
            Self::Entity => Layout::new::<UndangleEntity>(),
            Self::Ref(_) => Layout::new::<UndangleRef>(),
            Self::Text => Layout::new::<UndangleText>(),
            Self::Chars(capacity) => Layout::array::<u8>(capacity).expect("checked when defined"),
        }
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Bool => Kind::Bool,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Kind::Int,
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Kind::Int,
            Self::F32 | Self::F64 => Kind::Float,
            Self::Entity => Kind::Option(Schema::of::<Entity>()),
            Self::Ref(target) => Kind::Ref(target.descriptor.type_id()),
            Self::Text | Self::Chars(_) => Kind::Text,
        }
    }

    /// Reads a value of C's.
    ///
    /// # Safety
    /// `at` holds one of this type. It need not be aligned, since a struct may be packed.
    pub(super) unsafe fn decode(self, at: NonNull<u8>) -> Result<Value> {
        // SAFETY: the caller's promise. Any bits are a value of each type that is read.
        Ok(unsafe {
            match self {
                Self::Bool => Value::Bool(at.read() != 0),
                Self::I8 => Value::Int(at.cast::<i8>().read().into()),
                Self::I16 => Value::Int(at.cast::<i16>().read_unaligned().into()),
                Self::I32 => Value::Int(at.cast::<i32>().read_unaligned().into()),
                Self::I64 => Value::Int(at.cast::<i64>().read_unaligned().into()),
                Self::U8 => Value::Int(at.read().into()),
                Self::U16 => Value::Int(at.cast::<u16>().read_unaligned().into()),
                Self::U32 => Value::Int(at.cast::<u32>().read_unaligned().into()),
                Self::U64 => Value::Int(at.cast::<u64>().read_unaligned().into()),
                Self::F32 => Value::Float(at.cast::<f32>().read_unaligned().into()),
                Self::F64 => Value::Float(at.cast::<f64>().read_unaligned()),
                Self::Entity => {
                    let entity = at.cast::<UndangleEntity>().read_unaligned();
                    entity.optional()?.map_or(Value::Nil, Value::Entity)
                }
                Self::Ref(target) => decode_reference(at.cast().read_unaligned(), target)?,
                Self::Text => text(at.cast::<UndangleText>().read_unaligned().read("the text")?),
                Self::Chars(capacity) => {
                    let chars =
                        CStr::from_bytes_until_nul(slice::from_raw_parts(at.as_ptr(), capacity));
                    text(
                        chars
                            .map_err(|_| Error::invalid("its text does not end with a zero"))?
                            .to_bytes(),
                    )
                }
            }
        })
    }

    /// Gives `write` the address of a value in C's form, or fails if that cannot hold it.
    pub(super) fn encode(
        self,
        value: Value,
        write: impl FnOnce(NonNull<u8>) -> Result<()>,
    ) -> Result<()> {
        fn give<T>(mut value: T, write: impl FnOnce(NonNull<u8>) -> Result<()>) -> Result<()> {
            write(NonNull::from(&mut value).cast())
        }

        match self {
            Self::Bool => give(bool::from_value(value)?, write),
            Self::I8 => give(i8::from_value(value)?, write),
            Self::I16 => give(i16::from_value(value)?, write),
            Self::I32 => give(i32::from_value(value)?, write),
            Self::I64 => give(i64::from_value(value)?, write),
            Self::U8 => give(u8::from_value(value)?, write),
            Self::U16 => give(u16::from_value(value)?, write),
            Self::U32 => give(u32::from_value(value)?, write),
            Self::U64 => give(u64::from_value(value)?, write),
            Self::F32 => give(f32::from_value(value)?, write),
            Self::F64 => give(f64::from_value(value)?, write),
            Self::Entity => give(UndangleEntity::from(Option::<Entity>::from_value(value)?), write),
            Self::Ref(target) => give(encode_reference(&value, target)?, write),
            Self::Text => give(lent::text(&bytes(value)?), write),
            Self::Chars(capacity) => {
                let mut chars = bytes(value)?;
                if chars.len() >= capacity || chars.contains(&0) {
                    let most = capacity.saturating_sub(1);
                    let reason = format_args!(
                        "expected a string of at most {most} bytes, none of them zero"
                    );
                    return Err(Error::invalid(reason));
                }
                chars.resize(capacity, 0);
                write(NonNull::from(&mut chars[..]).cast())
            }
        }
    }
}

/// A save keeps a string that is not UTF-8 as it is.
fn text(bytes: &[u8]) -> Value {
    String::from_utf8(bytes.to_vec()).map_or_else(|it| Value::Bytes(it.into_bytes()), Value::Text)
}

fn bytes(value: Value) -> Result<Vec<u8>> {
    match value {
        Value::Bytes(bytes) => Ok(bytes),
        other => String::from_value(other).map(String::into_bytes),
    }
}

fn decode_reference(reference: UndangleRef, target: &'static Type) -> Result<Value> {
    let Some(entity) = reference.entity.optional()? else { return Ok(Value::Nil) };
    if reference.component != target.id {
        return Err(Error::invalid(format_args!(
            "the reference is not to a {}",
            target.descriptor
        )));
    }
    Ok(Value::Ref(AnyRef::foreign(&target.descriptor, None, entity, reference.instance)))
}

fn encode_reference(value: &Value, target: &Type) -> Result<UndangleRef> {
    match value {
        Value::Nil => Ok(UndangleRef::NULL),
        Value::Ref(reference) if reference.is_to(&target.descriptor) => Ok(UndangleRef {
            world: Visit::world(),
            entity: reference.entity().into(),
            instance: reference.number(),
            component: target.id,
        }),
        other => Err(other.mismatch(format_args!("a {} component", target.descriptor))),
    }
}
