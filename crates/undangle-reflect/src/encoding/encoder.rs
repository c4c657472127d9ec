//! Writing values, and numbering what they refer to by first appearance.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use smallvec::SmallVec;
use undangle_storage::tickets::TicketScope;
use undangle_storage::{AnyRef, Entity, Result, Uid};

use super::decoder::{Decoder, Legend};
use super::shapes::{Shape, Shapes};
use super::wire::{Output, tag};
use crate::bridge::Reader;
use crate::value::{Value, deeper};

/// Writes values, and lists the entities, instances, tables and shapes that they refer to.
#[derive(Default)]
pub struct Encoder {
    /// What has been written.
    pub output: Output,
    /// By slot: the serial and the number of each entity that was numbered beforehand.
    members: Vec<(u32, u32)>,
    member_count: u32,
    /// The other entities, whose numbers follow those of the members.
    pub others: Numbering<Entity>,
    /// The ids of entities that may have no number yet, to sort a hash map's keys by.
    pub chosen: Arc<FxHashMap<Entity, Uid>>,
    /// The references to components.
    pub instances: Numbering<AnyRef>,
    /// The tables.
    pub tables: Numbering<u64>,
    /// Whether every NaN is written alike, as a checksum needs: its bits depend on the processor.
    pub has_one_nan: bool,
    pub(crate) shapes: Shapes,
    pub(crate) depth: usize,
}

/// Numbers items from 0, as they are first met.
pub struct Numbering<T> {
    /// The items, by number.
    pub list: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    /// The number of an item, if it has one.
    pub fn known(&self, item: &T) -> Option<u32> {
        self.numbers.get(item).copied()
    }

    /// The number of an item, which gets one if it is new.
    pub fn number(&mut self, item: T) -> u32 {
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
    /// An encoder that has numbered all the entities of a world with so many slots, so that no
    /// reference costs a hash.
    pub fn with_members(entities: &[Entity], slots: usize) -> Self {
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

    /// The number of an entity, if it has one.
    pub fn known_number(&self, entity: Entity) -> Option<u32> {
        self.member_number(entity).or_else(|| Some(self.member_count + self.others.known(&entity)?))
    }

    /// The number of an entity, which gets one if it is new.
    #[inline]
    pub fn number(&mut self, entity: Entity) -> u32 {
        self.member_number(entity).unwrap_or_else(|| self.member_count + self.others.number(entity))
    }

    /// Writes a serde type.
    #[inline]
    pub fn serialize(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let _scope = TicketScope::open();
        value.serialize(self)
    }

    #[inline]
    pub(crate) fn descend(&mut self) -> Result<()> {
        self.depth = deeper(self.depth)?;
        Ok(())
    }

    #[inline]
    pub(crate) fn integer(&mut self, number: i128) {
        self.output.byte(if number < 0 { tag::NEGATIVE } else { tag::WHOLE });
        self.output.number(if number < 0 { !number } else { number } as u128);
    }

    #[inline]
    pub(crate) fn text(&mut self, tag: u8, text: &[u8]) {
        self.output.byte(tag);
        self.output.text(text);
    }

    #[inline]
    pub(crate) fn entity(&mut self, entity: Entity) {
        let number = self.number(entity);
        self.output.byte(tag::ENTITY);
        self.output.number(number);
    }

    pub(crate) fn instance(&mut self, instance: AnyRef) {
        self.number(instance.entity());
        self.output.byte(tag::INSTANCE);
        self.output.number(self.instances.number(instance));
    }

    /// Writes the content of a `Some`, with a tag only where it is needed to tell it from `None`.
    #[inline]
    pub(crate) fn some(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.output.0.len();
        self.nested(write)?;
        if matches!(self.output.0.get(start), Some(&(tag::NIL | tag::SOME))) {
            self.output.0.insert(start, tag::SOME);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn nested(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.descend()?;
        write(self)?;
        self.depth -= 1;
        Ok(())
    }

    /// Writes a dynamic value.
    pub fn value(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::Nil => self.output.byte(tag::NIL),
            Value::Bool(boolean) => self.output.byte(if *boolean { tag::TRUE } else { tag::FALSE }),
            Value::Int(number) => self.integer(*number),
            Value::Float(number) => number.serialize(&mut *self)?,
            Value::Text(text) => self.text(tag::TEXT, text.as_bytes()),
            Value::Bytes(bytes) => self.text(tag::BYTES, bytes),
            Value::Entity(entity) => self.entity(*entity),
            Value::Ref(instance) => self.instance(*instance),
            Value::Some(content) => self.some(|encoder| encoder.value(content))?,
            Value::List(elements) => {
                self.output.byte(tag::LIST);
                self.parts(elements)?;
                self.output.byte(tag::END);
            }
            Value::Map(entries) => {
                self.output.byte(tag::MAP);
                self.parts(entries.iter().flat_map(|(key, value)| [key, value]))?;
                self.output.byte(tag::END);
            }
            Value::Fields(fields) => {
                let names: SmallVec<[_; 8]> = fields.iter().map(|(name, _)| name.clone()).collect();
                self.output.byte(tag::RECORD);
                self.output.raw(&self.shapes.number(&names)?.to_le_bytes());
                self.parts(fields.iter().map(|(_, value)| value))?;
            }
            Value::Table(id) => {
                self.output.byte(tag::TABLE);
                self.output.number(self.tables.number(*id));
            }
        }
        Ok(())
    }

    /// The shapes of the records that have been written, by number.
    pub fn shapes(&self) -> &[Shape] {
        &self.shapes.list
    }

    /// Reads back the one value that has been written, which has no tables.
    pub fn into_value(self) -> Result<Value> {
        let legend = Legend {
            entities: self.others.list.into(),
            instances: self.instances.list,
            shapes: self.shapes.list,
            table_count: 0,
        };
        Decoder::new(&self.output.0, &legend, &Reader::default()).value()
    }

    fn parts<'d>(&mut self, parts: impl IntoIterator<Item = &'d Value>) -> Result<()> {
        self.nested(|encoder| parts.into_iter().try_for_each(|part| encoder.value(part)))
    }
}
