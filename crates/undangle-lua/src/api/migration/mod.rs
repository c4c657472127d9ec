//! `world:migrate`, and the object that its steps are given.
//!
//! The save's tables become Lua tables as a step reaches them, and all go back when it ends. Meanwhile
//! `storage` holds the save's fields, and the running game's wait aside.

mod values;

use std::cell::RefCell;
use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::reflect::Value;
use undangle::save::Migration;
use undangle::{Entity, Error, Outcome, Result, World};

use self::values::Values;
use super::lua_ref::LuaRef;
use super::members::{class_method, index_by_name, world_method};
use super::record::{self, Record};
use super::{check, globals, handles};
use crate::state::mode::{Mode, Setting};
use crate::state::{Class, Returns, SAVE, Stack, Val};

/// The save that a step is upgrading.
struct Session {
    migration: Migration,
    values: Values,
}

/// The payload of the object that steps are given. It is empty while none is running.
type SaveObject = Rc<RefCell<Option<Session>>>;

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<SaveObject>("save");
    stack.metamethod("__index", index);
    let save = stack.object(SaveObject::default());
    stack.set_anchor(SAVE, save);
    world_method::<2>(stack, "migrate", define);

    class_method::<3>(stack, Class::Save, "add", add);
    class_method::<0>(stack, Class::Save, "entities", entities);
    class_method::<2>(stack, Class::Save, "update", update);
    of_names(stack, "remove_field", |save, [of, field]| save.remove_field(of, field));
    of_names(stack, "rename", |save, [old, new]| save.rename(old, new));
    of_names(stack, "rename_field", |save, [of, old, new]| save.rename_field(of, old, new));
    of_names(stack, "rename_level", |save, [old, new]| save.rename_level(old, new));
    of_names(stack, "cancel", |save, [name]| save.cancel(name));
    of_names(stack, "remove", |save, [name]| save.remove(name));
    of_names(stack, "rename_function", |save, [old, new]| save.rename_function(old, new));
    of_names(stack, "rename_handler", |save, [old, new]| save.rename_handler(old, new));
    of_names(stack, "restart", |save, [name]| save.restart(name));
}

fn index(stack: &mut Stack<'_>, _: &mut World, _: SaveObject) -> Result<Returns> {
    index_by_name! { stack, Class::Save, "save method", }
}

/// `world:migrate(version, step)` adds a step that upgrades older saves.
fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let version = u32::try_from(check::integer(stack, 2, "a version")?).ok().filter(|&it| it > 0);
    let version =
        version.ok_or_else(|| check::mismatch(stack, 2, "a version", "from 1 to 2^32 - 1"))?;
    let step = LuaRef::new(stack, check::function(stack, 3, "a migration")?);
    if !stack.bindings().mode.get().is_replay() {
        world.add_migration(version, move |world, migration| {
            step.enter(world, |stack, world| run(stack, world, &step, migration))
        });
    }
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
        self.storage.access(|stack| {
            let (storage, fields) = (self.storage.push_table(stack), self.fields.push_table(stack));
            stack.assign(storage, fields);
            globals::replace_storage(stack, storage);
            replace_session(stack, None);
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
    let aside = stack.shallow_copy(storage);
    let _guard =
        StepGuard { storage: LuaRef::new(stack, storage), fields: LuaRef::new(stack, aside) };
    stack.clear(storage);
    let _mode = Setting::new(&stack.bindings().mode, Mode::Migration);

    let saved_storage = Record(save.state_mut(name)?).id("storage");
    let mut values = Values::new(save.tables_mut().len());
    if let Some(id) = saved_storage {
        values.use_for(stack, id, storage.into());
    }
    values.import(stack, world, save.tables_mut(), &Value::Nil)?;

    replace_session(stack, Some(Session { migration: take(save), values }));
    let (step, object) = (step.push(stack), stack.anchored(SAVE));
    stack.call(world, step, &[object])?;

    let Session { mut migration, mut values } =
        replace_session(stack, None).expect("only this ends it");
    let storage = globals::checked_storage(stack)?;
    let (storage, state) = (values.export(stack, storage.into()), migration.state_mut(name)?);
    match state.field_mut("storage") {
        Some(field) => *field = storage,
        None => *state = record::of([("storage", storage)]),
    }
    let changed = values.write_back(stack, migration.tables_mut());
    forget_marks(migration.notes_mut(name)?, &changed.into_iter().collect());
    *save = migration;
    Ok(())
}

/// Has all that is in some tables count as play's own, since a step has changed those.
fn forget_marks(notes: &mut Value, tables: &FxHashSet<usize>) {
    let Some(Value::List(origins)) = notes.field_mut("origins") else { return };
    let changed = origins
        .iter_mut()
        .filter(|origin| Record(origin).id("object").is_some_and(|id| tables.contains(&id)));
    changed
        .filter_map(|origin| origin.field_mut("marks"))
        .for_each(|marks| *marks = Value::Bytes(Vec::new()));
}

/// Exports a component's value. A table whose keys are all names becomes fields. Those that were nil
/// in `earlier` still are, unless they have been set.
fn export_component(stack: &mut Stack<'_>, value: Val<'_>, earlier: &Value) -> Result<Value> {
    let exported = with_session(stack, |stack, Session { values, .. }| {
        match (stack.as_table(value), earlier) {
            (Some(table), _) => Ok(values.export_entries(stack, table)),
            (None, Value::Fields(_)) => {
                Err(check::mismatch(stack, value, "what replaces fields", "a table"))
            }
            (None, _) => Ok(values.export(stack, value)),
        }
    })?;
    let entries = match (exported, earlier) {
        (Value::Map(entries), Value::Fields(_) | Value::Nil) => entries,
        (Value::List(list), Value::Fields(_) | Value::Nil) if list.is_empty() => Vec::new(),
        (other, _) => return Ok(other),
    };
    let mut fields = Vec::<(Arc<str>, Value)>::new();
    for (key, value) in entries {
        let Value::Text(name) = key else {
            return Err(Error::invalid("a field's name must be a string"));
        };
        fields.push((name.into(), value));
    }
    let unset = Record(earlier).fields().filter(|&(name, value)| {
        *value == Value::Nil && !fields.iter().any(|(it, _)| **it == *name)
    });
    let unset: Vec<_> = unset.map(|(name, _)| (name.into(), Value::Nil)).collect();
    Ok(Value::Fields([fields, unset].concat()))
}

/// Runs `work`, which must run no script, on the save that a method was called on.
fn with_session<'s, R>(
    stack: &mut Stack<'s>,
    work: impl FnOnce(&mut Stack<'s>, &mut Session) -> Result<R>,
) -> Result<R> {
    let save: SaveObject = check::receiver(stack, "a save")?;
    work(stack, save.borrow_mut().as_mut().ok_or_else(|| Error::invalid("the migration is over"))?)
}

/// Adds a method whose arguments are `N` names.
fn of_names<const N: usize, O: Outcome>(
    stack: &mut Stack<'_>,
    name: &str,
    change: impl Fn(&mut Migration, [&str; N]) -> O + Copy + 'static,
) {
    class_method::<N>(stack, Class::Save, name, move |stack, _| {
        let mut names = [""; N];
        for (position, name) in (2..).zip(&mut names) {
            *name = check::text(stack, position, "a name")?;
        }
        with_session(stack, |_, session| change(&mut session.migration, names).into_result())
    });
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
            let value = with_session(stack, |stack, Session { migration, values }| {
                values.import(stack, world, migration.tables_mut(), &earlier)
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
