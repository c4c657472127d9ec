//! The instances of components that scripts define.
//!
//! An instance is a real Lua table, so a field that is set costs no more than in any table. Its
//! metatable is consulted only for the rest: nil fields, methods and misspellings. When the
//! instance goes, the table is emptied and given a metatable on which every access raises.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use undangle::dynamic::ComponentId;
use undangle::reflect::Value;
use undangle::{Entity, Error, ErrorKind, Result, World};

use super::check::{self, invalid};
use super::definition::Definition;
use super::{components, convert, copy};
use crate::raw::{Anchor, Returns, Stack, Table, Type, Val};

/// How many ended instances can still say whose they were.
const ENDED_KEPT: usize = 16_384;

#[derive(Default)]
pub(super) struct ScriptComponents {
    definitions: RefCell<FxHashMap<ComponentId, Rc<Definition>>>,
    by_name: RefCell<FxHashMap<String, ComponentId>>,
    /// By the address of either metatable.
    by_metatable: RefCell<FxHashMap<usize, Rc<Definition>>>,
    /// By the address of the table, which its key in the world keeps alive.
    living: RefCell<FxHashMap<usize, Instance>>,
    /// An address may be reused, but only once its table has been collected. So for a table that
    /// a script still holds, the latest entry with its address is its own.
    ended: RefCell<VecDeque<(usize, Option<Instance>)>>,
    /// The keys of the plain tables that hold the fields of unloaded entities' components.
    pub(super) shelved: RefCell<FxHashMap<u32, ComponentId>>,
    /// How many reloads have begun.
    pub(super) generation: Cell<u64>,
    /// During a reload: each definition that it has replaced, and the new one.
    pub(super) replaced: RefCell<Option<Vec<Replacement>>>,
}

type Replacement = (Rc<Definition>, Rc<Definition>);

#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub(super) entity: Entity,
    pub(super) component: ComponentId,
    /// Tells it from the others that its entity has had.
    pub(super) number: u32,
}

impl From<Instance> for undangle::dynamic::AnyRef {
    fn from(Instance { entity, component, number }: Instance) -> Self {
        Self::keyed(entity, component, number)
    }
}

impl ScriptComponents {
    pub(super) fn is_defined(&self, component: ComponentId) -> bool {
        self.definitions.borrow().contains_key(&component)
    }

    pub(super) fn named(&self, name: &str) -> Option<Rc<Definition>> {
        self.definitions.borrow().get(self.by_name.borrow().get(name)?).cloned()
    }

    pub(super) fn definition(
        &self,
        world: &World,
        component: ComponentId,
    ) -> Result<Rc<Definition>> {
        self.definitions.borrow().get(&component).cloned().ok_or_else(|| {
            invalid(format_args!(
                "{} was not defined by these scripts",
                world.component_name(component)
            ))
        })
    }
}

/// The current definition of each component, in no order.
pub(crate) fn definitions(stack: &Stack<'_>) -> Vec<Rc<Definition>> {
    stack.bindings().script_components.definitions.borrow().values().cloned().collect()
}

/// Makes a definition the current one of its component.
pub(super) fn register(stack: &mut Stack<'_>, definition: &Rc<Definition>) {
    let all = &stack.bindings().script_components;
    for metatable in [definition.metatable, definition.ended_metatable] {
        all.by_metatable.borrow_mut().insert(address_of(stack, metatable), definition.clone());
    }
    all.by_name.borrow_mut().insert(definition.name.clone(), definition.component);
    all.definitions.borrow_mut().insert(definition.component, definition.clone());
}

pub(super) fn unregister(stack: &mut Stack<'_>, metatable: Anchor) {
    stack
        .bindings()
        .script_components
        .by_metatable
        .borrow_mut()
        .remove(&address_of(stack, metatable));
}

fn address_of(stack: &mut Stack<'_>, anchor: Anchor) -> usize {
    stack.scope(|stack| {
        let value = stack.anchored(anchor);
        stack.address(value)
    })
}

