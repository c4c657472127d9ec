//! Copying a reflected value into a [`Value`].

use undangle_storage::Result;

use super::{Reflect, View};
use crate::shape::Fields;
use crate::value::{Value, deeper};

impl Value {
    /// A copy of a reflected value.
    pub fn copy_of(value: &dyn Reflect) -> Result<Self> {
        copy(value, 0)
    }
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
