//! Writing values, and numbering what they refer to by first appearance.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

use super::decoder::{Decoder, Legend};
use super::shapes::Shapes;
use super::wire::{Output, damaged, tag};
use super::{Data, Instance};
use crate::reflect::{TicketScope, deeper};
use crate::{Entity, Error, ErrorKind, Result};

/// Tables that share their parts can be few in a save and vast as a tree.
const MAX_INLINED_BYTES: usize = 256 << 20;

/// Who knows the content of a table: an extension, by its position, or with `None` the strangers.
pub(super) type Source = Option<usize>;

#[derive(Default)]
pub(super) struct Encoder {
    pub(super) output: Output,
    /// By slot: the serial and the number of each entity that was numbered beforehand.
    members: Vec<(u32, u32)>,
    member_count: u32,
    /// Their numbers follow those of the members.
    pub(super) others: Numbering<Entity>,
    pub(super) instances: Numbering<Instance>,
    pub(super) tables: Numbering<(Source, u64)>,
    /// Whose tables the data that is being written means.
    pub(super) source: Source,
    pub(super) shapes: Shapes,
    pub(super) depth: usize,
}

pub(super) struct Numbering<T> {
    pub(super) list: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    pub(super) fn known(&self, item: &T) -> Option<u32> {
        self.numbers.get(item).copied()
    }

    pub(super) fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.list.push(item.clone());
            self.list.len() as u32 - 1
        })
    }
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { list: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl Encoder {
    /// For all the entities of a world with so many slots, so that no reference costs a hash.
    pub(super) fn with_members(entities: &[Entity], slots: usize) -> Self {
        let mut members = vec![(0, 0); slots];
        for (number, entity) in (0..).zip(entities) {
            members[entity.index()] = (entity.serial(), number);
        }
        Self { members, member_count: entities.len() as u32, ..Self::default() }
    }

    #[inline]
    fn member_number(&self, entity: Entity) -> Option<u32> {
        let &(serial, number) = self.members.get(entity.index())?;
        (serial == entity.serial()).then_some(number)
    }

    pub(super) fn known_number(&self, entity: Entity) -> Option<u32> {
        self.member_number(entity).or_else(|| Some(self.member_count + self.others.known(&entity)?))
    }

    #[inline]
    pub(super) fn number(&mut self, entity: Entity) -> u32 {
        self.member_number(entity).unwrap_or_else(|| self.member_count + self.others.number(entity))
    }

    #[inline]
    pub(super) fn serialize(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let _scope = TicketScope::open();
        value.serialize(self)
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth = deeper(self.depth)?;
        Ok(())
    }

    #[inline]
    pub(super) fn integer(&mut self, number: i128) {
        self.output.byte(if number < 0 { tag::NEGATIVE } else { tag::WHOLE });
        self.output.number(if number < 0 { !number } else { number } as u128);
    }

    #[inline]
    pub(super) fn text(&mut self, tag: u8, text: &[u8]) {
        self.output.byte(tag);
        self.output.text(text);
    }

    #[inline]
    pub(super) fn entity(&mut self, entity: Entity) {
        let number = self.number(entity);
        self.output.byte(tag::ENTITY);
        self.output.number(number);
    }

    pub(super) fn instance(&mut self, instance: Instance) {
        self.number(instance.entity);
        self.output.byte(tag::INSTANCE);
        self.output.number(self.instances.number(instance));
    }

    /// Writes the content of a `Some`, with a tag only where it is needed to tell it from `None`.
    #[inline]
    pub(super) fn some(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.output.0.len();
        self.nested(write)?;
        if matches!(self.output.0.get(start), Some(&(tag::NIL | tag::SOME))) {
            self.output.0.insert(start, tag::SOME);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn nested(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.descend()?;
        write(self)?;
        self.depth -= 1;
        Ok(())
    }

    /// With `inlined`, the content of each table is taken from there and written in its place.
    pub(super) fn data(&mut self, data: &Data, inlined: Option<&[Data]>) -> Result<()> {
        match data {
            Data::Nil => self.output.byte(tag::NIL),
            Data::Bool(boolean) => self.output.byte(if *boolean { tag::TRUE } else { tag::FALSE }),
            Data::Int(number) => self.integer(*number),
            Data::Float(number) => {
                self.output.byte(tag::F64);
                self.output.float(*number);
            }
            Data::Text(text) => self.text(tag::TEXT, text.as_bytes()),
            Data::Bytes(bytes) => self.text(tag::BYTES, bytes),
            Data::Entity(entity) => self.entity(*entity),
            Data::Instance(instance) => self.instance(instance.clone()),
            Data::Some(content) => self.some(|encoder| encoder.data(content, inlined))?,
            Data::List(elements) => {
                self.output.byte(tag::LIST);
                self.parts(elements, inlined)?;
                self.output.byte(tag::END);
            }
            Data::Map(entries) => {
                self.output.byte(tag::MAP);
                self.parts(entries.iter().flat_map(|(key, value)| [key, value]), inlined)?;
                self.output.byte(tag::END);
            }
            Data::Fields(fields) => {
                let names: SmallVec<[_; 8]> = fields.iter().map(|(name, _)| name.clone()).collect();
                self.output.byte(tag::RECORD);
                self.output.raw(&self.shapes.number(&names)?.to_le_bytes());
                self.parts(fields.iter().map(|(_, value)| value), inlined)?;
            }
            Data::Table(id) => self.table(*id, inlined)?,
        }
        Ok(())
    }

    fn parts<'d>(
        &mut self,
        parts: impl IntoIterator<Item = &'d Data>,
        inlined: Option<&[Data]>,
    ) -> Result<()> {
        self.nested(|encoder| parts.into_iter().try_for_each(|part| encoder.data(part, inlined)))
    }

    fn table(&mut self, id: u64, inlined: Option<&[Data]>) -> Result<()> {
        let Some(tables) = inlined else {
            self.output.byte(tag::TABLE);
            self.output.number(self.tables.number((self.source, id)));
            return Ok(());
        };
        if self.output.0.len() > MAX_INLINED_BYTES {
            let reason =
                format_args!("a value for Rust may take at most {} MiB", MAX_INLINED_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        match tables.get(id as usize) {
            Some(content @ (Data::List(_) | Data::Map(_))) => self.data(content, inlined),
            Some(_) => Err(Error::invalid("a script's component cannot be given to Rust")),
            None => Err(damaged("a table is missing")),
        }
    }

    pub(super) fn into_encoded(self) -> Encoded {
        let legend = Legend {
            entities: self.others.list.into(),
            instances: self.instances.list,
            tables: self.tables.list.into_iter().map(|(_, id)| id).collect(),
            shapes: self.shapes.list,
        };
        Encoded { bytes: self.output.0, legend }
    }
}

/// Values outside a save, with all that is needed to read them.
pub(super) struct Encoded {
    pub(super) bytes: Vec<u8>,
    pub(super) legend: Legend,
}

impl Encoded {
    pub(super) fn of(data: &Data, inlined: Option<&[Data]>) -> Result<Self> {
        let mut encoder = Encoder::default();
        encoder.data(data, inlined).map(|()| encoder.into_encoded())
    }

    pub(super) fn decoder(&self) -> Decoder<'_> {
        Decoder::new(&self.bytes, &self.legend)
    }

    pub(super) fn data(&self) -> Result<Data> {
        self.decoder().data()
    }

    pub(super) fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        self.decoder().deserialize()
    }
}
