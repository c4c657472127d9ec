//! Fitting a saved value to a type that has a schema but no serde, and may have changed since.

use undangle_storage::Result;

use super::Reader;
use crate::reflect::{Kind, Schema};
use crate::shape::Fields;
use crate::value::{Value, deeper};

impl Reader<'_> {
    /// Copies a saved value with its tables in place, and without the fields that its type has lost.
    /// Whatever does not fit the type is left for whoever builds the value to refuse.
    pub(crate) fn fit(&self, saved: &Value, schema: Schema) -> Result<Value> {
        self.copied_bytes.set(0);
        self.fit_part(saved, schema, 0)
    }

    fn fit_part(&self, saved: &Value, schema: Schema, depth: usize) -> Result<Value> {
        let depth = deeper(depth)?;
        match (schema.kind(), saved) {
            (_, &Value::Table(id)) => self.fit_part(self.table(id)?, schema, depth),
            (Kind::Option(content), _) if *saved != Value::Nil => {
                self.fit_part(saved, content, depth)
            }
            (Kind::List(element), Value::List(elements)) => {
                let fit = |(position, saved)| {
                    self.fit_part(saved, element, depth).map_err(|error| error.in_element(position))
                };
                elements.iter().enumerate().map(fit).collect::<Result<_>>().map(Value::List)
            }
            // A Rust type of the same name may have been a unit struct.
            (Kind::Struct(..), Value::Nil) => Ok(Value::List(Vec::new())),
            (Kind::Struct(fields, types), Value::Fields(_) | Value::Map(_)) => {
                self.fit_fields(saved.clone().into_entries()?, fields, &types, depth)
            }
            _ => Ok(saved.clone()),
        }
    }

    fn fit_fields(
        &self,
        saved: Vec<(Value, Value)>,
        fields: &'static Fields,
        types: &[Schema],
        depth: usize,
    ) -> Result<Value> {
        if let Some(changes) = self.changes {
            let names = saved.iter().filter_map(|(key, _)| match key {
                Value::Text(name) => Some(name.as_str()),
                _ => None,
            });
            changes.compare(fields.owner(), &Vec::from_iter(names), fields.names())?;
        }
        let mut kept = Vec::new();
        for (key, value) in saved {
            let position = match &key {
                Value::Text(name) => fields.names().iter().position(|field| field == name),
                other => Some(fields.position_of_key(other)?),
            };
            if let Some(position) = position {
                let value = self.fit_part(&value, types[position], depth);
                kept.push((key, value.map_err(|error| fields.blame(position, error))?));
            }
        }
        Ok(Value::Map(kept))
    }
}
