//! The values of parts and events. Each is a tag and then its content.

use std::sync::Arc;

use undangle::dynamic::AnyRef;
use undangle::reflect::{MAX_DEPTH, Value};
use undangle::{Entity, Result};

use super::{Id, MAX_ITEM, PartNumber, Put, Reader};
use crate::errors::{invalid, malformed, over_limit};

const NIL: usize = 0;
const FALSE: usize = 1;
const TRUE: usize = 2;
const NATURAL: usize = 3;
const NEGATIVE: usize = 4;
const FLOAT_32: usize = 5;
const FLOAT_64: usize = 6;
const TEXT: usize = 7;
const BYTES: usize = 8;
const ENTITY: usize = 9;
const INSTANCE: usize = 10;
const LIST: usize = 11;
const MAP: usize = 12;
const SOME: usize = 13;
/// A struct has its shape's number added to its tag.
const FIELDS: usize = 14;

/// The names of a struct's fields, which a connection carries once.
pub(crate) type Shape = Arc<[Arc<str>]>;

/// What a value is part of, which decides the forms that it may have.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    /// An entity's part, which has every form that a save has.
    Part,
    /// An event's data, which has no [`Value::Fields`], [`Value::Bytes`] or [`Value::Some`].
    /// Scripts cannot be given those, and a Rust listener would try to read bytes as a handle.
    Event,
}

const NOT_IN_EVENTS: &str = "an event's data cannot hold `Value::Fields`, `Bytes` or `Some`";

/// A reference to a component, in the server's terms.
#[derive(Clone, Copy)]
pub(crate) struct InstanceName {
    pub(crate) id: Id,
    pub(crate) part: PartNumber,
    /// The instance's number, or `None` if it is known to have ended.
    pub(crate) number: Option<u32>,
}

/// Turns what means something only in this world into what crosses.
pub(crate) trait RefEncoder {
    fn entity(&mut self, entity: Entity) -> Result<Id>;
    fn instance(&mut self, instance: AnyRef) -> Result<InstanceName>;

    /// Numbers a set of field names. Only parts have any.
    fn shape(&mut self, _: &[(Arc<str>, Value)]) -> Result<usize> {
        Err(invalid(NOT_IN_EVENTS))
    }
}

/// The inverse of [`RefEncoder`].
pub(crate) trait RefDecoder {
    fn entity(&mut self, id: Id) -> Result<Entity>;
    fn instance(&mut self, name: InstanceName) -> Result<AnyRef>;

    /// Finds a set of field names. Only parts have any.
    fn shape(&self, _: usize) -> Option<Shape> {
        None
    }
}

/// Appends a value to `out`.
pub(crate) fn encode(
    data: &Value,
    content: Content,
    refs: &mut impl RefEncoder,
    out: &mut Vec<u8>,
) -> Result<()> {
    Encoder { content, refs, out }.value(data, 0)
}

/// Reads one value.
pub(crate) fn decode(
    reader: &mut Reader<'_>,
    content: Content,
    refs: &mut impl RefDecoder,
) -> Result<Value> {
    // Each value takes at least a byte.
    let allowance = reader.rest().len().min(MAX_ITEM);
    Decoder { content, reader, refs, allowance }.value(0)
}

/// Gives the depth one level further in. Decoding recurses before the world sees a value, so it
/// needs a bound of its own.
fn deeper(depth: usize) -> Result<usize> {
    if depth > MAX_DEPTH {
        return Err(over_limit(format_args!("a value may nest at most {MAX_DEPTH} deep")));
    }
    Ok(depth + 1)
}

struct Encoder<'a, N> {
    content: Content,
    refs: &'a mut N,
    out: &'a mut Vec<u8>,
}

