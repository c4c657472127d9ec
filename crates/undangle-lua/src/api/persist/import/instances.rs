//! The values of scripts' components.

use undangle::reflect::Value;
use undangle::save::field_changes;
use undangle::{Error, Result};

use super::Import;
use crate::api::record::Record;
use crate::api::{definition, tables};
use crate::state::script_components::Definition;
use crate::state::{Stack, Table};

impl Import<'_> {
    /// Gives an empty table an instance's saved fields, and the defaults of those that are new.
    pub(in crate::api::persist) fn fill_instance(
        &mut self,
        stack: &mut Stack<'_>,
        of: &Definition,
        table: Table<'_>,
        data: &Value,
    ) -> Result<()> {
        // Nil has been a Rust type without fields.
        let entries = match data {
            Value::Fields(_) | Value::Nil => &[][..],
            Value::Map(entries) if entries.iter().all(|(key, _)| matches!(key, Value::Text(_))) => {
                entries
            }
            _ => return Err(Error::invalid("the save has something other than fields for it")),
        };
        let of_map = entries.iter().filter_map(|(key, value)| {
            if let Value::Text(name) = key { Some((&**name, value)) } else { None }
        });
        let fields = || Record(data).fields().chain(of_map.clone());

        let (is_declared, mut known) = (|name| of.fields.is_none() || of.has_field(name), 0);
        for (name, value) in fields().filter(|&(name, _)| is_declared(name)) {
            let set = stack
                .scope(|stack| self.value(stack, value).map(|it| stack.set_field(table, name, it)));
            set.map_err(|error| error.in_field(name))?;
            known += 1;
        }
        if of.fields.is_none() || known == of.field_names().len() && known == fields().count() {
            return Ok(());
        }

        let saved: Vec<&str> = fields().map(|(name, _)| name).collect();
        if !self.merge.is_reload {
            let defined: Vec<&str> = of.field_names().iter().map(|name| &**name).collect();
            self.dropped.extend(field_changes(&of.name, &saved, &defined)?);
        }
        let defaults = definition::build(stack, self.world, of, &[])?;
        tables::visit_fields(stack, defaults, |stack, name, default| {
            if !saved.contains(&name) {
                stack.set_field(table, name, default);
            }
        });
        Ok(())
    }
}
