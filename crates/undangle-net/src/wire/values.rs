//! The values of parts and events. Each is a tag and then its content, but a part has its numbers
//! [apart](Packed).

use std::sync::Arc;

use undangle::dynamic::AnyRef;
use undangle::reflect::{MAX_DEPTH, Value};
use undangle::{Entity, Result};

use super::{Id, MAX_ITEM, Numbers, Packed, PartNumber, Put, Reader};
use crate::errors::{invalid, malformed, over_limit};

const NIL: usize = 0;
const FALSE: usize = 1;
const TRUE: usize = 2;
/// This and the next are for integers that an `i64` cannot hold.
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
const INTEGER: usize = 14;
/// A float, as a multiple of its part's precision.
const STEPS: usize = 15;
/// A struct has its shape's number added to its tag.
const FIELDS: usize = 16;

/// Beyond this many steps, a float is coarser than they are.
const MAX_STEPS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The names of a struct's fields, which a connection carries once.
pub(crate) type Shape = Arc<[Arc<str>]>;

/// Scripts cannot be given those, and a Rust listener would try to read bytes as a handle.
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

/// Encodes a part, whose floats are rounded to multiples of `precision`.
pub(crate) fn encode_part(
    data: &Value,
    precision: Option<f64>,
    refs: &mut impl RefEncoder,
    scratch: &mut Vec<u8>,
) -> Result<Packed> {
    let mut numbers = Numbers::default();
    scratch.clear();
    Encoder { refs, out: scratch, numbers: Some(&mut numbers), precision }.value(data, 0)?;
    Ok(Packed { layout: scratch[..].into(), numbers })
}

/// Appends an event's data to `out`.
pub(crate) fn encode_event(
    data: &Value,
    refs: &mut impl RefEncoder,
    out: &mut Vec<u8>,
) -> Result<()> {
    Encoder { refs, out, numbers: None, precision: None }.value(data, 0)
}

pub(crate) fn decode_part(
    value: &Packed,
    precision: Option<f64>,
    refs: &mut impl RefDecoder,
) -> Result<Value> {
    let mut reader = Reader::new(&value.layout);
    let data = Decoder::new(&mut reader, Some(&value.numbers.bits), precision, refs).value(0)?;
    reader.finish().map(|()| data)
}

pub(crate) fn decode_event(reader: &mut Reader<'_>, refs: &mut impl RefDecoder) -> Result<Value> {
    Decoder::new(reader, None, None, refs).value(0)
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
    refs: &'a mut N,
    out: &'a mut Vec<u8>,
    /// Where a part's numbers go. An event has its own in line.
    numbers: Option<&'a mut Numbers>,
    precision: Option<f64>,
}

impl<N: RefEncoder> Encoder<'_, N> {
    fn tag(&mut self, tag: usize) -> &mut Vec<u8> {
        self.out.put_size(tag);
        self.out
    }

    fn value(&mut self, data: &Value, depth: usize) -> Result<()> {
        let depth = deeper(depth)?;
        match data {
            Value::Fields(_) | Value::Bytes(_) | Value::Some(_) if self.numbers.is_none() => {
                return Err(invalid(NOT_IN_EVENTS));
            }
            Value::Nil => self.out.put_size(NIL),
            Value::Bool(boolean) => self.out.put_size(if *boolean { TRUE } else { FALSE }),
            Value::Int(number) => self.integer(*number),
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

    fn integer(&mut self, number: i128) {
        match i64::try_from(number) {
            Ok(small) => self.number(INTEGER, small.cast_unsigned()),
            Err(_) if number > 0 => self.tag(NATURAL).put_number(number.cast_unsigned()),
            Err(_) => self.tag(NEGATIVE).put_number((!number).cast_unsigned()),
        }
    }

    fn float(&mut self, number: f64) {
        let steps = self.precision.map(|precision| (number / precision).round());
        let narrow = number as f32;
        if let Some(steps) = steps.filter(|steps| steps.abs() < MAX_STEPS) {
            self.number(STEPS, (steps as i64).cast_unsigned());
        } else if f64::from(narrow).to_bits() == number.to_bits() {
            self.number(FLOAT_32, narrow.to_bits().into());
        } else {
            self.number(FLOAT_64, number.to_bits());
        }
    }

    fn number(&mut self, tag: usize, bits: u64) {
        self.out.put_size(tag);
        match &mut self.numbers {
            Some(numbers) => numbers.bits.push(bits),
            None => self.out.put_signed(bits),
        }
    }
}

struct Decoder<'a, 'b, R> {
    reader: &'a mut Reader<'b>,
    /// Those of a part that are still to be read.
    numbers: Option<&'a [u64]>,
    precision: Option<f64>,
    refs: &'a mut R,
    /// How many more values there may be. Containers draw on it before they allocate.
    allowance: usize,
}

impl<'a, 'b, R: RefDecoder> Decoder<'a, 'b, R> {
    fn new(
        reader: &'a mut Reader<'b>,
        numbers: Option<&'a [u64]>,
        precision: Option<f64>,
        refs: &'a mut R,
    ) -> Self {
        // Each value takes at least a byte.
        let allowance = reader.rest().len().min(MAX_ITEM);
        Self { reader, numbers, precision, refs, allowance }
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        let depth = deeper(depth)?;
        Ok(match self.reader.number()? {
            BYTES | SOME | FIELDS.. if self.numbers.is_none() => {
                return Err(malformed(NOT_IN_EVENTS));
            }
            NIL => Value::Nil,
            FALSE => Value::Bool(false),
            TRUE => Value::Bool(true),
            NATURAL => Value::Int(self.reader.number()?),
            NEGATIVE => Value::Int(!self.reader.number::<i128>()?),
            INTEGER => Value::Int(self.number()?.cast_signed().into()),
            FLOAT_32 => Value::Float(f32::from_bits(self.number()? as u32).into()),
            FLOAT_64 => Value::Float(f64::from_bits(self.number()?)),
            STEPS => Value::Float(self.steps()?),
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

    fn number(&mut self) -> Result<u64> {
        let Some(numbers) = &mut self.numbers else { return self.reader.signed() };
        numbers.split_off_first().copied().ok_or_else(|| malformed("a value lacks a number"))
    }

    fn steps(&mut self) -> Result<f64> {
        let precision = self.precision.ok_or_else(|| malformed("a value is of an unknown kind"))?;
        let steps = self.number()?.cast_signed() as f64;
        // Three steps of 0.1 are to be 0.3, which multiplying would miss.
        Ok(if precision < 1.0 { steps / precision.recip() } else { steps * precision })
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