impl<N: RefEncoder> Encoder<'_, N> {
    fn tag(&mut self, tag: usize) -> &mut Vec<u8> {
        self.out.put_size(tag);
        self.out
    }

    fn value(&mut self, data: &Value, depth: usize) -> Result<()> {
        let depth = deeper(depth)?;
        match data {
            Value::Fields(_) | Value::Bytes(_) | Value::Some(_)
                if self.content == Content::Event =>
            {
                return Err(invalid(NOT_IN_EVENTS));
            }
            Value::Nil => self.out.put_size(NIL),
            Value::Bool(boolean) => self.out.put_size(if *boolean { TRUE } else { FALSE }),
            Value::Int(number @ 0..) => self.tag(NATURAL).put_number(number.cast_unsigned()),
            Value::Int(number) => self.tag(NEGATIVE).put_number((!number).cast_unsigned()),
            Value::Float(number) => self.float(*number),
            Value::Text(text) => self.tag(TEXT).put_text(text),
            Value::Bytes(bytes) => self.tag(BYTES).put_bytes(bytes),
            Value::Entity(entity) => {
                let id = self.refs.entity(*entity)?;
                self.tag(ENTITY).put_number(id);
            }
            Value::Ref(instance) => {
                let InstanceName { id, part, number } = self.refs.instance(*instance)?;
                self.tag(INSTANCE).put_number(id);
                self.out.put_size(part);
                self.out.put_number(number.map_or(0, |number| u64::from(number) + 1));
            }
            Value::List(elements) => {
                self.tag(LIST).put_size(elements.len());
                elements.iter().try_for_each(|element| self.value(element, depth))?;
            }
            Value::Map(entries) => {
                self.tag(MAP).put_size(entries.len());
                for (key, value) in entries {
                    self.value(key, depth)?;
                    self.value(value, depth)?;
                }
            }
            Value::Some(content) => {
                self.out.put_size(SOME);
                self.value(content, depth)?;
            }
            Value::Fields(fields) => {
                self.out.put_size(FIELDS + self.refs.shape(fields)?);
                for (name, value) in fields {
                    self.value(value, depth).map_err(|error| error.in_field(name))?;
                }
            }
            _ => return Err(invalid("it holds a kind of value that cannot cross")),
        }
        Ok(())
    }

    fn float(&mut self, number: f64) {
        let narrow = number as f32;
        if f64::from(narrow).to_bits() == number.to_bits() {
            self.tag(FLOAT_32).extend(narrow.to_le_bytes());
        } else {
            self.tag(FLOAT_64).extend(number.to_le_bytes());
        }
    }
}

struct Decoder<'a, 'b, R> {
    content: Content,
    reader: &'a mut Reader<'b>,
    refs: &'a mut R,
    /// How many more values there may be. Containers draw on it before they allocate.
    allowance: usize,
}

impl<R: RefDecoder> Decoder<'_, '_, R> {
    fn value(&mut self, depth: usize) -> Result<Value> {
        let depth = deeper(depth)?;
        Ok(match self.reader.number()? {
            BYTES | SOME | FIELDS.. if self.content == Content::Event => {
                return Err(malformed(NOT_IN_EVENTS));
            }
            NIL => Value::Nil,
            FALSE => Value::Bool(false),
            TRUE => Value::Bool(true),
            NATURAL => Value::Int(self.reader.number()?),
            NEGATIVE => Value::Int(!self.reader.number::<i128>()?),
            FLOAT_32 => Value::Float(f32::from_le_bytes(self.reader.array()?).into()),
            FLOAT_64 => Value::Float(f64::from_le_bytes(self.reader.array()?)),
            TEXT => Value::Text(self.reader.text()?.to_owned()),
            BYTES => Value::Bytes(self.reader.bytes()?.to_vec()),
            ENTITY => Value::Entity(self.refs.entity(self.reader.number()?)?),
            INSTANCE => Value::Ref(self.instance()?),
            LIST => {
                let len = self.reader.number()?;
                Value::List(self.repeat(len, |decoder, _| decoder.value(depth))?)
            }
            MAP => {
                let len = self.reader.number()?;
                Value::Map(self.repeat(len, |it, _| Ok((it.value(depth)?, it.value(depth)?)))?)
            }
            SOME => {
                self.allow(1)?;
                Value::Some(Box::new(self.value(depth)?))
            }
            tag => {
                let names = self.refs.shape(tag - FIELDS);
                let names = names.ok_or_else(|| malformed("a value is of an unknown kind"))?;
                let field = |it: &mut Self, n: usize| Ok((names[n].clone(), it.value(depth)?));
                Value::Fields(self.repeat(names.len(), field)?)
            }
        })
    }

    fn instance(&mut self) -> Result<AnyRef> {
        let (id, part) = (self.reader.number()?, self.reader.number()?);
        let number = self.reader.number::<u64>()?.checked_sub(1);
        let number = number.and_then(|number| number.try_into().ok());
        self.refs.instance(InstanceName { id, part, number })
    }

    fn allow(&mut self, count: usize) -> Result<()> {
        let left = self.allowance.checked_sub(count);
        self.allowance = left.ok_or_else(|| malformed("a value claims too many elements"))?;
        Ok(())
    }

    fn repeat<T>(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Self, usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.allow(count)?;
        let mut items = Vec::with_capacity(count);
        for position in 0..count {
            items.push(read(self, position)?);
        }
        Ok(items)
    }
}
