//! Reading the values of a save.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::filler::{Defaults, Gap};
use super::shapes::Shape;
use super::wire::{Input, damaged, tag};
use super::{Data, Instance};
use crate::reflect::{TicketScope, deeper};
use crate::{Entity, Error, Result};

/// What the numbers in values stand for.
#[derive(Default)]
pub(super) struct Legend {
    pub(super) entities: Arc<Vec<Entity>>,
    pub(super) instances: Vec<Instance>,
    pub(super) tables: Vec<u64>,
    pub(super) shapes: Vec<Shape>,
}

pub(super) struct Decoder<'a> {
    pub(super) input: Input<'a>,
    legend: &'a Legend,
    depth: usize,
    pub(super) defaults: Defaults<'a>,
    /// Whether records go field by field, by name. That is slower, and says where a fault is.
    pub(super) is_careful: bool,
    /// The fields that types have turned out to need, and the save to lack.
    pub(super) gaps: Vec<Gap>,
    /// The fields that the save has and their type lacks, each with the type's name.
    pub(super) dropped: BTreeSet<(&'static str, Arc<str>)>,
    /// By shape: the list of fields that was last found to equal it.
    matches: Vec<Option<&'static [&'static str]>>,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(bytes: &'a [u8], legend: &'a Legend) -> Self {
        Self {
            input: Input(bytes),
            legend,
            depth: 0,
            defaults: Defaults::default(),
            is_careful: false,
            gaps: Vec::new(),
            dropped: BTreeSet::new(),
            matches: Vec::new(),
        }
    }

    pub(super) fn with_defaults(self, defaults: Defaults<'a>) -> Self {
        Self { defaults, ..self }
    }

    /// Reads one value. serde tells which fields have no default of their own only by failing, so
    /// a failure may be followed by another try.
    // `T::deserialize` is called in one place only, which lets it be inlined.
    #[inline(always)]
    pub(super) fn deserialize<T: DeserializeOwned>(&mut self) -> Result<T> {
        let (start, _scope, mut known_gaps) = (self.input, TicketScope::open(), None);
        loop {
            match T::deserialize(&mut *self) {
                Ok(value) => return Ok(value),
                Err(error) => known_gaps = Some(self.rewind(start, known_gaps, error)?),
            }
        }
    }

    /// Prepares a careful try, unless the last was one and has shown no new gap.
    #[cold]
    fn rewind(
        &mut self,
        start: Input<'a>,
        known_gaps: Option<usize>,
        error: Error,
    ) -> Result<usize> {
        if known_gaps == Some(self.gaps.len()) {
            return Err(error);
        }
        (self.input, self.is_careful) = (start, true);
        Ok(self.gaps.len())
    }

    #[inline(always)]
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth = deeper(self.depth)?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// The number and the names of the record whose tag has just been read.
    #[inline]
    pub(super) fn shape(&mut self) -> Result<(usize, &'a [Arc<str>])> {
        let number = usize::from(u16::from_le_bytes(self.input.array()?));
        let names = self.legend.shapes.get(number).ok_or_else(|| damaged("a shape is missing"))?;
        Ok((number, names))
    }

    /// Whether a shape has exactly these fields, in this order.
    #[inline]
    pub(super) fn is_exactly(&mut self, shape: usize, fields: &'static [&'static str]) -> bool {
        let is_known =
            matches!(self.matches.get(shape), Some(&Some(it)) if std::ptr::eq(it, fields));
        is_known || self.compare(shape, fields)
    }

    fn compare(&mut self, shape: usize, fields: &'static [&'static str]) -> bool {
        let is_equal =
            self.legend.shapes[shape].iter().map(|name| &**name).eq(fields.iter().copied());
        if is_equal {
            *crate::entity::grow_to(&mut self.matches, shape, || None) = Some(fields);
        }
        is_equal
    }

    #[inline]
    pub(super) fn entity(&mut self) -> Result<Entity> {
        Ok(self.legend.entities[self.input.below(self.legend.entities.len())? as usize])
    }

    pub(super) fn instance(&mut self) -> Result<&'a Instance> {
        Ok(&self.legend.instances[self.input.below(self.legend.instances.len())? as usize])
    }

    /// Reads one value of any type.
    pub(super) fn data(&mut self) -> Result<Data> {
        Ok(match self.input.byte()? {
            tag::NIL => Data::Nil,
            tag::FALSE => Data::Bool(false),
            tag::TRUE => Data::Bool(true),
            tag::WHOLE => Data::Int(self.input.number()?),
            tag::NEGATIVE => Data::Int(!self.input.number::<i128>()?),
            tag::F32 => Data::Float(f32::from_le_bytes(self.input.array()?).into()),
            tag::F64 => Data::Float(self.input.float()?),
            tag::TEXT => Data::Text(self.input.text()?.to_owned()),
            tag::BYTES => Data::Bytes(self.input.bytes()?.to_owned()),
            tag::SOME => Data::Some(Box::new(self.nested(Self::data)?)),
            tag::LIST => Data::List(self.until_end(Self::data)?),
            tag::MAP => Data::Map(self.until_end(|this| Ok((this.data()?, this.data()?)))?),
            tag::RECORD => {
                let (_, names) = self.shape()?;
                let field = |this: &mut Self, name: &Arc<str>| Ok((name.clone(), this.data()?));
                Data::Fields(self.nested(|this| names.iter().map(|it| field(this, it)).collect())?)
            }
            tag::ENTITY => Data::Entity(self.entity()?),
            tag::INSTANCE => Data::Instance(self.instance()?.clone()),
            tag::TABLE => Data::Table(
                self.legend.tables[self.input.below(self.legend.tables.len())? as usize],
            ),
            other => return Err(damaged(format_args!("no value begins with the byte {other}"))),
        })
    }

    fn until_end<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.nested(|this| {
            std::iter::from_fn(|| (!this.input.eat(tag::END)).then(|| read(this))).collect()
        })
    }
}
