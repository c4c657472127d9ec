//! `world:migrate`, and the object that its steps are given.
//!
//! The save's tables become Lua tables as a step reaches them, and all go back when it ends. Meanwhile
//! `storage` holds the save's fields, and the running game's wait aside.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle::reflect::Value;
use undangle::save::Migration;
use undangle::{Result, World};

use super::callback::Kept;
use super::check::{self, invalid, wrong_receiver};
use super::saved::{self, Export, Import, TableIds};
use super::{copy, globals, handles, names, world};
use crate::raw::{Returns, Stack, Val};

pub(super) struct Session {
    migration: Migration,
    ids: TableIds,
}

/// The payload of the object.
#[derive(Clone, Copy)]
struct TheSave;

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<TheSave>("save");
    stack.metamethod("__index", index);
    world::method::<2>(stack, "migrate", define);
}

fn index(stack: &mut Stack<'_>, _: &mut World, _: TheSave) -> Result<Returns> {
    const METHODS: [&str; 9] = [
        "add",
        "entities",
        "remove",
        "remove_field",
        "rename",
        "rename_field",
        "rename_handler",
        "rename_level",
        "update",
    ];
    let method = match stack.as_bytes(stack.arg(2)).unwrap_or_default() {
        b"add" => check::method::<3>(stack, add),
        b"entities" => check::method::<0>(stack, entities),
        b"remove" => stack.function(|stack, _| {
            with_names(stack, |save, [name]| {
                save.remove(name);
                Ok(())
            })
        }),
        b"remove_field" => stack.function(|stack, _| {
            with_names(stack, |save, [name, field]| save.remove_field(name, field))
        }),
        b"rename" => {
            stack.function(|stack, _| with_names(stack, |save, [old, new]| save.rename(old, new)))
        }
        b"rename_field" => stack.function(|stack, _| {
            with_names(stack, |save, [name, old, new]| save.rename_field(name, old, new))
        }),
        b"rename_handler" => stack.function(|stack, _| {
            with_names(stack, |save, [old, new]| {
                save.rename_handler(old, new);
                Ok(())
            })
        }),
        b"rename_level" => stack
            .function(|stack, _| with_names(stack, |save, [old, new]| save.rename_level(old, new))),
        b"update" => check::method::<2>(stack, update),
        _ => return Err(names::unknown_key(stack, "save method", stack.arg(2), METHODS)),
    };
    Ok(stack.give(method))
}

/// `world:migrate(version, step)`
fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (role, given) = ("a version", stack.arg(2));
    let version =
        u32::try_from(check::integer(stack, given, role)?).ok().filter(|&version| version > 0);
    let version =
        version.ok_or_else(|| check::mismatch(stack, given, role, "from 1 to 2^32 - 1"))?;
    let step = check::function(stack, stack.arg(3), "a migration")?;
    let step = Kept::new(stack, step);
    world.add_migration(version, move |world, migration| {
        step.vm().enter(world, |stack, world| run(stack, world, &step, migration))
    });
    Ok(Returns::NOTHING)
}

/// Fails inside a step. The handles that it sees are those that the save's entities are about to have,
/// and until then they lead to the running game's.
#[inline(always)]
pub(super) fn ensure_outside(stack: &Stack<'_>) -> Result<()> {
    const REASON: &str =
        "a migration cannot use the running game; read and change the save with save:update";
    if stack.bindings().is_migrating.get() { Err(invalid(REASON)) } else { Ok(()) }
}

/// Gives the running game its `storage` back and ends the session, however a step ends.
struct Interlude {
    storage: Kept,
    fields: Kept,
}

impl Drop for Interlude {
    fn drop(&mut self) {
        self.storage.vm().access(|stack| {
            let (storage, fields) = (self.storage.push_table(stack), self.fields.push_table(stack));
            copy::refill(stack, storage, fields);
            let globals = stack.globals();
            stack.set_field(globals, "storage", storage);
            drop(stack.bindings().migration.take());
            stack.bindings().is_migrating.set(false);
        });
    }
}

fn run(
    stack: &mut Stack<'_>,
    world: &mut World,
    step: &Kept,
    migration: &mut Migration,
) -> Result<()> {
    let name = stack.bindings().saved_name();
    let storage = globals::storage(stack);
    let aside = copy::shallow(stack, storage);
    let _interlude =
        Interlude { storage: Kept::new(stack, storage), fields: Kept::new(stack, aside) };
    stack.clear(storage);
    stack.bindings().is_migrating.set(true);

    let mut state = std::mem::take(migration.state_mut(name)?);
    let ids = TableIds::new(migration.tables_mut().len());
    let mut session = Session { migration: std::mem::take(migration), ids };
    session.import(stack, world, |stack, import| {
        saved::import_storage(stack, import, &mut state, [storage; 2])
    })?;
    stack.bindings().migration.replace(Some(session));

    let (step, save) = (step.push(stack), stack.object(TheSave));
    stack.call(world, step, &[save])?;

    let mut session = stack.bindings().migration.take().expect("only this ends it");
    let storage = globals::saved_storage(stack)?;
    *session.migration.state_mut(name)? =
        saved::state_with(Export(&mut session.ids).value(stack, storage.into())?);
    session
        .export_tables(stack)
        .map_err(|error| error.context("in a table that it has left in the save"))?;
    *migration = session.migration;
    Ok(())
}

