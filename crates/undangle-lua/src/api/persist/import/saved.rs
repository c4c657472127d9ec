//! The scripts' share of a save, of a prefab or of a reload, as an import reads it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle::reflect::Value;
use undangle::save::Remedy;
use undangle::{Result, Token};

use crate::api::baseline::Mark;
use crate::api::record::{self, Record, damaged};
use crate::api::tasks;

/// More than any record has. The longest is a closure's, with up to 255 variables.
const MAX_FIELDS: usize = 300;

/// More than the table of a task has.
const MAX_TASK_ENTRIES: usize = 8;

/// One callback.
pub(in crate::api::persist) struct SavedCallback {
    pub(in crate::api::persist) token: Token,
    pub(in crate::api::persist) is_task: bool,
    pub(in crate::api::persist) handler: Option<Arc<str>>,
    /// The positions among the payloads of what it runs, and of its data.
    pub(in crate::api::persist) payloads: [Option<usize>; 2],
}

#[derive(Clone, Copy)]
pub(in crate::api::persist) struct Saved<'a> {
    /// The record of each object, by its number.
    pub(in crate::api::persist) records: &'a [Value],
    pub(in crate::api::persist) notes: Record<'a>,
    pub(in crate::api::persist) payloads: &'a [Value],
    pub(in crate::api::persist) callbacks: &'a [SavedCallback],
    pub(in crate::api::persist) remedies: &'a [Remedy],
}

impl<'a> Saved<'a> {
    /// Fails for an object or an origin with more fields than any has. Fields are searched one by
    /// one, again for each reference, so a long record would take quadratic time.
    pub(super) fn ensure_short_records(&self) -> Result<()> {
        let is_long = |it: &Value| matches!(it, Value::Fields(all) if all.len() > MAX_FIELDS);
        if self.records.iter().chain(self.notes.list("origins")).any(is_long) {
            return Err(damaged("a record has too many fields"));
        }
        Ok(())
    }

    pub(super) fn record(&self, id: usize) -> Record<'a> {
        Record(self.records.get(id).unwrap_or(&Value::Nil))
    }

    /// Returns the record that a field of another refers to.
    pub(super) fn follow(&self, holder: Record<'_>, field: &str) -> Record<'a> {
        Record::at(holder.get(field), self.records)
    }

    /// Reads a list in the notes whose elements each have an object and something about it.
    pub(in crate::api::persist) fn pairs(
        &self,
        name: &str,
    ) -> impl Iterator<Item = (usize, &'a Value)> + use<'a> {
        self.notes.list(name).iter().filter_map(|pair| match pair {
            Value::List(pair) => Some((record::as_id(pair.first()?)?, pair.get(1)?)),
            _ => None,
        })
    }

    /// Returns the origin of each object that has one.
    pub(super) fn origins(&self) -> FxHashMap<usize, Origin<'a>> {
        let rows = self.notes.list("origins").iter().map(Record).enumerate();
        rows.filter_map(|(position, row)| Some((row.id("object")?, Origin { position, row })))
            .collect()
    }

    /// Returns the coroutine in a table, if that is a task's. A large table is none, and is not
    /// searched, since any number of callbacks may have it as their data.
    pub(super) fn coroutine_of_task(&self, table: Record<'a>) -> Option<&'a Value> {
        let is_small = |it: &&Value| matches!(it, Value::Map(all) if all.len() <= MAX_TASK_ENTRIES);
        named_entries(table.0.table_entries().filter(is_small)?)
            .find(|(key, _)| *key == tasks::COROUTINE.as_bytes())
            .map(|(_, value)| value)
    }
}

/// The last step of the path to one of the baseline's objects.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub(super) position: usize,
    pub(super) row: Record<'a>,
}

/// A table's marks.
pub(super) struct Marks<'a> {
    pub(super) metatable: Mark,
    pub(super) list: Mark,
    /// For its entries with names, in order.
    named: &'a [u8],
}

impl<'a> Origin<'a> {
    /// Returns a variable's mark.
    pub(super) fn mark(self) -> Mark {
        self.row
            .string("marks")
            .and_then(<[u8]>::first)
            .map_or(Mark::Changed, |&byte| Mark::from_byte(byte))
    }

    /// Returns a mark that tells which layer's text has defined a table, if any has.
    pub(super) fn mark_of_layer(self, entries: &Value) -> Mark {
        self.marks(entries).map_or(Mark::Changed, |marks| marks.metatable.max(marks.list))
    }

    /// Returns the marks of a table with these entries, unless it is to come back whole.
    pub(super) fn marks(self, entries: &Value) -> Option<Marks<'a>> {
        Some(match self.row.string("marks")? {
            &[metatable, list, ref named @ ..] if named.len() == named_entries(entries).count() => {
                Marks { metatable: Mark::from_byte(metatable), list: Mark::from_byte(list), named }
            }
            _ => Marks { metatable: Mark::Changed, list: Mark::Changed, named: &[] },
        })
    }
}

impl<'a> Marks<'a> {
    /// The marks of the entries with names, without end.
    pub(super) fn named(&self) -> impl Iterator<Item = Mark> + use<'a> {
        self.named.iter().copied().map(Mark::from_byte).chain(std::iter::repeat(Mark::Changed))
    }
}

/// Lists the entries of a list or a map whose keys are strings.
pub(super) fn named_entries(entries: &Value) -> impl Iterator<Item = (&[u8], &Value)> {
    let entries = if let Value::Map(entries) = entries { &entries[..] } else { &[] };
    entries.iter().filter_map(|(key, value)| Some((record::as_string(key)?, value)))
}
