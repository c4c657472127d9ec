//! Filling tables, each from its saved entries and from what the baseline has in it.

use rustc_hash::FxHashSet;
use undangle::reflect::Value;
use undangle::{Error, ErrorKind, Result};

use super::saved::{Marks, named_entries};
use super::{Import, ensure_in_place};
use crate::api::baseline::{Kind, Mark};
use crate::api::record::{self, Record, damaged};
use crate::api::{builtins, convert, instances, registry, stand_in, tables, transient};
use crate::state::{Stack, Table, Val};

/// What the baseline has in a table, and how the saved one stood to its own.
struct Earlier<'s, 'a> {
    entries: Table<'s>,
    metatable: Option<Table<'s>>,
    /// `None` if the saved table comes back whole.
    marks: Option<Marks<'a>>,
    /// The layer that has made it.
    owner: usize,
}

impl<'a> Import<'a> {
    /// Returns the saved entries of a table.
    pub(super) fn entries_of(&self, id: usize) -> Option<&'a Value> {
        self.weak_entries.get(&id).copied().or_else(|| self.saved.record(id).0.table_entries())
    }

    pub(super) fn fill_table(
        &mut self,
        stack: &mut Stack<'_>,
        id: usize,
        object: Val<'_>,
    ) -> Result<()> {
        let (record, exists) = (self.saved.record(id), self.existing.contains_key(&id));
        let table = stack.as_table(object).ok_or_else(|| damaged("a library is no table"))?;
        if record.is("transient") {
            let all = self.staged.transients.push_table(stack);
            tables::append(stack, all, table);
        }
        let is_left_alone = match exists {
            true => {
                record.kind() == "transient" || !self.merge.is_reload && transient::is(stack, table)
            }
            false => record.get("library").is_some(),
        };
        if is_left_alone {
            return Ok(());
        }

        let object = stack.copy(object);
        let target = self.target(stack, id, object, |stack| stack.table(0, 0).into());
        let target = stack.as_table(target).expect("it is a table");
        let entries = self.entries_of(id).unwrap_or(const { &Value::List(Vec::new()) });
        let earlier = exists.then(|| self.earlier(stack, id, table, entries)).flatten();
        if let Some(given) = record.get("library").and_then(|_| builtins::given(stack, table)) {
            let nil = stack.nil();
            stack.assign(target, given);
            record.list("lacks").iter().filter_map(record::as_string).for_each(|key| {
                _ = stack.scope(|stack| {
                    let key = stack.string(key);
                    stack.set(target, key, nil)
                })
            });
        }
        match &earlier {
            Some(earlier) => self.merge_entries(stack, id, (table, target), entries, earlier)?,
            None => self.set_entries(stack, target, entries)?,
        }
        let metatable =
            self.metatable(stack, record, table, earlier.as_ref()).map_err(|error| match error
                .kind()
            {
                // It names its own place.
                ErrorKind::Missing => error,
                _ => error.in_field("metatable"),
            })?;
        stack.set_metatable(target, metatable);
        Ok(())
    }

    fn earlier<'s>(
        &self,
        stack: &mut Stack<'s>,
        id: usize,
        table: Table<'_>,
        saved: &Value,
    ) -> Option<Earlier<'s, 'a>> {
        // No baseline has a copy of a transient, but one that a reload has just made is as the top
        // level has left it.
        let as_it_is = |stack: &mut Stack<'s>| (stack.shallow_copy(table), stack.metatable(table));
        let (entries, metatable) = self
            .merge
            .baseline
            .table(stack, table)
            .or_else(|| self.existing[&id].then(|| as_it_is(stack)))?;
        let marks = self
            .origins
            .get(&id)
            .filter(|_| self.existing[&id])
            .and_then(|origin| origin.marks(saved));
        Some(Earlier {
            entries,
            metatable,
            marks,
            owner: self.merge.baseline.giver(stack, table.into(), None),
        })
    }

    fn metatable<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        record: Record<'_>,
        table: Table<'_>,
        earlier: Option<&Earlier<'s, '_>>,
    ) -> Result<Option<Table<'s>>> {
        let before = earlier.and_then(|it| it.metatable);
        if earlier.is_some_and(|it| {
            it.marks.as_ref().is_some_and(|marks| self.merge.follows(marks.metatable, it.owner))
        }) {
            return Ok(before);
        }
        let metatable = self.value_in_place_of(
            stack,
            record.get("metatable").unwrap_or(&Value::Nil),
            before.map(Val::from),
        )?;
        let metatable = stack.as_table(metatable);
        // A metamethod would be given the privileged table.
        if metatable.is_some_and(|it| {
            before.is_none_or(|before| stack.address(before) != stack.address(it))
        }) {
            ensure_in_place(stack, table.into(), None)?;
        }
        Ok(metatable)
    }

    /// Pushes a table for a list, a map or fields that are not shared, as Rust's data and a
    /// migration's have.
    pub(super) fn inline_table<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        data: &Value,
    ) -> Result<Val<'s>> {
        let table = stack.table(0, 0);
        for (name, value) in Record(data).fields().filter(|(_, value)| **value != Value::Nil) {
            self.set_entry(stack, table, &record::text(name), value, None)?;
        }
        self.set_entries(stack, table, data).map(|()| table.into())
    }

    fn set_entries(
        &mut self,
        stack: &mut Stack<'_>,
        target: Table<'_>,
        entries: &Value,
    ) -> Result<()> {
        convert::for_each_entry(entries, |key, value| {
            self.set_entry(stack, target, key, value, None)
        })
        .unwrap_or(Ok(()))
    }

    /// Sets one saved entry. Nil stands for `world.none` there; and one with a cancelled function
    /// is left out.
    #[inline]
    fn set_entry(
        &mut self,
        stack: &mut Stack<'_>,
        target: Table<'_>,
        key: &Value,
        value: &Value,
        earlier: Option<Table<'_>>,
    ) -> Result<()> {
        let outcome = stack.scope(|stack| {
            let lua_key = if *key == Value::Nil { stack.none() } else { self.value(stack, key)? };
            let before = earlier.map(|entries| stack.get(entries, lua_key));
            let value = if *value == Value::Nil {
                stack.none()
            } else {
                self.value_in_place_of(stack, value, before)?
            };
            match stack.set(target, lua_key, value) || stack.is_nil(lua_key) {
                true => Ok(()),
                false => Err(Error::invalid("NaN cannot be the key of a table")),
            }
        });
        outcome.map_err(
            |error| {
                if error.kind() == ErrorKind::Missing { error } else { key.blame(error) }
            },
        )
    }

    /// Fills the twin of one of the baseline's tables.
    fn merge_entries(
        &mut self,
        stack: &mut Stack<'_>,
        id: usize,
        (table, target): (Table<'_>, Table<'_>),
        saved: &Value,
        earlier: &Earlier<'_, '_>,
    ) -> Result<()> {
        let Some(marks) = earlier.marks.as_ref().filter(|_| self.merge.adds_new) else {
            let set = |key: &Value, value: &Value| {
                self.set_entry(stack, target, key, value, Some(earlier.entries))
            };
            return convert::for_each_entry(saved, set).unwrap_or(Ok(()));
        };
        let is_whole = !has_stand_in(stack, earlier.entries);
        let removed = self.origins[&id].row.list("removed");
        let takes_list = self.merge.follows(marks.list, earlier.owner) && is_whole;
        let is_untouched = takes_list
            && removed.is_empty()
            && named_entries(saved)
                .zip(marks.named())
                .all(|(_, it)| self.merge.follows(it, earlier.owner));
        if is_untouched && !self.merge.was_running && !builtins::is_library(stack, table) {
            stack.assign(target, earlier.entries);
            return Ok(());
        }

        let mut named = marks.named();
        let merge_one = |key: &Value, value: &Value| match record::as_string(key) {
            Some(name) => {
                let mark = named.next().unwrap_or(Mark::Changed);
                let is_settled = self.take_from_baseline(
                    stack,
                    [table, target, earlier.entries],
                    name,
                    (value, mark),
                );
                if is_settled {
                    Ok(())
                } else {
                    self.set_entry(stack, target, key, value, Some(earlier.entries))
                }
            }
            None if takes_list => Ok(()),
            None => self.set_entry(stack, target, key, value, Some(earlier.entries)),
        };
        convert::for_each_entry(saved, merge_one).unwrap_or(Ok(()))?;

        let removed: FxHashSet<&[u8]> = removed.iter().filter_map(record::as_string).collect();
        let is_exact = self.merge.baseline.is_running()
            && !self.merge.continues
            && self.merge.baseline.is_stored(stack, table.into());
        stack.visit_pairs(earlier.entries, |stack, key, value| {
            let present = stack.get(target, key);
            let is_new =
                stack.as_bytes(key).map_or(takes_list, |name| !removed.contains(name) && !is_exact);
            if is_new && stack.is_nil(present) {
                stack.set(target, key, value);
            }
        });
        Ok(())
    }

    /// Gives a field what the new text does, or nothing if that has no such field. It returns false
    /// if the saved value must do.
    fn take_from_baseline(
        &self,
        stack: &mut Stack<'_>,
        [table, target, entries]: [Table<'_>; 3],
        name: &[u8],
        (saved, mark): (&Value, Mark),
    ) -> bool {
        let Some(counterpart) = self.merge.counterpart(mark) else { return false };
        stack.scope(|stack| {
            let key = stack.string(name);
            let value = stack.get(entries, key);
            if !stack.is_nil(value) {
                let giver = self.merge.baseline.giver(stack, table.into(), Some(key));
                return self.merge.follows(mark, giver)
                    && !stand_in::is(stack, value)
                    && stack.set(target, key, value);
            }
            // Neither a running top level nor an addition can tell for sure that the field was its
            // own. So only what has lost its code goes.
            let is_sure = !self.merge.was_running
                && !matches!(self.merge.baseline.layer(counterpart).kind, Kind::Addition(..));
            is_sure
                || registry::is_table(stack, table)
                || self.has_lost_its_code(Record::at(Some(saved), self.saved.records))
        })
    }

    /// Whether a record is that of a function that the scripts no longer have, or of a table with one.
    fn has_lost_its_code(&self, record: Record<'_>) -> bool {
        let is_lost = |it: Record<'_>| {
            it.kind() == "function"
                && self.functions.key(self.saved.follow(it, "function")).is_none()
        };
        let mut fields = record.0.table_entries().into_iter().flat_map(named_entries);
        is_lost(record)
            || fields.any(|(_, value)| is_lost(Record::at(Some(value), self.saved.records)))
    }

    /// Whether an object can be the one that a table's record is of.
    pub(super) fn fits_table(stack: &mut Stack<'_>, record: Record<'_>, object: Val<'_>) -> bool {
        stack.as_table(object).is_some_and(|table| {
            !instances::is_or_was_instance(stack, table)
                && builtins::name_of(stack, table) == record.text("library")
        })
    }
}

fn has_stand_in(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    let mut has_one = false;
    stack.visit_pairs(table, |stack, key, value| {
        has_one |= stand_in::is(stack, key) || stand_in::is(stack, value)
    });
    has_one
}