impl Session {
    fn import<'s, R>(
        &mut self,
        stack: &mut Stack<'s>,
        world: &World,
        work: impl FnOnce(&mut Stack<'s>, &mut Import<'_>) -> Result<R>,
    ) -> Result<R> {
        let objects = stack.table(0, 0);
        let mut import =
            Import::new(world, self.migration.tables_mut(), &mut self.ids, objects, false);
        let result = work(stack, &mut import)?;
        import.finish(stack).map(|()| result)
    }

    /// A table whose keys are all names becomes fields. Those that were nil in `earlier` still are,
    /// unless they have been set.
    fn export_component(
        &mut self,
        stack: &mut Stack<'_>,
        value: Val<'_>,
        earlier: &Value,
    ) -> Result<Value> {
        let mut export = Export(&mut self.ids);
        let Some(table) = stack.as_table(value) else {
            return match earlier {
                Value::Fields(_) => {
                    Err(check::mismatch(stack, value, "what replaces fields", "a table"))
                }
                _ => export.value(stack, value),
            };
        };
        let entries = match (export.entries(stack, table)?, earlier) {
            (Value::Map(entries), Value::Fields(_) | Value::Nil) => entries,
            (Value::List(list), Value::Fields(_) | Value::Nil) if list.is_empty() => Vec::new(),
            (other, _) => return Ok(other),
        };
        let mut fields = std::collections::BTreeMap::<Arc<str>, Value>::new();
        if let Value::Fields(earlier) = earlier {
            fields.extend(earlier.iter().filter(|(_, value)| *value == Value::Nil).cloned());
        }
        for (key, value) in entries {
            let Value::Text(name) = key else {
                return Err(invalid("a field's name must be a string"));
            };
            fields.insert(name.into(), value);
        }
        Ok(Value::Fields(fields.into_iter().collect()))
    }

    fn export_tables(&mut self, stack: &mut Stack<'_>) -> Result<()> {
        let mut done = 0;
        while let Some(&id) = self.ids.met.get(done) {
            let content = stack.scope(|stack| Export(&mut self.ids).table(stack, id))?;
            let tables = self.migration.tables_mut();
            tables.resize(tables.len().max(id as usize + 1), Value::Nil);
            tables[id as usize] = content;
            done += 1;
        }
        Ok(())
    }
}

/// `work` runs no script.
fn with_session<'s, R>(
    stack: &mut Stack<'s>,
    work: impl FnOnce(&mut Stack<'s>, &mut Session) -> Result<R>,
) -> Result<R> {
    stack.as_object::<TheSave>(stack.arg(1)).ok_or_else(|| wrong_receiver(stack, "a save"))?;
    let mut session = stack.bindings().migration.borrow_mut();
    work(stack, session.as_mut().ok_or_else(|| invalid("the migration is over"))?)
}

/// For a method whose arguments are all names.
fn with_names<const N: usize>(
    stack: &mut Stack<'_>,
    change: impl FnOnce(&mut Migration, [&str; N]) -> Result<()>,
) -> Result<Returns> {
    check::at_most_arguments(stack, 2, N)?;
    let mut names = [""; N];
    for (position, name) in (2..).zip(&mut names) {
        *name = check::text(stack, stack.arg(position), "a name")?;
    }
    with_session(stack, |_, session| change(&mut session.migration, names))
        .map(|()| Returns::NOTHING)
}

fn entities(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    with_session(stack, |stack, session| {
        Ok(handles::give_handles(stack, world, session.migration.entities().iter().copied()))
    })
}

/// `save:add(e, name, fields)`
fn add(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let owner = world::scope(stack, stack.arg(2), "what is added to")?;
    let name = check::text(stack, stack.arg(3), "a component's name")?;
    with_session(stack, |stack, session| {
        let fields = session.export_component(stack, stack.arg(4), &Value::Nil)?;
        session.migration.add(owner, name, fields).map(|()| Returns::NOTHING)
    })
}

/// `save:update(name, function(e, fields) ... end)`. The function may use the save too, so the
/// values are taken out first and put back afterwards.
fn update(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = check::text(stack, stack.arg(2), "a component's name")?;
    let change = check::function(stack, stack.arg(3), "the change")?;
    let mut values = Vec::new();
    with_session(stack, |_, session| {
        session.migration.update(name, |owner, value| {
            values.push((owner, value.clone()));
            Ok(())
        })
    })?;

    let mut changed = FxHashMap::default();
    for (owner, earlier) in values {
        let later = stack.scope(|stack| {
            let value = with_session(stack, |stack, session| {
                session.import(stack, world, |stack, import| import.value(stack, &earlier))
            })?;
            let arguments = [world::push_scope(stack, world, owner), value];
            let returned = stack.call(world, change, &arguments)?;
            let value = if stack.is_nil(returned) { value } else { returned };
            let later = with_session(stack, |stack, session| {
                session.export_component(stack, value, &earlier)
            });
            later.map_err(|error| error.in_field(name))
        })?;
        changed.insert(owner, later);
    }

    with_session(stack, |_, session| {
        session.migration.update(name, |owner, value| {
            *value = changed.remove(&owner).unwrap_or_else(|| std::mem::take(value));
            Ok(())
        })
    })?;
    Ok(Returns::NOTHING)
}
