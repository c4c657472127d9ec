//! Reading the values of a save.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use undangle_storage::tickets::TicketScope;
use undangle_storage::{AnyRef, Entity, Result, grow_to};

use super::shapes::Shape;
use super::wire::{Input, damaged, tag};
use crate::bridge::Reader;
use crate::value::{Value, deeper};

/// What the numbers in values stand for.
#[derive(Default)]
pub struct Legend {
    /// The entities, by number.
    pub entities: Arc<Vec<Entity>>,
    /// The references to components, by number.
    pub instances: Vec<AnyRef>,
    /// The shapes of records, by number.
    pub shapes: Vec<Shape>,
    /// How many tables there are.
    pub table_count: usize,
}

/// Reads values one after another.
pub struct Decoder<'a> {
    /// What is still to be read.
    pub input: Input<'a>,
    legend: &'a Legend,
    pub(crate) reader: &'a Reader<'a>,
    depth: usize,
    /// By shape: the list of fields that was last found to equal it.
    matches: Vec<Option<&'static [&'static str]>>,
}

impl<'a> Decoder<'a> {
    /// A decoder of `bytes`. `reader` takes the values that are not exactly as their types expect.
    pub fn new(bytes: &'a [u8], legend: &'a Legend, reader: &'a Reader<'a>) -> Self {
        Self { input: Input(bytes), legend, reader, depth: 0, matches: Vec::new() }
    }

    /// Reads one serde type.
    pub fn deserialize<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.deserialize_in(&TicketScope::open())
    }

    /// The same in a scope that serves many values.
    // `T::deserialize` is called with this in one place only, which lets it be inlined.
    #[inline(always)]
    pub(crate) fn deserialize_in<T: DeserializeOwned>(&mut self, _: &TicketScope) -> Result<T> {
        let start = self.input;
        T::deserialize(&mut *self).or_else(|_| self.deserialize_carefully(start))
    }

    /// Reads a value again over the bridge, which fills in new fields and says where a fault is.
    #[cold]
    fn deserialize_carefully<T: DeserializeOwned>(&mut self, start: Input<'a>) -> Result<T> {
        self.input = start;
        self.reader.read(&self.value()?)
    }

    #[inline(always)]
    pub(crate) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth = deeper(self.depth)?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// The number and the names of the record whose tag has just been read.
    #[inline]
    pub(crate) fn shape(&mut self) -> Result<(usize, &'a [Arc<str>])> {
        let number = usize::from(u16::from_le_bytes(self.input.array()?));
        let names = self.legend.shapes.get(number).ok_or_else(|| damaged("a shape is missing"))?;
        Ok((number, names))
    }

    /// Whether a shape has exactly these fields, in this order.
    #[inline]
    pub(crate) fn is_exactly(&mut self, shape: usize, fields: &'static [&'static str]) -> bool {
        let is_known =
            matches!(self.matches.get(shape), Some(&Some(it)) if std::ptr::eq(it, fields));
        is_known || self.compare(shape, fields)
    }

    fn compare(&mut self, shape: usize, fields: &'static [&'static str]) -> bool {
        let is_equal =
            self.legend.shapes[shape].iter().map(|name| &**name).eq(fields.iter().copied());
        if is_equal {
            *grow_to(&mut self.matches, shape, || None) = Some(fields);
        }
        is_equal
    }

    #[inline]
    pub(crate) fn entity(&mut self) -> Result<Entity> {
        Ok(self.legend.entities[self.input.below(self.legend.entities.len())? as usize])
    }

    pub(crate) fn instance(&mut self) -> Result<AnyRef> {
        Ok(self.legend.instances[self.input.below(self.legend.instances.len())? as usize])
    }

    /// Reads one value of any type.
    pub fn value(&mut self) -> Result<Value> {
        Ok(match self.input.byte()? {
            tag::NIL => Value::Nil,
            tag::FALSE => Value::Bool(false),
            tag::TRUE => Value::Bool(true),
            tag::WHOLE => Value::Int(self.input.number()?),
            tag::NEGATIVE => Value::Int(!self.input.number::<i128>()?),
            tag::F32 => Value::Float(f32::from_le_bytes(self.input.array()?).into()),
            tag::F64 => Value::Float(self.input.float()?),
            tag::TEXT => Value::Text(self.input.text()?.to_owned()),
            tag::BYTES => Value::Bytes(self.input.bytes()?.to_owned()),
            tag::SOME => Value::Some(Box::new(self.nested(Self::value)?)),
            tag::LIST => Value::List(self.until_end(Self::value)?),
            tag::MAP => Value::Map(self.until_end(|this| Ok((this.value()?, this.value()?)))?),
            tag::RECORD => {
                let (_, names) = self.shape()?;
                let field = |this: &mut Self, name: &Arc<str>| Ok((name.clone(), this.value()?));
                Value::Fields(self.nested(|this| names.iter().map(|it| field(this, it)).collect())?)
            }
            tag::ENTITY => Value::Entity(self.entity()?),
            tag::INSTANCE => Value::Ref(self.instance()?),
            tag::TABLE => Value::Table(self.input.below(self.legend.table_count)?.into()),
            other => return Err(damaged(format_args!("no value begins with the byte {other}"))),
        })
    }

    fn until_end<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.nested(|this| {
            std::iter::from_fn(|| (!this.input.eat(tag::END)).then(|| read(this))).collect()
        })
    }
}
