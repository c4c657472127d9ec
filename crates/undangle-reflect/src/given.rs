//! Building a struct or a variant from the fields that a [`Value`] gives.
#![allow(missing_docs, reason = "hidden, and called only by generated code")]

use undangle_storage::{Error, Result};

use crate::reflect::{Reflect, View};
use crate::shape::{Enum, Fields};
use crate::value::Value;

/// The fields that a [`Value`] gives for one struct or variant.
pub struct Given {
    fields: &'static Fields,
    values: Vec<Option<Value>>,
    /// Set for a variant, whose name belongs in the path of an error.
    is_variant: bool,
}

impl Given {
    pub fn of_struct(fields: &'static Fields, value: Value) -> Result<Self> {
        let mut values = vec![None; fields.len()];
        for (key, value) in value.into_entries()? {
            values[fields.position_of_key(&key)?] = Some(value);
        }
        Ok(Self { fields, values, is_variant: false })
    }

    /// Also returns which variant the value names.
    pub fn of_enum(shape: &'static Enum, value: Value) -> Result<(usize, Self)> {
        let (name, content) = value.into_variant()?;
        let variant = shape.position(&name)?;
        let fields = &shape.variants()[variant];
        let content = match content {
            Some(content) if fields.is_wrapper() => Value::List(vec![content]),
            Some(content) => content,
            None => Value::List(Vec::new()),
        };
        let given = Self::of_struct(fields, content).map_err(|error| error.in_field(&name))?;
        Ok((variant, Self { is_variant: true, ..given }))
    }

    pub fn take<T: Reflect>(&mut self, position: usize) -> Result<T> {
        let built = match self.values[position].take() {
            Some(value) => T::from_value(value),
            None => {
                T::blank().ok_or_else(|| Error::invalid("it has no default, so it must be given"))
            }
        };
        built.map_err(|error| match self.is_variant {
            false => self.fields.blame(position, error),
            true if self.fields.is_wrapper() => error.in_field(self.fields.owner()),
            true => self.fields.blame(position, error).in_field(self.fields.owner()),
        })
    }

    /// Writes the fields over `base`, and those of nested structs over what `base` has there.
    pub fn over<T: Reflect>(self, mut base: T) -> Result<T> {
        self.patch(&mut base)?;
        Ok(base)
    }

    fn patch(self, target: &mut dyn Reflect) -> Result<()> {
        for (position, value) in self.values.into_iter().enumerate() {
            let (Some(value), Some(field)) = (value, target.part_mut(position)) else { continue };
            let written = match (field.view(), &value) {
                (View::Struct(inner), Value::List(_) | Value::Map(_)) => {
                    Self::of_struct(inner, value).and_then(|given| given.patch(field))
                }
                _ => field.set(value),
            };
            written.map_err(|error| self.fields.blame(position, error))?;
        }
        Ok(())
    }
}