fn locked_metatable<'s>(stack: &mut Stack<'s>, name: &str) -> Table<'s> {
    let (metatable, name, describe) =
        (stack.table(0, 6), stack.string(name), stack.function(to_string));
    stack.set_field(metatable, "__metatable", name);
    stack.set_field(metatable, "__tostring", describe);
    metatable
}

pub(super) fn living_metatable<'s>(
    stack: &mut Stack<'s>,
    name: &str,
    members: Table<'_>,
) -> Table<'s> {
    let metatable = locked_metatable(stack, name);
    let index = stack.function_with(&[members.into()], read_missing);
    stack.set_field(metatable, "__index", index);
    let assign = stack.function(|stack, world| {
        let table = check::table(stack, stack.arg(1), "a component")?;
        set_checked(stack, world, table, stack.arg(2), stack.arg(3)).map(|_| Returns::NOTHING)
    });
    stack.set_field(metatable, "__newindex", assign);
    metatable
}

pub(super) fn ended_metatable<'s>(stack: &mut Stack<'s>, name: &str) -> Table<'s> {
    let metatable = locked_metatable(stack, name);
    let refuse = stack.function(|stack, world| {
        let table = check::table(stack, stack.arg(1), "a component")?;
        instance_of(stack, world, table).map(|_| Returns::NOTHING)
    });
    for event in ["__index", "__newindex", "__pairs", "__len"] {
        stack.set_field(metatable, event, refuse);
    }
    metatable
}

/// `__index`: a declared field that is nil, a method, or a mistake.
fn read_missing(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let (members, key) = (stack.upvalue(), stack.arg(2));
    let members = check::table(stack, members, "members")?;
    let member = stack.get(members, key);
    match stack.type_of(member) {
        Type::Function => Ok(stack.give(member)),
        Type::Boolean => Ok(Returns::NOTHING),
        _ => {
            let table = check::table(stack, stack.arg(1), "a component")?;
            let definition = definition_of(stack, table).expect("this is its metamethod");
            Err(definition.unknown_field(stack, key))
        }
    }
}

/// Sets a field if `table` is a component, and says whether it is one.
pub(super) fn set_checked(
    stack: &mut Stack<'_>,
    world: &World,
    table: Table<'_>,
    key: Val<'_>,
    value: Val<'_>,
) -> Result<bool> {
    let Some(instance) = instance_of(stack, world, table)? else { return Ok(false) };
    let definition = stack.bindings().script_components.definition(world, instance.component)?;
    definition.ensure_field(stack, key)?;
    set_field(stack, table, key, value);
    Ok(true)
}

/// `world.none` stands for nil wherever a field is given.
pub(super) fn set_field(stack: &mut Stack<'_>, table: Table<'_>, key: Val<'_>, value: Val<'_>) {
    let value = if stack.type_of(value) == Type::None { stack.nil() } else { value };
    stack.set(table, key, value);
}

fn to_string(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let table = check::table(stack, stack.arg(1), "a component")?;
    let name = &definition_of(stack, table).expect("this is its metamethod").name;
    let text = match instance_of(stack, world, table) {
        Ok(Some(instance)) => format!("{name} of {}", world.describe(instance.entity)),
        _ => format!("{name} (gone)"),
    };
    let text = stack.string(text);
    Ok(stack.give(text))
}

/// The definition behind a table that is or was an instance.
pub(super) fn definition_of(stack: &mut Stack<'_>, table: Table<'_>) -> Option<Rc<Definition>> {
    let address = stack.scope(|stack| stack.metatable(table).map(|found| stack.address(found)))?;
    stack.bindings().script_components.by_metatable.borrow().get(&address).cloned()
}

pub(super) fn living_instance(stack: &Stack<'_>, value: Val<'_>) -> Option<Instance> {
    stack.bindings().script_components.living.borrow().get(&stack.address(value)).copied()
}

/// `None` for an ordinary table, and an error for an instance that has gone.
pub(super) fn instance_of(
    stack: &mut Stack<'_>,
    world: &World,
    table: Table<'_>,
) -> Result<Option<Instance>> {
    let Some(definition) = definition_of(stack, table) else { return Ok(None) };
    if let Some(instance) = living_instance(stack, table.into()) {
        return Ok(Some(instance));
    }
    Err(match last_instance(stack, table) {
        Some(Some(instance)) => {
            world.explain_removal(instance.entity, instance.component, instance.number)
        }
        found => {
            let when =
                if found.is_some() { "before the save" } else { "too long ago to say where" };
            let reason = format_args!("this {} went {when}", definition.name);
            Error::new(ErrorKind::Stale, reason)
        }
    })
}

