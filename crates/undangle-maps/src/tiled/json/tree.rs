//! Any JSON as a tree that knows where its objects are, and counts towards the decoded size.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use undangle::{Error, Result};

use crate::files::Source;
use crate::json;
use crate::limits::{self, Budget};

pub(super) enum Json<'a> {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Members<'a>),
    /// The `data` of a layer or a chunk, left as JSON: a value for each cell would be large.
    Cells(&'a str),
}

/// An object.
#[derive(Default)]
pub(super) struct Members<'a> {
    /// Where its first key is in the file.
    pub(super) offset: usize,
    pub(super) entries: Vec<(Cow<'a, str>, Json<'a>)>,
}

impl<'a> Members<'a> {
    /// Gives the last member of a name, unless that is null.
    pub(super) fn get(&self, name: &str) -> Option<&Json<'a>> {
        let (_, value) = self.entries.iter().rfind(|(key, _)| key == name)?;
        Some(value).filter(|it| !matches!(it, Json::Null))
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        if let Json::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    pub(super) fn object(&self, name: &str) -> Option<&Self> {
        if let Json::Object(members) = self.get(name)? { Some(members) } else { None }
    }
}

impl Json<'_> {
    /// Gives a value that has no others inside as XML would have it.
    pub(super) fn scalar(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Bool(boolean) => boolean.to_string().into(),
            Self::Int(number) => number.to_string().into(),
            Self::Float(number) => format!("{number:?}").into(),
            Self::Text(text) => Cow::Borrowed(text),
            _ => return None,
        })
    }
}

pub(super) fn parse<'a>(source: &'a Source, budget: &mut Budget) -> Result<Json<'a>> {
    let mut parser = Parser { text: &source.text, budget, refusal: None };
    let mut input = serde_json::Deserializer::from_str(&source.text);
    let root = Seed { parser: &mut parser, depth: 0, is_designers: false }.deserialize(&mut input);
    root.and_then(|root| input.end().map(|()| root)).map_err(|error| {
        let reason = parser.refusal.unwrap_or_else(|| json::without_place(&error));
        reason.context(json::place(source, &error))
    })
}

struct Parser<'a, 'b> {
    text: &'a str,
    budget: &'b mut Budget,
    /// The limit that has been passed, which serde's own error cannot carry.
    refusal: Option<Error>,
}

impl Parser<'_, '_> {
    fn within<T, E: de::Error>(&mut self, limit: Result<T>) -> Result<T, E> {
        limit.map_err(|error| E::custom(self.refusal.insert(error)))
    }
}

/// Reads one value.
struct Seed<'p, 'a, 'b> {
    parser: &'p mut Parser<'a, 'b>,
    depth: usize,
    /// Whether it lies in a property, where the designer chooses the keys.
    is_designers: bool,
}

impl<'a, 'b> Seed<'_, 'a, 'b> {
    fn inner<E: de::Error>(&mut self, key: &str) -> Result<Seed<'_, 'a, 'b>, E> {
        let counted = self.parser.budget.decode(size_of::<Json>());
        let depth =
            self.parser.within(counted.and_then(|()| limits::deeper_in_file(self.depth)))?;
        let is_designers = self.is_designers || key.contains("propert");
        Ok(Seed { parser: self.parser, depth, is_designers })
    }
}

impl<'a> DeserializeSeed<'a> for Seed<'_, 'a, '_> {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, input: D) -> Result<Json<'a>, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Seed<'_, 'a, '_> {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, boolean: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(boolean))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'a>, E> {
        Ok(Json::Int(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'a>, E> {
        Ok(Json::Int(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'a>, E> {
        Ok(Json::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut input: A) -> Result<Json<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element_seed(self.inner("")?)? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut input: A) -> Result<Json<'a>, A::Error> {
        let mut members = Members::default();
        while let Some(Json::Text(key)) = input.next_key_seed(self.inner("")?)? {
            if let (Cow::Borrowed(key), 0) = (&key, members.offset) {
                // A borrowed key is a part of the text, just after its quote.
                members.offset = key.as_ptr().addr() - self.parser.text.as_ptr().addr() - 1;
            }
            let value = match key == "data" && !self.is_designers {
                true => Json::Cells(input.next_value::<&RawValue>()?.get()),
                false => input.next_value_seed(self.inner(&key)?)?,
            };
            members.entries.push((key, value));
        }
        Ok(Json::Object(members))
    }
}
