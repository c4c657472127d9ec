//! `world:migrate`, and the object that its steps are given.
//!
//! The save's tables become Lua tables as a step reaches them, and all go back when it ends. Meanwhile
//! `storage` holds the save's fields, and the running game's wait aside.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::take;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use undangle::reflect::Value;
use undangle::save::Migration;
use undangle::{Entity, Error, Result, World};

use super::callback::LuaRef;
use super::members::{index_by_name, method, world_method};
use super::persist::{Import, TableIds};
use super::{check, globals, handles, tables};
use crate::state::{Returns, SAVE, Stack, Val};

/// The save that a step is upgrading.
struct Session {
    migration: Migration,
    ids: TableIds,
}

/// The payload of the object that steps are given. It is empty while none is running.
type SaveObject = Rc<RefCell<Option<Session>>>;

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<SaveObject>("save");
    stack.metamethod("__index", index);
    let save = stack.object(SaveObject::default());
    stack.set_anchor(SAVE, save);
    world_method::<2>(stack, "migrate", define);
}

fn index(stack: &mut Stack<'_>, _: &mut World, _: SaveObject) -> Result<Returns> {
    index_by_name! { stack, "save method",
        "add" => method::<3>(stack, add),
        "entities" => method::<0>(stack, entities),
        "remove" => of_names::<1>(stack, |save, [name]| {
            save.remove(name);
            Ok(())
        }),
        "remove_field" => of_names::<2>(stack, |save, [of, field]| save.remove_field(of, field)),
        "rename" => of_names::<2>(stack, |save, [old, new]| save.rename(old, new)),
        "rename_field" => of_names::<3>(stack, |it, [of, old, new]| it.rename_field(of, old, new)),
        "rename_handler" => of_names::<2>(stack, |save, [old, new]| {
            save.rename_handler(old, new);
            Ok(())
        }),
        "rename_level" => of_names::<2>(stack, |save, [old, new]| save.rename_level(old, new)),
        "update" => method::<2>(stack, update),
    }
}

/// `world:migrate(version, step)` adds a step that upgrades older saves.
fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let version = u32::try_from(check::integer(stack, 2, "a version")?).ok().filter(|&it| it > 0);
    let version =
        version.ok_or_else(|| check::mismatch(stack, 2, "a version", "from 1 to 2^32 - 1"))?;
    let step = LuaRef::new(stack, check::function(stack, 3, "a migration")?);
    world.add_migration(version, move |world, migration| {
        step.vm.enter(world, |stack, world| run(stack, world, &step, migration))
    });
    Ok(())
}

/// Puts a session into the object, and returns the one that was there.
fn replace_session(stack: &mut Stack<'_>, session: Option<Session>) -> Option<Session> {
    let save = stack.anchored(SAVE);
    stack.as_object::<SaveObject>(save)?.replace(session)
}

/// Gives the running game its `storage` back and ends the session, however a step ends.
struct StepGuard {
    storage: LuaRef,
    fields: LuaRef,
}

impl Drop for StepGuard {
    fn drop(&mut self) {
        self.storage.vm.access(|stack| {
            let (storage, fields) = (self.storage.push_table(stack), self.fields.push_table(stack));
            tables::refill(stack, storage, fields);
            globals::replace_storage(stack, storage);
            replace_session(stack, None);
            stack.bindings().is_migrating.set(false);
        });
    }
}

fn run(
    stack: &mut Stack<'_>,
    world: &mut World,
    step: &LuaRef,
    save: &mut Migration,
) -> Result<()> {
    let (name, storage) = (&stack.bindings().connection().saved_name, globals::storage(stack));
    let aside = tables::shallow_copy(stack, storage);
    let _guard =
        StepGuard { storage: LuaRef::new(stack, storage), fields: LuaRef::new(stack, aside) };
    stack.clear(storage);
    stack.bindings().is_migrating.set(true);

    let (state, mut ids) = (take(save.state_mut(name)?), TableIds::new(save.tables_mut().len()));
    let mut import = Import::new(stack, world, save.tables_mut(), &mut ids, false);
    import.state(stack, state, storage, storage)?;
    import.finish(stack)?;
    replace_session(stack, Some(Session { migration: take(save), ids }));

    let (step, object) = (step.push(stack), stack.anchored(SAVE));
    stack.call(world, step, &[object])?;

    let Session { mut migration, mut ids } =
        replace_session(stack, None).expect("only this ends it");
    *migration.state_mut(name)? = ids.export_state(stack)?;
    let exported = ids.export_tables(stack, migration.tables_mut());
    exported.map_err(|error| error.context("in a table that it has left in the save"))?;
    *save = migration;
    Ok(())
}

