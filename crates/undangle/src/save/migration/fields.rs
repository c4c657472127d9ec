//! Renaming and dropping the fields of a save's values.

use std::sync::Arc;

use undangle_reflect::Value;
use undangle_storage::{Error, ErrorKind, Result};

use super::Migration;
use crate::save::scripts::SavedPayload;
use crate::save::state::{Callbacks, QueuedEvents};

type Fields = Vec<(Arc<str>, Value)>;

impl Migration {
    /// Renames a field of a component or of a resource, or of the data that the host has given to the
    /// queued events or to the handler of that name. [`Migration`] has an example.
    ///
    /// `old` may be a path into nested structs, such as `"stats.damage"`, which leads through lists
    /// and options too. It fails if the structs that it leads to lack the field, or have the new one already.
    pub fn rename_field(&mut self, name: &str, old: &str, new: &str) -> Result<()> {
        self.edit_field(name, old, |fields, position| {
            if position_of(fields, new).is_some_and(|other| other != position) {
                let in_the_way = old.strip_suffix(&*fields[position].0).unwrap_or("").to_owned() + new;
                let reason = format!(
                    "it has a field {new:?} already; call remove_field({name:?}, {in_the_way:?}) first"
                );
                return Err(Error::new(ErrorKind::Duplicate, reason));
            }
            fields[position].0 = new.into();
            Ok(())
        })
    }

    /// Drops a field, which is named as for [`rename_field`](Self::rename_field). It fails if the saved
    /// values lack the field. [`Migration`] has an example.
    pub fn remove_field(&mut self, name: &str, field: &str) -> Result<()> {
        self.edit_field(name, field, |fields, position| {
            fields.remove(position);
            Ok(())
        })
    }

    /// Gives `edit` the fields of each struct that has the one at `path`, with its position. It fails if
    /// there are such structs, and none has it.
    fn edit_field(
        &mut self,
        name: &str,
        path: &str,
        edit: impl Fn(&mut Fields, usize) -> Result<()>,
    ) -> Result<()> {
        let (mut others, mut is_found) = (None, false);
        let mut visit = |fields: &mut Fields, field: &str| {
            others.get_or_insert_with(|| Vec::from_iter(fields.iter().map(|it| it.0.clone())));
            let Some(position) = position_of(fields, field) else {
                return Ok(());
            };
            is_found = true;
            edit(fields, position)
        };
        self.update(name, |_, value| visit_structs(value, path, &mut visit))?;
        for number in self.data_named(name)? {
            if let Some(SavedPayload::Copy(extension, value)) =
                self.loaded.payloads.get_mut(number as usize)
                && extension.is_empty()
            {
                visit_structs(value, path, &mut visit).map_err(|error| error.in_field(name))?;
            }
        }

        let Some(others) = others.filter(|_| !is_found) else { return Ok(()) };
        let field = path.rsplit('.').next().unwrap_or(path);
        let error = Error::unknown_name(format_args!("saved {name} field"), field, &others);
        Err(error.context(format_args!(
            "the save has the fields {others:?}; name one of those, or use `update`"
        )))
    }

    /// Lists the numbers of the data that is for a queued event, or for a handler, of this name.
    fn data_named(&self, name: &str) -> Result<Vec<u32>> {
        let callbacks = self.loaded.state::<Callbacks>()?.list.into_iter();
        let of_handler = callbacks.filter(|it| it.handler.as_deref() == Some(name));
        let queues = self.loaded.state::<QueuedEvents>()?.into_iter();
        let of_event = queues.filter(|it| it.name == name).flat_map(|it| it.entries);
        Ok(of_handler.map(|it| it.data).chain(of_event.map(|(_, data)| data)).flatten().collect())
    }
}

/// Visits the fields of each struct that a path leads to, with the name that is left of the path.
fn visit_structs(
    value: &mut Value,
    path: &str,
    visit: &mut impl FnMut(&mut Fields, &str) -> Result<()>,
) -> Result<()> {
    let mut no_fields = Fields::new();
    let fields = match value {
        Value::Nil => return Ok(()),
        Value::List(list) => {
            return list.iter_mut().try_for_each(|it| visit_structs(it, path, visit));
        }
        value => fields_of(value).unwrap_or(&mut no_fields),
    };
    // A script's field may have a dot in its own name.
    let steps = path.split_once('.').filter(|_| position_of(fields, path).is_none());
    let Some((first, rest)) = steps else { return visit(fields, path) };
    match position_of(fields, first) {
        Some(position) => visit_structs(&mut fields[position].1, rest, visit),
        // The value may be of another variant.
        None => Ok(()),
    }
}

fn position_of(fields: &Fields, field: &str) -> Option<usize> {
    fields.iter().position(|(name, _)| **name == *field)
}

/// The fields of a struct or of a script's component. A map from names counts too, and becomes fields.
fn fields_of(value: &mut Value) -> Option<&mut Fields> {
    if let Value::Map(entries) = value {
        let named = entries.iter().map(|entry| match entry {
            (Value::Text(name), value) => Some((name.as_str().into(), value.clone())),
            _ => None,
        });
        *value = Value::Fields(named.collect::<Option<_>>()?);
    }
    match value {
        Value::Fields(fields) => Some(fields),
        _ => None,
    }
}
