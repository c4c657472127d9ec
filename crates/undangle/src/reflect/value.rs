//! Data on its way between Rust and a script.

use std::fmt;

use super::{Fields, Reflect, View};
use crate::entity::AnyRef;
use crate::{Entity, Error, ErrorKind, Result};

/// How deeply a [`Value`] may nest. Converting one recurses, so the depth must be bounded.
pub const MAX_DEPTH: usize = 128;

/// An owned tree of plain data and references.
///
/// A struct is a map from field names, and a tuple struct a list. An enum is its variant's name
/// or, if that has fields, a map from the name to them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Nothing: `None`, or `()`.
    #[default]
    Nil,
    /// A boolean.
    Bool(bool),
    /// A whole number.
    Int(i128),
    /// A floating-point number.
    Float(f64),
    /// A string.
    Text(String),
    /// A handle.
    Entity(Entity),
    /// A reference to a component.
    Ref(AnyRef),
    /// Values in order. An empty list also serves as an empty map.
    List(Vec<Value>),
    /// Keys and their values.
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// A copy of a reflected value.
    pub fn copy_of(value: &dyn Reflect) -> Result<Self> {
        copy(value, 0)
    }

    /// The error for finding this value where `expected` belongs.
    #[cold]
    pub(crate) fn mismatch(&self, expected: impl fmt::Display) -> Error {
        Error::invalid(format_args!("expected {expected}, got {self}"))
    }

    /// The entries of a map, or those of a list numbered from 1.
    pub(crate) fn into_entries(self) -> Result<Vec<(Self, Self)>> {
        match self {
            Self::Map(entries) => Ok(entries),
            Self::List(elements) => Ok((1..).map(Self::Int).zip(elements).collect()),
            other => Err(other.mismatch("a table")),
        }
    }

    /// An enum's variant name, and its content if there is any.
    pub(crate) fn into_variant(self) -> Result<(String, Option<Self>)> {
        const EXPECTED: &str = "a variant's name, or a table with that name as its one key";
        match self {
            Self::Text(name) => Ok((name, None)),
            Self::Map(entries) => match <[_; 1]>::try_from(entries) {
                Ok([(Self::Text(name), content)]) => Ok((name, Some(content))),
                _ => Err(Self::Map(Vec::new()).mismatch(EXPECTED)),
            },
            other => Err(other.mismatch(EXPECTED)),
        }
    }

    pub(crate) fn variant(name: &str, content: Self) -> Self {
        Self::Map(vec![(Self::Text(name.to_owned()), content)])
    }

    /// A float with no fraction counts too, as it does in Lua.
    #[inline]
    pub(crate) fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number),
            Self::Float(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        }
    }
}

#[inline]
pub(crate) fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH {
        return Ok(depth + 1);
    }
    Err(too_deep())
}

#[cold]
fn too_deep() -> Error {
    Error::new(ErrorKind::Limit, format_args!("a value may nest at most {MAX_DEPTH} deep"))
}

fn copy(value: &dyn Reflect, depth: usize) -> Result<Value> {
    Ok(match value.view() {
        View::Nil => Value::Nil,
        View::Bool(boolean) => Value::Bool(boolean),
        View::Int(number) => Value::Int(number),
        View::Float(number) => Value::Float(number),
        View::Text(text) => Value::Text(text.to_owned()),
        View::Entity(entity) => Value::Entity(entity),
        View::Ref(reference) => Value::Ref(reference),
        View::Uid(uid) => Value::Text(uid.to_string()),
        View::Map(_) => {
            let depth = deeper(depth)?;
            let entry = |(key, value)| Ok((copy(key, depth)?, copy(value, depth)?));
            Value::Map(value.entries().into_iter().map(entry).collect::<Result<_>>()?)
        }
        View::List(_) => Value::List(copy_parts(value, depth)?),
        View::Struct(fields) => name_parts(fields, copy_parts(value, depth)?),
        View::Enum(shape, variant) => {
            let fields = &shape.variants()[variant];
            let mut parts = copy_parts(value, depth)?;
            match parts.len() {
                0 => Value::Text(fields.owner().to_owned()),
                _ if fields.is_wrapper() => Value::variant(fields.owner(), parts.remove(0)),
                _ => Value::variant(fields.owner(), name_parts(fields, parts)),
            }
        }
    })
}

fn copy_parts(value: &dyn Reflect, depth: usize) -> Result<Vec<Value>> {
    let depth = deeper(depth)?;
    (0..).map_while(|position| value.part(position)).map(|part| copy(part, depth)).collect()
}

fn name_parts(fields: &Fields, parts: Vec<Value>) -> Value {
    if fields.names().is_empty() {
        return Value::List(parts);
    }
    Value::Map(fields.names().iter().map(|&name| Value::Text(name.to_owned())).zip(parts).collect())
}

/// A short description, for messages.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST_QUOTED: usize = 40;
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Bool(boolean) => write!(f, "{boolean}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) if text.len() <= LONGEST_QUOTED => write!(f, "the string {text:?}"),
            Self::Text(_) => f.write_str("a string"),
            Self::Entity(entity) => write!(f, "entity {entity}"),
            Self::Ref(reference) => write!(f, "a {} component", reference.info),
            Self::List(_) | Self::Map(_) => f.write_str("a table"),
        }
    }
}
