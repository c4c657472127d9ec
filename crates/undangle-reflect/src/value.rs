//! Data whose type is known only at run time: on its way to a script, or as a save has it.

use std::fmt;
use std::sync::Arc;

use undangle_storage::tickets::Handle;
use undangle_storage::{AnyRef, Entity, Error, ErrorKind, Result};

/// How deeply a [`Value`] may nest. Converting one recurses, so the depth must be bounded.
pub const MAX_DEPTH: usize = 128;

pub(crate) const A_VARIANT: &str = "a variant's name, or a table with that name as its one key";

/// An owned tree of plain data and references.
///
/// A struct is a map from field names, and a tuple struct a list. An enum is its variant's name
/// or, if that has fields, a map from the name to them. A value from a save may also have the last
/// four forms, and has [`Fields`](Self::Fields) in place of those maps.
/// [`from_serde`](Self::from_serde) has an example.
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
    /// Named values. A save has each set of names once.
    Fields(Vec<(Arc<str>, Value)>),
    /// A string that need not be UTF-8.
    Bytes(Vec<u8>),
    /// A `Some` that would otherwise look like `None`. Any other is just its content.
    Some(Box<Value>),
    /// A script's table or other object, which several values may share. Its content is listed
    /// apart, by this number: a list or a map for a plain table, fields for any other object, or
    /// the name of a component for an instance that has gone.
    Table(u64),
}

/// A number as scripting languages have it, small enough to stay in registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A whole number.
    Int(i64),
    /// A floating-point number.
    Float(f64),
}

impl From<Number> for Value {
    #[inline(always)]
    fn from(number: Number) -> Self {
        match number {
            Number::Int(number) => Self::Int(number.into()),
            Number::Float(number) => Self::Float(number),
        }
    }
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        match handle {
            Handle::Entity(entity) => Self::Entity(entity),
            Handle::Ref(reference) => Self::Ref(reference),
        }
    }
}

impl Value {
    /// About how much memory it takes, with all its parts.
    pub fn size_in_bytes(&self) -> usize {
        let of_parts = match self {
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Some(content) => content.size_in_bytes(),
            Self::List(elements) => elements.iter().map(Self::size_in_bytes).sum(),
            Self::Fields(fields) => fields.iter().map(|(_, value)| value.size_in_bytes()).sum(),
            Self::Map(entries) => {
                entries.iter().map(|(key, value)| key.size_in_bytes() + value.size_in_bytes()).sum()
            }
            _ => 0,
        };
        size_of::<Self>() + of_parts
    }

    /// Borrows the field called `name` mutably, if this has fields.
    /// [`field`](Self::field) has an example.
    pub fn field_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Fields(fields) = self else { return None };
        fields.iter_mut().find(|(field, _)| **field == *name).map(|(_, value)| value)
    }

    /// Returns the field called `name`, if this has fields.
    ///
    /// ```
    /// # use undangle::reflect::Value;
    /// let mut sword = Value::Fields(vec![("damage".into(), Value::Int(3))]);
    /// *sword.field_mut("damage").unwrap() = Value::Int(5);
    /// assert_eq!((sword.field("damage"), sword.field("range")), (Some(&Value::Int(5)), None));
    /// ```
    pub fn field(&self, name: &str) -> Option<&Self> {
        let Self::Fields(fields) = self else { return None };
        fields.iter().find(|(field, _)| **field == *name).map(|(_, value)| value)
    }

    /// The list or the map in the content of a [`Table`](Self::Table), unless that is some other
    /// kind of object.
    pub fn table_entries(&self) -> Option<&Self> {
        Some(self.field("entries").unwrap_or(self))
            .filter(|it| matches!(it, Self::List(_) | Self::Map(_)))
    }

    /// Calls `visit` with each value that has no others inside.
    pub fn for_each_leaf(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::List(elements) => elements.iter_mut().for_each(|it| it.for_each_leaf(visit)),
            Self::Fields(fields) => fields.iter_mut().for_each(|(_, it)| it.for_each_leaf(visit)),
            Self::Map(entries) => {
                for (key, value) in entries {
                    key.for_each_leaf(visit);
                    value.for_each_leaf(visit);
                }
            }
            Self::Some(content) => content.for_each_leaf(visit),
            leaf => visit(leaf),
        }
    }

    /// Says that `error` lies in the entry that has this key.
    pub fn blame(&self, error: Error) -> Error {
        match self {
            Self::Text(name) => error.in_field(name),
            Self::Int(number) => error.in_key(number),
            Self::Float(number) => error.in_key(number),
            Self::Bool(boolean) => error.in_key(boolean),
            Self::Entity(entity) => error.in_key(format_args!("entity {entity}")),
            _ => error.in_key("?"),
        }
    }

    /// The error for finding this value where `expected` belongs.
    #[cold]
    pub fn mismatch(&self, expected: impl fmt::Display) -> Error {
        Error::invalid(format_args!("expected {expected}, got {self}"))
    }

    /// The entries of a map, or those of a list numbered from 1.
    pub fn into_entries(self) -> Result<Vec<(Self, Self)>> {
        match self {
            Self::Map(entries) => Ok(entries),
            Self::Fields(fields) => Ok(fields
                .into_iter()
                .map(|(name, it)| (Self::Text(name.to_string()), it))
                .collect()),
            Self::List(elements) => Ok((1..).map(Self::Int).zip(elements).collect()),
            other => Err(other.mismatch("a table")),
        }
    }

    /// An enum's variant name, and its content if there is any.
    pub(crate) fn into_variant(self) -> Result<(String, Option<Self>)> {
        match self {
            Self::Text(name) => Ok((name, None)),
            Self::Map(entries) => match <[_; 1]>::try_from(entries) {
                Ok([(Self::Text(name), content)]) => Ok((name, Some(content))),
                _ => Err(Self::Map(Vec::new()).mismatch(A_VARIANT)),
            },
            other => Err(other.mismatch(A_VARIANT)),
        }
    }

    pub(crate) fn variant(name: &str, content: Self) -> Self {
        Self::Map(vec![(Self::Text(name.to_owned()), content)])
    }

    /// The whole number. A float with no fraction counts too, as it does in Lua.
    #[inline]
    pub(crate) fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number),
            Self::Float(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        }
    }
}

/// The depth one level further in, or an error past [`MAX_DEPTH`].
#[inline]
pub fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH {
        return Ok(depth + 1);
    }
    Err(too_deep())
}

#[cold]
fn too_deep() -> Error {
    Error::new(ErrorKind::Limit, format_args!("a value may nest at most {MAX_DEPTH} deep"))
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
            Self::Text(_) | Self::Bytes(_) => f.write_str("a string"),
            Self::Entity(entity) => write!(f, "entity {entity}"),
            Self::Ref(reference) => write!(f, "a {} component", reference.descriptor()),
            Self::Some(content) => content.fmt(f),
            Self::List(_) | Self::Map(_) | Self::Fields(_) | Self::Table(_) => {
                f.write_str("a table")
            }
        }
    }
}
