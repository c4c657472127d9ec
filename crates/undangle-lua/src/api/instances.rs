//! The instances of components that scripts define.
//!
//! An instance is a real Lua table, so a field that is set costs no more than in any table. Its
//! metatable is consulted only for the rest: nil fields, methods and misspellings. When the
//! instance goes, the table is emptied and given a metatable on which every access raises.

use std::rc::Rc;

use undangle::dynamic::{AnyRef, ComponentId};
use undangle::{Error, ErrorKind, Result, World};

use super::{check, tables};
use crate::state::script_components::Definition;
use crate::state::{Anchor, Stack, Table, Type, Val};

/// How many ended instances can still say whose they were.
const ENDED_KEPT: usize = 16_384;

/// Finds the definition behind a table that is or was an instance.
pub(super) fn definition_of(stack: &mut Stack<'_>, table: Table<'_>) -> Option<Rc<Definition>> {
    let address = stack.scope(|stack| stack.metatable(table).map(|found| stack.address(found)))?;
    stack.bindings().script_components.by_metatable.borrow().get(&address).cloned()
}

pub(super) fn is_or_was_instance(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    definition_of(stack, table).is_some()
}

/// Returns the instance that a value is now, if any.
pub(super) fn living(stack: &Stack<'_>, value: Val<'_>) -> Option<AnyRef> {
    stack.bindings().script_components.living.borrow().get(&stack.address(value)).copied()
}

/// Returns the instance that a table is, or `None` for an ordinary table. It fails if that has gone.
pub(super) fn of_table(
    stack: &mut Stack<'_>,
    world: &World,
    table: Table<'_>,
) -> Result<Option<AnyRef>> {
    let Some(definition) = definition_of(stack, table) else { return Ok(None) };
    if let Some(instance) = living(stack, table.into()) {
        return Ok(Some(instance));
    }
    let when = match ended(stack, table) {
        Some(Some(it)) => {
            return Err(world.explain_removal(it.entity(), definition.component, it.number()));
        }
        Some(None) => "before the save",
        None => "too long ago to say where",
    };
    Err(Error::new(ErrorKind::Stale, format_args!("this {} went {when}", definition.name)))
}

/// Returns the instance that a table once was: `None` if that is forgotten, and `Some(None)` if it
/// had gone by the time of a save.
pub(super) fn ended(stack: &Stack<'_>, table: Table<'_>) -> Option<Option<AnyRef>> {
    let ended = stack.bindings().script_components.ended.borrow();
    ended.iter().rfind(|(address, _)| *address == stack.address(table)).map(|&(_, it)| it)
}

/// Returns the component of an instance that a script's table stands for.
#[inline]
pub(super) fn component_of(instance: AnyRef) -> ComponentId {
    instance.keyed_component().expect("scripts' components are keyed")
}

/// Finds the key of an instance, if the world has that very one.
pub(super) fn key_of(stack: &mut Stack<'_>, world: &World, instance: AnyRef) -> Option<Anchor> {
    let key = Anchor::from_key(world.key(instance.entity(), instance.keyed_component()?)?);
    stack.scope(|stack| {
        let table = stack.anchored(key);
        (living(stack, table) == Some(instance)).then_some(key)
    })
}

/// Lists the key of every instance and of every unloaded copy, with its component.
pub(super) fn all_keys(stack: &Stack<'_>, world: &World) -> Vec<(ComponentId, Anchor)> {
    let all = &stack.bindings().script_components;
    let (living, unloaded) = (all.living.borrow(), all.unloaded.borrow());
    let living = living
        .values()
        .filter_map(|&it| Some((component_of(it), world.key(it.entity(), component_of(it))?)));
    living
        .chain(unloaded.iter().map(|(&key, &component)| (component, key)))
        .map(|(id, key)| (id, Anchor::from_key(key)))
        .collect()
}

/// Sets a field if `table` is a component, and says whether it is one.
pub(super) fn set_checked(
    stack: &mut Stack<'_>,
    world: &World,
    table: Table<'_>,
    key: Val<'_>,
    value: Val<'_>,
) -> Result<bool> {
    let Some(instance) = of_table(stack, world, table)? else { return Ok(false) };
    let definition = stack.bindings().script_components.get(world, component_of(instance))?;
    ensure_field(stack, &definition, key)?;
    set_field(stack, table, key, value);
    Ok(true)
}

/// Sets a field without a check. `world.none` stands for nil wherever a field is given.
pub(super) fn set_field(stack: &mut Stack<'_>, table: Table<'_>, key: Val<'_>, value: Val<'_>) {
    let value = if stack.type_of(value) == Type::None { stack.nil() } else { value };
    stack.set(table, key, value);
}

