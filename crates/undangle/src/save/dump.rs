//! All of a save as a tree that JSON can hold, in an order that makes two saves easy to compare.

use std::collections::BTreeMap;

use serde::ser::{Error as _, Serialize, Serializer};
use undangle_reflect::Value;
use undangle_reflect::encoding::Numbering;
use undangle_storage::{Entity, Result};

use super::Inspection;
use super::read::{Absent, Column};
use super::scripts::SavedPayload;
use super::state::{Callbacks, State};
use super::unknown::Section;

/// A table that is mentioned once is shown in place, down to this depth.
const MAX_INLINED: usize = 32;

impl Inspection<'_> {
    /// Returns everything in the save, for a format such as JSON. Entities are keyed and sorted by
    /// id, so a change to one shows as a change to its own lines.
    ///
    /// ```
    /// # use undangle::{prelude::*, save::Inspection};
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// world.set_name(orc, "Grub")?;
    /// let save = world.save()?;
    /// let json = serde_json::to_string_pretty(&Inspection::of(&save)?.dump()).unwrap();
    /// assert!(json.contains("Grub"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn dump(&self) -> impl Serialize {
        Dump(self)
    }
}

struct Dump<'i, 'a>(&'i Inspection<'a>);

impl Serialize for Dump<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tree = Builder { save: self.0, listed: Numbering::default() }.everything();
        tree.map_err(S::Error::custom)?.serialize(serializer)
    }
}

fn text(text: impl ToString) -> Value {
    Value::Text(text.to_string())
}

fn object(fields: impl IntoIterator<Item = (impl ToString, Value)>) -> Value {
    Value::Map(fields.into_iter().map(|(name, value)| (text(name), value)).collect())
}

struct Builder<'i, 'a> {
    save: &'i Inspection<'a>,
    /// The tables that have been referred to by number, and so must be listed.
    listed: Numbering<u64>,
}

impl Builder<'_, '_> {
    fn everything(mut self) -> Result<Value> {
        let (save, contents) = (self.save, &self.save.contents);
        let dead = contents.absent.iter().filter_map(|absent| match absent {
            Absent::Chosen { uid, is_dead: true } => Some(text(uid)),
            _ => None,
        });
        let data = save.loaded.payloads.iter().filter_map(|payload| match payload {
            SavedPayload::Copy(_, value) => Some(value),
            SavedPayload::Original(_) => None,
        });
        Ok(object([
            ("kind", text(if contents.is_prefab { "prefab" } else { "save" })),
            ("version", Value::Int(save.version.into())),
            ("tick", Value::Int(save.clock.tick.into())),
            ("time", Value::Float(save.clock.time)),
            ("next_id", text(contents.lineages.uid(contents.next_birth))),
            ("entities", self.entities()?),
            ("dead_ids", Value::List(dead.collect())),
            ("resources", self.section(Section::Resources)?),
            ("scripts", self.section(Section::Extensions)?),
            ("states", self.states()?),
            ("data", Value::List(data.map(|value| self.value(value, 0)).collect())),
            ("tables", self.tables()),
        ]))
    }

    /// The entities, by id.
    fn entities(&mut self) -> Result<Value> {
        let save = self.save;
        let mut components = vec![Vec::new(); save.uids.len()];
        for (name, column) in &save.loaded.components {
            for (number, value) in column.numbers().zip(self.values(column)?) {
                components[number as usize].push((name, value));
            }
        }
        let entities =
            save.loaded.legend.entities.iter().zip(components).map(|(entity, components)| {
                let name = save.names.get(entity).map(|name| ("name", text(name)));
                (
                    save.uids[entity.index()],
                    object(name.into_iter().chain([("components", object(components))])),
                )
            });
        Ok(object(entities.collect::<BTreeMap<_, _>>()))
    }

    fn section(&mut self, section: Section) -> Result<Value> {
        let named = self.save.loaded.named.iter().filter(|((of, _), _)| *of == section);
        let values = named
            .map(|((_, name), column)| Ok((name, self.values(column)?.pop().unwrap_or_default())));
        values.collect::<Result<Vec<_>>>().map(object)
    }

    /// The states, without the callbacks' tokens, which mean something only to the process that has
    /// made the save.
    fn states(&mut self) -> Result<Value> {
        let mut states = self.section(Section::States)?;
        if let Value::Map(states) = &mut states
            && let Some((_, Value::Map(callbacks))) =
                states.iter_mut().find(|(name, _)| *name == text(Callbacks::NAME))
        {
            callbacks.retain(|(field, _)| *field != text("tokens"));
        }
        Ok(states)
    }

    fn values(&mut self, column: &Column) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        self.save
            .loaded
            .for_each(column, |value| values.push(self.value(&value, 0)))
            .map(|()| values)
    }

    /// The tables that are shown apart, by their numbers from 1.
    fn tables(&mut self) -> Value {
        let mut tables = Vec::new();
        while let Some(&id) = self.listed.list.get(tables.len()) {
            tables.push((tables.len() + 1, self.value(&self.save.loaded.tables[id as usize], 0)));
        }
        object(tables)
    }

    /// An entity's id. A dead entity that had a generated one has none, and is numbered instead.
    fn label(&self, entity: Entity) -> String {
        match self.save.absent(entity) {
            None => self.save.uids[entity.index()].to_string(),
            Some(Absent::Chosen { uid, .. } | Absent::Outside(uid)) => uid.to_string(),
            Some(Absent::Dead) => format!("dead {}", entity.index() - self.save.uids.len() + 1),
        }
    }

    /// A value as it is shown. What JSON lacks becomes an object whose first key begins with `$`.
    fn value(&mut self, value: &Value, depth: usize) -> Value {
        let mut inner = |part| self.value(part, depth + 1);
        match value {
            Value::Float(number) if !number.is_finite() => object([("$float", text(number))]),
            Value::Bytes(bytes) => object([("$bytes", text(bytes.escape_ascii()))]),
            Value::Entity(entity) => object([("$entity", text(self.label(*entity)))]),
            Value::Ref(instance) => {
                let (name, is_there) = self.save.instance(instance);
                let kind = if is_there { "$component" } else { "$former" };
                object([(kind, text(name)), ("of", text(self.label(instance.entity())))])
            }
            Value::Some(content) => object([("$some", inner(content))]),
            Value::List(list) => Value::List(list.iter().map(inner).collect()),
            Value::Fields(fields) => {
                object(fields.iter().map(|(name, value)| (name, inner(value))))
            }
            Value::Map(entries)
                if entries
                    .iter()
                    .all(|(key, _)| matches!(key, Value::Text(it) if !it.starts_with('$'))) =>
            {
                Value::Map(entries.iter().map(|(key, value)| (key.clone(), inner(value))).collect())
            }
            Value::Map(entries) => {
                let pairs =
                    entries.iter().map(|(key, value)| Value::List(vec![inner(key), inner(value)]));
                object([("$map", Value::List(pairs.collect()))])
            }
            Value::Table(id) => match &self.save.loaded.tables[*id as usize] {
                Value::Text(name) => object([("$former", text(name))]),
                content if self.save.search.mentions[*id as usize] == 1 && depth < MAX_INLINED => {
                    self.value(content, depth)
                }
                _ => object([("$table", Value::Int(i128::from(self.listed.number(*id)) + 1))]),
            },
            plain => plain.clone(),
        }
    }
}
