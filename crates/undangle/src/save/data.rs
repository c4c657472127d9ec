//! Saved values whose types are not known.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Instance;
use super::encoder::{Encoded, Encoder};
use crate::reflect::Value;
use crate::{Entity, Error, Result};

/// A value as a save has it.
///
/// A struct is its [`Fields`](Self::Fields), a tuple a list, and a struct with one unnamed field is
/// that field. An enum is its variant's name or, if that has content, one field of that name.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Data {
    /// Nothing: `None`, `()` or a unit struct.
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
    /// A string that need not be UTF-8.
    Bytes(Vec<u8>),
    /// A handle.
    Entity(Entity),
    /// A reference to a component.
    Instance(Instance),
    /// Values in order.
    List(Vec<Data>),
    /// Named values. A save has each set of names once.
    Fields(Vec<(Arc<str>, Data)>),
    /// Keys and their values.
    Map(Vec<(Data, Data)>),
    /// A `Some` that would otherwise look like `None`. Any other is just its content.
    Some(Box<Data>),
    /// A script's table, which several values may share. Its content is listed apart, by this
    /// number: a list, a map or, for an instance of a component that has gone, that component's name.
    Table(u64),
}

impl Data {
    /// Converts a serde type.
    pub fn from_serde(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        let mut encoder = Encoder::default();
        encoder.serialize(value)?;
        encoder.into_encoded().data()
    }

    /// Converts to a serde type. Fields that this lacks are zero, empty or `None`.
    ///
    /// ```
    /// # use undangle::save::Data;
    /// let pair = Data::List(vec![Data::Int(3), Data::Text("axes".into())]);
    /// assert_eq!(pair.to_serde::<(u8, String)>()?, (3, "axes".to_owned()));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn to_serde<T: DeserializeOwned>(&self) -> Result<T> {
        Encoded::of(self, None)?.deserialize()
    }

    /// The field called `name`, if this has fields.
    pub fn field_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Fields(fields) = self else { return None };
        fields.iter_mut().find(|(field, _)| **field == *name).map(|(_, value)| value)
    }

    /// Calls `visit` with each value that has no others inside.
    pub(super) fn for_each_leaf(&mut self, visit: &mut impl FnMut(&mut Self)) {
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
}

impl From<Value> for Data {
    fn from(value: Value) -> Self {
        let entry = |(key, value): (Value, Value)| (key.into(), value.into());
        match value {
            Value::Nil => Self::Nil,
            Value::Bool(boolean) => Self::Bool(boolean),
            Value::Int(number) => Self::Int(number),
            Value::Float(number) => Self::Float(number),
            Value::Text(text) => Self::Text(text),
            Value::Entity(entity) => Self::Entity(entity),
            Value::Ref(reference) => Self::Instance(reference.into()),
            Value::List(elements) => Self::List(elements.into_iter().map(Self::from).collect()),
            Value::Map(entries) => Self::Map(entries.into_iter().map(entry).collect()),
        }
    }
}

/// The inverse of the conversion from a [`Value`]. It fails for data that none converts to.
impl TryFrom<Data> for Value {
    type Error = Error;

    fn try_from(data: Data) -> Result<Self> {
        let entry = |(key, value): (Data, Data)| Ok((key.try_into()?, value.try_into()?));
        Ok(match data {
            Data::Nil => Self::Nil,
            Data::Bool(boolean) => Self::Bool(boolean),
            Data::Int(number) => Self::Int(number),
            Data::Float(number) => Self::Float(number),
            Data::Text(text) => Self::Text(text),
            Data::Entity(entity) => Self::Entity(entity),
            Data::Instance(instance) => Self::Ref(instance.for_rust()),
            Data::List(list) => {
                Self::List(list.into_iter().map(Self::try_from).collect::<Result<_>>()?)
            }
            Data::Map(entries) => Self::Map(entries.into_iter().map(entry).collect::<Result<_>>()?),
            _ => return Err(Error::invalid("it is not the data of an event, a timer or a task")),
        })
    }
}
