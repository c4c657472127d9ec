//! The names inside a struct or an enum, which the derive writes down.

use undangle_storage::{Error, ErrorKind, Result};

use crate::value::Value;

/// The fields of a struct or of one variant.
#[derive(Debug)]
pub struct Fields {
    owner: &'static str,
    names: &'static [&'static str],
    len: usize,
    /// Whether it has others too, with `#[reflect(skip)]`.
    pub(crate) has_hidden: bool,
}

impl Fields {
    /// The fields of a struct called `owner`.
    pub const fn named(owner: &'static str, names: &'static [&'static str]) -> Self {
        Self { owner, names, len: names.len(), has_hidden: false }
    }

    #[doc(hidden)]
    pub const fn positional(owner: &'static str, len: usize) -> Self {
        Self { owner, names: &[], len, has_hidden: false }
    }

    /// Says whether it has others too. Scripts may then not move or copy it, which would lose those.
    #[must_use]
    pub const fn with_hidden(self, has_hidden: bool) -> Self {
        Self { has_hidden, ..self }
    }

    /// The name of the struct or the variant.
    pub fn owner(&self) -> &'static str {
        self.owner
    }

    /// The number of fields.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no fields.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The fields' names; none for a tuple struct or tuple variant.
    #[inline]
    pub fn names(&self) -> &'static [&'static str] {
        self.names
    }

    /// Whether this is a variant like `Some(x)`, which stands for its one unnamed field.
    pub fn is_wrapper(&self) -> bool {
        self.len == 1 && self.names.is_empty()
    }

    /// The position of the field called `name`. The error suggests the nearest.
    pub fn position(&self, name: &str) -> Result<usize> {
        self.names.iter().position(|field| *field == name).ok_or_else(|| {
            let error = Error::unknown_name(format_args!("{} field", self.owner), name, self.names);
            if self.names.is_empty() && self.len > 0 { self.numbered(name) } else { error }
        })
    }

    /// The position of the field that a script calls `key`: a name, or a number from 1.
    pub fn position_of_key(&self, key: &Value) -> Result<usize> {
        match key {
            Value::Text(name) => self.position(name),
            Value::Int(number) if (1..=self.len as i128).contains(number) => {
                Ok(*number as usize - 1)
            }
            _ if self.names.is_empty() && self.len > 0 => Err(self.numbered(key)),
            _ => Err(Error::unknown_name(
                format_args!("{} field", self.owner),
                &key.to_string(),
                self.names,
            )),
        }
    }

    fn numbered(&self, key: impl std::fmt::Display) -> Error {
        let Self { owner, len, .. } = self;
        let reason = format_args!("{owner} has no field {key}; its fields are [1] to [{len}]");
        Error::new(ErrorKind::UnknownName, reason)
    }

    /// Says that `error` lies in the field at `position`.
    pub fn blame(&self, position: usize, error: Error) -> Error {
        match self.names.get(position) {
            Some(name) => error.in_field(name),
            None => error.in_element(position),
        }
    }
}

/// The variants of an enum.
#[derive(Debug)]
pub struct Enum {
    name: &'static str,
    variants: &'static [Fields],
}

impl Enum {
    #[doc(hidden)]
    pub const fn new(name: &'static str, variants: &'static [Fields]) -> Self {
        Self { name, variants }
    }

    /// The enum's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The variants, as declared. [`Fields::owner`] is each one's name.
    pub fn variants(&self) -> &'static [Fields] {
        self.variants
    }

    /// The position of the variant called `name`. The error suggests the nearest.
    pub fn position(&self, name: &str) -> Result<usize> {
        let names = self.variants.iter().map(Fields::owner);
        let found = names.clone().position(|variant| variant == name);
        found.ok_or_else(|| Error::unknown_name(format_args!("{} variant", self.name), name, names))
    }
}
