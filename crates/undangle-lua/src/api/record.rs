//! Records: how a save has whatever is no plain table. A record's first field says what kind it is.
//!
//! A save is untrusted, so any field may be missing or of another type.

use undangle::reflect::Value;
use undangle::{Error, ErrorKind};

/// Makes a record.
pub(super) fn of<'n>(fields: impl IntoIterator<Item = (&'n str, Value)>) -> Value {
    Value::Fields(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

/// Adds a field to a record.
pub(super) fn add(record: &mut Value, name: &str, value: Value) {
    if let Value::Fields(fields) = record {
        fields.push((name.into(), value));
    }
}

pub(super) fn text(text: impl Into<String>) -> Value {
    Value::Text(text.into())
}

/// Copies a Lua string.
pub(super) fn string(bytes: &[u8]) -> Value {
    String::from_utf8(bytes.to_owned()).map_or_else(|it| Value::Bytes(it.into_bytes()), Value::Text)
}

pub(super) fn count(count: usize) -> Value {
    Value::Int(count as i128)
}

/// Returns the bytes of a Lua string.
pub(super) fn as_string(value: &Value) -> Option<&[u8]> {
    match value {
        Value::Text(text) => Some(text.as_bytes()),
        Value::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

pub(super) fn as_number<N: TryFrom<i128>>(value: &Value) -> Option<N> {
    if let Value::Int(number) = *value { number.try_into().ok() } else { None }
}

/// Returns the number of the object that a value refers to.
pub(super) fn as_id(value: &Value) -> Option<usize> {
    if let Value::Table(id) = *value { id.try_into().ok() } else { None }
}

#[cold]
pub(super) fn damaged(what: &str) -> Error {
    Error::new(ErrorKind::Damaged, format_args!("the save is damaged: {what}"))
}

/// A value that is read as a record. One that is none has no fields.
#[derive(Clone, Copy)]
pub(super) struct Record<'v>(pub(super) &'v Value);

impl<'v> Record<'v> {
    /// Returns the record that `value` refers to.
    pub(super) fn at(value: Option<&Value>, all: &'v [Value]) -> Self {
        Self(value.and_then(as_id).and_then(|id| all.get(id)).unwrap_or(&Value::Nil))
    }

    pub(super) fn fields(self) -> impl Iterator<Item = (&'v str, &'v Value)> {
        let fields = if let Value::Fields(fields) = self.0 { &fields[..] } else { &[] };
        fields.iter().map(|(name, value)| (&**name, value))
    }

    pub(super) fn kind(self) -> &'v str {
        self.fields().next().map_or("", |(name, _)| name)
    }

    pub(super) fn get(self, name: &str) -> Option<&'v Value> {
        self.0.field(name)
    }

    pub(super) fn text(self, name: &str) -> Option<&'v str> {
        if let Some(Value::Text(text)) = self.get(name) { Some(text) } else { None }
    }

    pub(super) fn string(self, name: &str) -> Option<&'v [u8]> {
        as_string(self.get(name)?)
    }

    pub(super) fn number<N: TryFrom<i128>>(self, name: &str) -> Option<N> {
        as_number(self.get(name)?)
    }

    pub(super) fn id(self, name: &str) -> Option<usize> {
        as_id(self.get(name)?)
    }

    pub(super) fn is(self, name: &str) -> bool {
        self.get(name) == Some(&Value::Bool(true))
    }

    pub(super) fn list(self, name: &str) -> &'v [Value] {
        if let Some(Value::List(list)) = self.get(name) { list } else { &[] }
    }
}