/// What the table of an instance that has gone was: `None` if that is forgotten, and `Some(None)` if
/// it had gone by the time of a save.
pub(super) fn last_instance(stack: &Stack<'_>, table: Table<'_>) -> Option<Option<Instance>> {
    let (ended, address) =
        (stack.bindings().script_components.ended.borrow(), stack.address(table));
    ended.iter().rfind(|(ended, _)| *ended == address).map(|&(_, instance)| instance)
}

pub(super) fn begin_instance(stack: &mut Stack<'_>, instance: Instance, key: Anchor) {
    let (all, table) = (&stack.bindings().script_components, stack.anchored(key));
    let (Some(table), Some(metatable)) = (
        stack.as_table(table),
        all.definitions.borrow().get(&instance.component).map(|it| it.metatable),
    ) else {
        return;
    };
    let metatable = stack.anchored_table(metatable);
    stack.set_metatable(table, Some(metatable));
    all.living.borrow_mut().insert(stack.address(table), instance);
    all.shelved.borrow_mut().remove(&key.key());
}

/// Ends an instance, and returns the key of a copy that can begin again.
pub(super) fn shelve_instance(
    stack: &mut Stack<'_>,
    component: ComponentId,
    key: Anchor,
) -> Anchor {
    let table = stack.anchored_table(key);
    let copy = copy::shallow(stack, table);
    let shelved = stack.anchor(copy);
    stack.bindings().script_components.shelved.borrow_mut().insert(shelved.key(), component);
    end_instance(stack, key);
    shelved
}

pub(super) fn end_instance(stack: &mut Stack<'_>, key: Anchor) {
    let (all, table) = (&stack.bindings().script_components, stack.anchored(key));
    if all.shelved.borrow_mut().remove(&key.key()).is_some() {
        return stack.release(key);
    }
    let address = stack.address(table);
    let (Some(table), Some(instance)) =
        (stack.as_table(table), all.living.borrow_mut().remove(&address))
    else {
        return;
    };
    let metatable = all.definitions.borrow()[&instance.component].ended_metatable;
    mark_ended(stack, table, metatable, Some(instance));
    stack.release(key);
}

/// Stands for an instance that had gone by the time of a save.
pub(super) fn push_ended<'s>(stack: &mut Stack<'s>, definition: &Definition) -> Table<'s> {
    let table = stack.table(0, 0);
    stack.scope(|stack| mark_ended(stack, table, definition.ended_metatable, None));
    table
}

fn mark_ended(
    stack: &mut Stack<'_>,
    table: Table<'_>,
    metatable: Anchor,
    instance: Option<Instance>,
) {
    let metatable = stack.anchored_table(metatable);
    stack.clear(table);
    stack.set_metatable(table, Some(metatable));

    let mut ended = stack.bindings().script_components.ended.borrow_mut();
    if ended.len() == ENDED_KEPT {
        ended.pop_front();
    }
    ended.push_back((stack.address(table), instance));
}

/// A copy of an entity's instance, for the host.
pub(crate) fn read_component(
    stack: &mut Stack<'_>,
    world: &World,
    entity: Entity,
    name: &str,
) -> Result<Value> {
    let by_name = &stack.bindings().script_components.by_name;
    let component = by_name.borrow().get(name).copied();
    let component = component
        .ok_or_else(|| Error::unknown_name("script component", name, by_name.borrow().keys()))?;
    world.ensure_alive(entity)?;
    let key = world
        .key(entity, component)
        .ok_or_else(|| components::missing(world, entity, component))?;
    let table = stack.anchored(Anchor::from_key(key));
    convert::to_value(stack, world, table).map_err(|error| error.in_field(name))
}

pub(super) fn is_or_was_instance(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    definition_of(stack, table).is_some()
}
