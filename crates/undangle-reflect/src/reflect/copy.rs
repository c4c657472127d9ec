//! Copying a reflected value into a [`Value`].

use undangle_storage::{Error, Result};

use super::{Reflect, View};
use crate::shape::Fields;
use crate::value::{Value, deeper};

impl Value {
    /// A copy of what can be seen of a reflected value.
    pub fn copy_of(value: &dyn Reflect) -> Result<Self> {
        copy::<false>(value, 0)
    }

    /// A copy that can take the value's place. It fails if any part has a field with `#[reflect(skip)]`.
    pub fn exact_copy_of(value: &dyn Reflect) -> Result<Self> {
        copy::<true>(value, 0)
    }
}

fn copy<const EXACT: bool>(value: &dyn Reflect, depth: usize) -> Result<Value> {
    let view = value.view();
    if EXACT {
        ensure_all_shown(view)?;
    }
    Ok(match view {
        View::Nil => Value::Nil,
        View::Bool(boolean) => Value::Bool(boolean),
        View::Int(number) => Value::Int(number),
        View::Float(number) => Value::Float(number),
        View::Text(text) => Value::Text(text.to_owned()),
        View::Char(letter) => Value::Text(letter.into()),
        View::Entity(entity) => Value::Entity(entity),
        View::Ref(reference) => Value::Ref(reference),
        View::Uid(uid) => Value::Text(uid.to_string()),
        View::Map(_) => {
            let depth = deeper(depth)?;
            let entry =
                |(key, value)| Ok((copy::<EXACT>(key, depth)?, copy::<EXACT>(value, depth)?));
            Value::Map(value.entries().into_iter().map(entry).collect::<Result<_>>()?)
        }
        View::List(_) => Value::List(copy_parts::<EXACT>(value, depth)?),
        View::Struct(fields) => name_parts(fields, copy_parts::<EXACT>(value, depth)?),
        View::Enum(shape, variant) => {
            let fields = &shape.variants()[variant];
            let mut parts = copy_parts::<EXACT>(value, depth)?;
            match parts.len() {
                0 => Value::Text(fields.owner().to_owned()),
                _ if fields.is_wrapper() => Value::variant(fields.owner(), parts.remove(0)),
                _ => Value::variant(fields.owner(), name_parts(fields, parts)),
            }
        }
    })
}

fn copy_parts<const EXACT: bool>(value: &dyn Reflect, depth: usize) -> Result<Vec<Value>> {
    let depth = deeper(depth)?;
    (0..)
        .map_while(|position| value.part(position))
        .map(|part| copy::<EXACT>(part, depth))
        .collect()
}

fn ensure_all_shown(view: View<'_>) -> Result<()> {
    let fields = match view {
        View::Struct(fields) => fields,
        View::Enum(shape, variant) => &shape.variants()[variant],
        _ => return Ok(()),
    };
    if fields.has_hidden {
        return Err(Error::invalid(format_args!(
            "{} cannot be moved or copied from a script, which would lose its hidden fields; give \
             a table of its fields, or move it in a method of the host's",
            fields.owner()
        )));
    }
    Ok(())
}

fn name_parts(fields: &Fields, parts: Vec<Value>) -> Value {
    if fields.names().is_empty() {
        return Value::List(parts);
    }
    Value::Map(fields.names().iter().map(|&name| Value::Text(name.to_owned())).zip(parts).collect())
}