/// Fails unless `key` names a field of the component.
#[inline]
pub(super) fn ensure_field(stack: &mut Stack<'_>, of: &Definition, key: Val<'_>) -> Result<()> {
    stack.scope(|stack| {
        let member = tables::look_up(stack, of.tables.members, key);
        if stack.type_of(member) == Type::Boolean {
            Ok(())
        } else {
            Err(unknown_field(stack, of, key))
        }
    })
}

#[cold]
pub(super) fn unknown_field(stack: &mut Stack<'_>, of: &Definition, key: Val<'_>) -> Error {
    let methods = method_names(stack, of);
    match methods.iter().find(|name| stack.as_bytes(key) == Some(name.as_bytes())) {
        Some(name) => {
            Error::invalid(format_args!("{name:?} is a method of {}, not a field", of.name))
        }
        None => {
            let known = of
                .field_names()
                .iter()
                .map(|name| &**name)
                .chain(methods.iter().map(String::as_str));
            check::unknown_key(stack, &format!("{} field", of.name), key, known)
        }
    }
}

/// Lists the functions of a component's table of methods, with those that it inherits.
pub(crate) fn method_names(stack: &mut Stack<'_>, of: &Definition) -> Vec<String> {
    let (members, mut names) = (stack.anchored_table(of.tables.members), Vec::new());
    let methods = stack.get_element(members, 1);
    for class in stack.as_table(methods).map(|it| tables::ancestry(stack, it)).unwrap_or_default() {
        tables::visit_fields(stack, class, |stack, name, value| {
            let is_method = stack.type_of(value) == Type::Function
                && !name.starts_with("__")
                && !of.has_field(name);
            if is_method {
                names.push(name.to_owned());
            }
        });
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// Makes the table under `key` an instance.
pub(super) fn begin(stack: &mut Stack<'_>, instance: AnyRef, key: Anchor) {
    let (all, table) = (&stack.bindings().script_components, stack.anchored(key));
    let metatable =
        all.definitions.borrow().get(&component_of(instance)).map(|it| it.tables.metatable);
    let (Some(table), Some(metatable)) = (stack.as_table(table), metatable) else { return };
    let metatable = stack.anchored_table(metatable);
    stack.set_metatable(table, Some(metatable));
    all.living.borrow_mut().insert(stack.address(table), instance);
    all.unloaded.borrow_mut().remove(&key.key());
    if all.watched.borrow().contains(&component_of(instance)) {
        stack.watch(table);
    }
}

/// Ends the instance of an entity that is being unloaded, and returns the key of a copy that can
/// begin again.
pub(super) fn unload(stack: &mut Stack<'_>, component: ComponentId, key: Anchor) -> u32 {
    let table = stack.anchored_table(key);
    let copy = stack.shallow_copy(table);
    let copy = stack.anchor(copy).key();
    stack.bindings().script_components.unloaded.borrow_mut().insert(copy, component);
    end(stack, key);
    copy
}

/// Ends an instance, or drops an unloaded copy, and releases its key.
pub(super) fn end(stack: &mut Stack<'_>, key: Anchor) {
    let (all, table) = (&stack.bindings().script_components, stack.anchored(key));
    if all.unloaded.borrow_mut().remove(&key.key()).is_some() {
        return stack.release(key);
    }
    let instance = all.living.borrow_mut().remove(&stack.address(table));
    let (Some(table), Some(instance)) = (stack.as_table(table), instance) else { return };
    let metatable = all.definitions.borrow()[&component_of(instance)].tables.ended_metatable;
    mark_ended(stack, table, metatable, Some(instance));
    stack.release(key);
}

/// Pushes a table that stands for an instance that had gone by the time of a save.
pub(super) fn push_ended<'s>(stack: &mut Stack<'s>, definition: &Definition) -> Val<'s> {
    let table = stack.table(0, 0);
    stack.scope(|stack| mark_ended(stack, table, definition.tables.ended_metatable, None));
    table.into()
}

fn mark_ended(stack: &mut Stack<'_>, table: Table<'_>, metatable: Anchor, was: Option<AnyRef>) {
    let metatable = stack.anchored_table(metatable);
    stack.clear(table);
    stack.set_metatable(table, Some(metatable));

    let mut ended = stack.bindings().script_components.ended.borrow_mut();
    if ended.len() == ENDED_KEPT {
        ended.pop_front();
    }
    ended.push_back((stack.address(table), was));
}
