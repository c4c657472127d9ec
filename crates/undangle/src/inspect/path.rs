//! The smallest parts of a value, and the way to each.

use std::fmt;

use crate::Entity;
use crate::reflect::Value;
use crate::save::Instance;

/// A value that has no others inside.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Leaf {
    /// Nil, or `None`.
    Nil,
    /// A boolean.
    Bool(bool),
    /// A whole number.
    Int(i128),
    /// A floating-point number.
    Float(f64),
    /// A string, an id, or the name of a variant without fields.
    Text(String),
    /// A handle.
    Entity(Entity),
    /// A reference to a component.
    Instance(Instance),
    /// A list, a map, a table or a struct with nothing in it.
    Empty,
    /// What cannot be looked into, in a few words: "a function".
    Opaque(String),
}

impl Leaf {
    /// The key to look an entry up by, unless only a description of that is known.
    pub(super) fn as_key(&self) -> Option<Value> {
        Some(match self {
            Self::Bool(boolean) => Value::Bool(*boolean),
            Self::Int(number) => Value::Int(*number),
            Self::Float(number) => Value::Float(*number),
            Self::Text(text) => Value::Text(text.clone()),
            Self::Entity(entity) => Value::Entity(*entity),
            Self::Instance(instance) => Value::Ref(instance.rust_reference()?),
            Self::Nil | Self::Empty | Self::Opaque(_) => return None,
        })
    }
}

/// Where in a value a [`Leaf`] is. It prints as a script would write it: `route[2].x`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub(super) Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    /// Into a [part](crate::Reflect::part), which has a name unless it is numbered.
    Part(usize, Option<&'static str>),
    /// Into the current variant, whose parts follow.
    Variant(&'static str),
    /// Into what a map has under this key.
    Entry(Leaf),
    /// Into one of a map's keys.
    Key,
}

impl Path {
    /// Whether it leads into a key of a map, rather than into a value.
    pub fn is_key(&self) -> bool {
        self.0.contains(&Step::Key)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A script's tables may nest to any depth.
        const LONGEST: usize = 64;
        let skipped = self.0.len().saturating_sub(LONGEST);
        if skipped > 0 {
            write!(f, "({skipped} levels)")?;
        }
        for (position, step) in self.0.iter().enumerate().skip(skipped) {
            let dot = if position == 0 { "" } else { "." };
            match step {
                Step::Part(_, Some(name)) | Step::Variant(name) => write!(f, "{dot}{name}"),
                Step::Part(position, None) => write!(f, "[{}]", position + 1),
                Step::Key => write!(f, "{dot}(a key)"),
                Step::Entry(Leaf::Text(name)) if is_identifier(name) => write!(f, "{dot}{name}"),
                Step::Entry(Leaf::Text(text)) => write!(f, "[{text:?}]"),
                Step::Entry(Leaf::Opaque(what)) => write!(f, "[{what}]"),
                Step::Entry(Leaf::Instance(it)) => write!(f, "[a component of {}]", it.entity()),
                Step::Entry(key) => write!(f, "[{}]", key.as_key().unwrap_or_default()),
            }?;
        }
        Ok(())
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|it| it.is_alphanumeric() || it == '_')
}
