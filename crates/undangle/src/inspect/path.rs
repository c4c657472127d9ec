//! The smallest parts of a value, and the way to each.

use std::cmp::Ordering;
use std::fmt;

use undangle_reflect::Value;
use undangle_storage::{AnyRef, Entity};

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
    /// A Rust `f32`, which takes fewer digits to print exactly.
    Float32(f32),
    /// A string, an id, or the name of a variant without fields.
    Text(String),
    /// A handle.
    Entity(Entity),
    /// A reference to a component.
    Instance(AnyRef),
    /// A list, a map, a table or a struct with nothing in it.
    Empty,
    /// What cannot be looked into, in a few words: "a function".
    Opaque(String),
}

impl Leaf {
    /// Whether it is a handle or a reference to a component.
    pub(crate) fn is_reference(&self) -> bool {
        matches!(self, Self::Entity(_) | Self::Instance(_))
    }

    /// The key to look an entry up by, unless only a description of that is known.
    pub(crate) fn as_key(&self) -> Option<Value> {
        Some(match self {
            Self::Bool(boolean) => Value::Bool(*boolean),
            Self::Int(number) => Value::Int(*number),
            Self::Float(number) => Value::Float(*number),
            Self::Float32(number) => Value::Float(f64::from(*number)),
            Self::Text(text) => Value::Text(text.clone()),
            Self::Entity(entity) => Value::Entity(*entity),
            Self::Instance(instance) => Value::Ref(Some(*instance).filter(|it| it.is_typed())?),
            Self::Nil | Self::Empty | Self::Opaque(_) => return None,
        })
    }
}

/// Where in a value a [`Leaf`] is. It prints as a script would write it: `route[2].x`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub(crate) Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// Into a [part](crate::Reflect::part), which has a name unless it is numbered.
    Part(usize, Option<&'static str>),
    /// Into the current variant, whose parts follow.
    Variant(&'static str),
    /// Into what a map has under this key.
    Entry(Leaf),
    /// Into one of a map's keys.
    Key,
    /// Into a table's metatable.
    Metatable,
    /// Into a script's variable. Its name says more than the way to it, so only a first step is one.
    Variable { script: String, name: String },
    /// Into a table that has a name of its own, such as `_G`. Only a first step is one.
    Root(String),
}

impl Path {
    /// Whether it leads into a key of a map, rather than into a value.
    pub fn is_key(&self) -> bool {
        self.0.contains(&Step::Key)
    }

    /// Whether it begins at a script's variable, as `units.lua: local queue[3]` does.
    pub fn is_from_variable(&self) -> bool {
        matches!(self.0.first(), Some(Step::Variable { .. }))
    }

    /// Orders two paths of one value for display: parts by position, and entries by key. Entries
    /// whose keys are no integers, texts or booleans come last, and compare as equal with all that
    /// is in them, so that a stable sort keeps each beside its key.
    pub fn display_order(&self, other: &Self) -> Ordering {
        for (own, other) in self.0.iter().zip(&other.0) {
            match (own.sort_key(), other.sort_key()) {
                (Some(own), Some(other)) if own == other => {}
                (Some(own), Some(other)) => return own.cmp(&other),
                (own, other) => return own.is_none().cmp(&other.is_none()),
            }
        }
        self.0.len().cmp(&other.0.len())
    }
}

impl Step {
    fn sort_key(&self) -> Option<(u8, i128, &str)> {
        Some(match self {
            Self::Part(position, _) => (0, *position as i128, ""),
            Self::Entry(Leaf::Int(number)) => (0, *number, ""),
            Self::Variant(name) => (1, 0, name),
            Self::Entry(Leaf::Text(text)) => (1, 0, text),
            Self::Entry(Leaf::Bool(boolean)) => (2, i128::from(*boolean), ""),
            _ => return None,
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A script's tables may nest to any depth.
        const LONGEST: usize = 64;
        let skipped = self.0.len().saturating_sub(LONGEST);
        if skipped > 0 {
            if let first @ (Step::Variable { .. } | Step::Root(_)) = &self.0[0] {
                write!(f, "{}", Self(vec![first.clone()]))?;
            }
            write!(f, "({skipped} levels)")?;
        }
        for (position, step) in self.0.iter().enumerate().skip(skipped) {
            let dot = if position == 0 { "" } else { "." };
            match step {
                Step::Part(_, Some(name)) | Step::Variant(name) => write!(f, "{dot}{name}"),
                Step::Part(position, None) => write!(f, "[{}]", position + 1),
                Step::Key => write!(f, "{dot}(a key)"),
                Step::Metatable => write!(f, "{dot}(metatable)"),
                Step::Variable { script, name } => write!(f, "{script}: local {name}"),
                Step::Root(name) => write!(f, "{name}"),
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
