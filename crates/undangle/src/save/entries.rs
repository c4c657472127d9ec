//! Reading maps, and records by the names of their fields, which need not be the type's.

use std::sync::Arc;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};
use smallvec::SmallVec;

use super::decoder::Decoder;
use super::deserializer::{Fields, too_many};
use super::filler::Gap;
use super::wire::tag;
use crate::{Error, Result};

impl<'a> Decoder<'a> {
    /// A struct may have been a unit struct once, or a script's table.
    #[inline(never)]
    pub(super) fn struct_from_other<'de, V: Visitor<'de>>(
        &mut self,
        name: &'static str,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value> {
        let (keys, header) = match self.input.0 {
            [tag::NIL, ..] => (Keys::Named(&[]), 1),
            [tag::LIST, tag::END, ..] => (Keys::Named(&[]), 2),
            [tag::MAP, ..] => (Keys::Listed, 1),
            _ => return self.deserialize_any(visitor),
        };
        self.input.0 = &self.input.0[header..];
        self.struct_by_name(keys, name, fields, visitor)
    }

    #[inline(never)]
    pub(super) fn struct_by_name<'de, V: Visitor<'de>>(
        &mut self,
        keys: Keys<'a>,
        name: &'static str,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value> {
        self.entries(keys, Some((name, fields)), visitor).inspect_err(|error| {
            let is_missed = |field: &&&'static str| {
                error.reason() == <Error as de::Error>::missing_field(field).reason()
            };
            if let Some(field) = fields.iter().find(is_missed)
                && !self.gaps.iter().any(|gap| gap.is_in(fields) && gap.field == *field)
            {
                self.gaps.push(Gap::new(name, fields, field, self.defaults));
            }
        })
    }

    pub(super) fn entries<'de, V: Visitor<'de>>(
        &mut self,
        keys: Keys<'a>,
        of_struct: Option<(&'static str, Fields)>,
        visitor: V,
    ) -> Result<V::Value> {
        self.nested(|decoder| {
            let (seen, next_gap) = (SmallVec::new(), 0);
            let mut entries =
                Entries { decoder, keys, of_struct, seen, next_gap, value: Next::Unnamed };
            let value = visitor.visit_map(&mut entries)?;
            match entries.next_key()? {
                None => Ok(value),
                Some(_) => Err(too_many()),
            }
        })
    }
}

/// Where the keys of entries come from.
pub(super) enum Keys<'a> {
    /// A record's names that are still to come.
    Named(&'a [Arc<str>]),
    /// Each stands before its value.
    Listed,
    /// A list's elements count from 1.
    Counted(u64),
}

enum Key<'a> {
    Name(&'a str),
    Number(u64),
    InInput,
}

/// The value of the entry whose key has just been given.
enum Next<'a> {
    Unnamed,
    Named(&'a str),
    Gap(usize),
}

/// The entries of a map or of a record. For a struct it passes over those that the type lacks,
/// and adds those that the type is known to need.
struct Entries<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    keys: Keys<'a>,
    of_struct: Option<(&'static str, Fields)>,
    seen: SmallVec<[&'a str; 8]>,
    next_gap: usize,
    value: Next<'a>,
}

impl<'a> Entries<'_, 'a> {
    fn next_key(&mut self) -> Result<Option<Key<'a>>> {
        let input = &mut self.decoder.input;
        Ok(match &mut self.keys {
            Keys::Named(names) => names.split_off_first().map(|name| Key::Name(name)),
            _ if input.peek()? == tag::END => {
                self.keys = Keys::Named(&[]);
                input.byte().map(|_| None)?
            }
            Keys::Listed if self.of_struct.is_some() && input.eat(tag::TEXT) => {
                Some(Key::Name(input.text()?))
            }
            Keys::Listed => Some(Key::InInput),
            Keys::Counted(count) => {
                *count += 1;
                Some(Key::Number(*count))
            }
        })
    }

    fn next_gap(&mut self) -> Option<&'static str> {
        let (_, fields) = self.of_struct?;
        let mut gaps = self.decoder.gaps.iter().enumerate().skip(self.next_gap);
        let (position, gap) =
            gaps.find(|(_, it)| it.is_in(fields) && !self.seen.contains(&it.field))?;
        (self.next_gap, self.value) = (position + 1, Next::Gap(position));
        Some(gap.field)
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.value = Next::Unnamed;
        let name = loop {
            match (self.next_key()?, self.of_struct) {
                (Some(Key::Name(name)), Some((owner, fields))) if !fields.contains(&name) => {
                    self.decoder.data()?;
                    self.decoder.dropped.insert((owner, name.into()));
                }
                (Some(Key::Name(name)), _) => {
                    self.seen.push(name);
                    self.value = Next::Named(name);
                    break Some(name);
                }
                (Some(Key::Number(number)), _) => {
                    return seed.deserialize(de::value::U64Deserializer::new(number)).map(Some);
                }
                (Some(Key::InInput), _) => return seed.deserialize(&mut *self.decoder).map(Some),
                (None, _) => break self.next_gap(),
            }
        };
        name.map(|name| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        match self.value {
            Next::Unnamed => seed.deserialize(&mut *self.decoder),
            Next::Named(name) => {
                seed.deserialize(&mut *self.decoder).map_err(|it| it.in_field(name))
            }
            Next::Gap(position) => self.decoder.gaps[position].fill(seed, self.decoder.defaults),
        }
    }
}