/// Exports a component's value. A table whose keys are all names becomes fields. Those that were nil
/// in `earlier` still are, unless they have been set.
fn export_component(stack: &mut Stack<'_>, value: Val<'_>, earlier: &Value) -> Result<Value> {
    let exported =
        with_session(stack, |stack, Session { ids, .. }| match (stack.as_table(value), earlier) {
            (Some(table), _) => ids.export_entries(stack, table),
            (None, Value::Fields(_)) => {
                Err(check::mismatch(stack, value, "what replaces fields", "a table"))
            }
            (None, _) => ids.export(stack, value),
        })?;
    let entries = match (exported, earlier) {
        (Value::Map(entries), Value::Fields(_) | Value::Nil) => entries,
        (Value::List(list), Value::Fields(_) | Value::Nil) if list.is_empty() => Vec::new(),
        (other, _) => return Ok(other),
    };
    let mut fields = BTreeMap::new();
    if let Value::Fields(earlier) = earlier {
        fields.extend(earlier.iter().filter(|(_, value)| *value == Value::Nil).cloned());
    }
    for (key, value) in entries {
        let Value::Text(name) = key else {
            return Err(Error::invalid("a field's name must be a string"));
        };
        fields.insert(name.into(), value);
    }
    Ok(Value::Fields(fields.into_iter().collect()))
}

/// Runs `work`, which must run no script, on the save that a method was called on.
fn with_session<'s, R>(
    stack: &mut Stack<'s>,
    work: impl FnOnce(&mut Stack<'s>, &mut Session) -> Result<R>,
) -> Result<R> {
    let save: SaveObject = check::receiver(stack, "a save")?;
    work(stack, save.borrow_mut().as_mut().ok_or_else(|| Error::invalid("the migration is over"))?)
}

/// Pushes a method whose arguments are `N` names.
fn of_names<'s, const N: usize>(
    stack: &mut Stack<'s>,
    change: impl Fn(&mut Migration, [&str; N]) -> Result<()> + Copy + 'static,
) -> Val<'s> {
    method::<N>(stack, move |stack, _| {
        let mut names = [""; N];
        for (position, name) in (2..).zip(&mut names) {
            *name = check::text(stack, position, "a name")?;
        }
        with_session(stack, |_, session| change(&mut session.migration, names))
    })
}

fn entities(stack: &mut Stack<'_>, _: &mut World) -> Result<Vec<Entity>> {
    with_session(stack, |_, session| Ok(session.migration.entities().to_vec()))
}

/// `save:add(e, name, fields)` gives an entity of the save a component.
fn add(stack: &mut Stack<'_>, _: &mut World) -> Result<()> {
    let owner = check::scope(stack, 2, "what is added to")?;
    let name = check::text(stack, 3, "a component's name")?;
    let fields = export_component(stack, stack.arg(4), &Value::Nil)?;
    with_session(stack, |_, session| session.migration.add(owner, name, fields))
}

/// `save:update(name, function(e, fields) ... end)` changes each instance of a component. The
/// function may use the save too, so the values are taken out first and put back afterwards.
fn update(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let name = check::text(stack, 2, "a component's name")?;
    let change = check::function(stack, 3, "the change")?;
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
            let value = with_session(stack, |stack, Session { migration, ids }| {
                let mut import = Import::new(stack, world, migration.tables_mut(), ids, false);
                let value = import.value(stack, &earlier)?;
                import.finish(stack).map(|()| value)
            })?;
            let arguments = [handles::push_scope(stack, world, owner), value];
            let returned = stack.call(world, change, &arguments)?;
            let value = if stack.is_nil(returned) { value } else { returned };
            export_component(stack, value, &earlier).map_err(|error| error.in_field(name))
        })?;
        changed.insert(owner, later);
    }

    with_session(stack, |_, session| {
        session.migration.update(name, |owner, value| {
            *value = changed.remove(&owner).unwrap_or_else(|| take(value));
            Ok(())
        })
    })
}
