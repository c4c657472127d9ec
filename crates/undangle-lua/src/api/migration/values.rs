//! A save's values as a migration's steps have them: plain data, in which any other object can only
//! be moved or dropped.

use std::rc::Rc;

use undangle::reflect::Value;
use undangle::{Error, Result, World};

use crate::api::persist::{Numbers, Unresolved};
use crate::api::record::{self, Record};
use crate::api::{convert, handles, instances, tables};
use crate::state::{MIGRATED_OBJECTS, Stack, Table, Type, Val};

/// The Lua values that a step has been given for a save's objects, or has put there.
pub(super) struct Values {
    numbers: Numbers,
    /// The numbers of the save's objects that the step has been given.
    given: Vec<usize>,
    /// How many of those have been filled.
    filled: usize,
    /// How many objects the save had.
    saved_count: usize,
}

impl Values {
    pub(super) fn new(saved_count: usize) -> Self {
        Self { numbers: Numbers::after(saved_count), given: Vec::new(), filled: 0, saved_count }
    }

    /// Has a table of the caller's stand for one of the save's.
    pub(super) fn use_for(&mut self, stack: &mut Stack<'_>, id: usize, table: Val<'_>) {
        self.numbers.insert(stack, id, table);
        self.given.push(id);
    }

    /// Pushes a value with all that it leads to.
    pub(super) fn import<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        world: &World,
        records: &[Value],
        data: &Value,
    ) -> Result<Val<'s>> {
        let value = self.push(stack, world, records, data)?;
        while let Some(&id) = self.given.get(self.filled) {
            self.filled += 1;
            stack.scope(|stack| {
                let table = self.numbers.push(stack, id);
                let content =
                    stack.as_table(table).zip(records.get(id).and_then(Value::table_entries));
                match content {
                    Some((table, entries)) => self.fill(stack, world, records, table, entries),
                    None => Ok(()),
                }
            })?;
        }
        Ok(value)
    }

    fn push<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        world: &World,
        records: &[Value],
        data: &Value,
    ) -> Result<Val<'s>> {
        Ok(match data {
            Value::Bytes(bytes) => stack.string(bytes),
            Value::Some(content) => self.push(stack, world, records, content)?,
            &Value::Ref(instance) if instance.is_typed() => {
                handles::push_reference(stack, world, instance)
            }
            &Value::Ref(instance) => stack.object(Rc::new(Unresolved::Instance(instance))),
            &Value::Table(id) => {
                let known = self.numbers.push(stack, id as usize);
                let record = Record::at(Some(data), records);
                if !stack.is_nil(known) {
                    return Ok(known);
                }
                let object = match (record.0, record.0.table_entries()) {
                    (Value::Text(name), _) => {
                        stack.object(Rc::new(Unresolved::Ended(name.clone())))
                    }
                    (_, Some(_)) if record.get("library").is_none() => stack.table(0, 0).into(),
                    _ => stack.object(Rc::new(Unresolved::Object)),
                };
                self.use_for(stack, id as usize, object);
                object
            }
            Value::List(_) | Value::Map(_) | Value::Fields(_) => {
                let table = stack.table(0, 0);
                self.fill(stack, world, records, table, data).map(|()| table.into())?
            }
            leaf => convert::push_value(stack, world, leaf)?,
        })
    }

    /// Fills a table. In a list or a map, where nil would leave a hole, it becomes `world.none`.
    fn fill(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        records: &[Value],
        table: Table<'_>,
        content: &Value,
    ) -> Result<()> {
        let mut set = |key: &Value, value: &Value| {
            stack.scope(|stack| {
                let [key, value] = [key, value].map(|it| {
                    if *it == Value::Nil {
                        Ok(stack.none())
                    } else {
                        self.push(stack, world, records, it)
                    }
                });
                stack
                    .set(table, key?, value?)
                    .then_some(())
                    .ok_or_else(|| Error::invalid("NaN cannot be the key of a table"))
            })
        };
        Record(content)
            .fields()
            .filter(|(_, value)| **value != Value::Nil)
            .try_for_each(|(name, value)| set(&record::text(name), value))?;
        convert::for_each_entry(content, set).unwrap_or(Ok(()))
    }

    pub(super) fn export(&mut self, stack: &mut Stack<'_>, value: Val<'_>) -> Value {
        match (convert::to_leaf(stack, value), stack.as_object::<Rc<Unresolved>>(value).as_deref())
        {
            (Some(leaf), _) => leaf,
            (_, Some(&Unresolved::Instance(instance))) => Value::Ref(instance),
            _ => instances::living(stack, value)
                .map_or_else(|| Value::Table(self.numbers.number(stack, value) as u64), Value::Ref),
        }
    }

    /// Exports a table's entries as a list or a map.
    pub(super) fn export_entries(&mut self, stack: &mut Stack<'_>, table: Table<'_>) -> Value {
        let mut entries = Vec::new();
        stack.visit_pairs(table, |stack, key, value| {
            entries.push((self.export(stack, key), self.export(stack, value)))
        });
        convert::list_or_map(entries)
    }

    /// Puts every table back among the records, and returns the numbers of those that have changed.
    pub(super) fn write_back(
        mut self,
        stack: &mut Stack<'_>,
        records: &mut Vec<Value>,
    ) -> Vec<usize> {
        let mut changed = Vec::new();
        let mut given = std::mem::take(&mut self.given).into_iter();
        let mut next_new = self.saved_count..;
        while let Some(id) =
            given.next().or_else(|| next_new.next().filter(|&id| id < self.numbers.count()))
        {
            records.resize(records.len().max(id + 1), Value::Nil);
            let record = stack.scope(|stack| self.record(stack, id, Record(&records[id])));
            if let Some(record) = record.filter(|it| *it != records[id]) {
                records[id] = record;
                changed.push(id);
            }
        }
        changed
    }

    /// Returns the record of an object, unless that is as it was. A class or a function that the
    /// step has put into the save stays the running game's own.
    fn record(&mut self, stack: &mut Stack<'_>, id: usize, earlier: Record<'_>) -> Option<Value> {
        let object = self.numbers.push(stack, id);
        let Some(table) =
            stack.as_table(object).filter(|&it| id < self.saved_count || !is_code(stack, it))
        else {
            return (id >= self.saved_count).then(|| of_running_game(stack, object));
        };
        let entries = self.export_entries(stack, table);
        let given = stack.metatable(table).map(|it| self.export(stack, it.into()));
        Some(match given.or_else(|| earlier.get("metatable").cloned()) {
            Some(metatable) => record::of([("entries", entries), ("metatable", metatable)]),
            None => entries,
        })
    }
}

/// Whether a table is a class, a module or a component, and so no plain data.
fn is_code(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    let mut has_function = false;
    stack.visit_pairs(table, |stack, _, value| {
        has_function |= stack.type_of(value) == Type::Function
    });
    has_function
        || tables::has_field(stack, table, "__index")
        || instances::is_or_was_instance(stack, table)
}

fn of_running_game(stack: &mut Stack<'_>, object: Val<'_>) -> Value {
    let all = stack.anchored_table(MIGRATED_OBJECTS);
    tables::append(stack, all, object);
    record::of([("migrated", Value::Int(stack.len(all).into()))])
}
