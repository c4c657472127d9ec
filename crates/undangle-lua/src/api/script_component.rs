//! Components that scripts define.
//!
//! An instance is a real Lua table, so a field that is set costs no more than in any table. Its
//! metatable is consulted only for the rest: nil fields, methods and misspellings. When the
//! instance goes, the table is emptied and given a metatable on which every access raises.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use undangle::dynamic::ComponentId;
use undangle::reflect::Value;
use undangle::{Entity, Error, ErrorKind, Result, World};

use super::check::{self, invalid};
use super::names::unknown_key;
use super::{components, convert, copy};
use crate::raw::{Anchor, Returns, Stack, Table, Type, Val};

/// How many ended instances can still say whose they were.
const ENDED_KEPT: usize = 16_384;

#[derive(Default)]
pub(super) struct ScriptComponents {
    definitions: RefCell<FxHashMap<ComponentId, Rc<Definition>>>,
    /// By the address of either metatable.
    by_metatable: RefCell<FxHashMap<usize, Rc<Definition>>>,
    /// By the address of the table, which its key in the world keeps alive.
    living: RefCell<FxHashMap<usize, Instance>>,
    /// An address may be reused, but only once its table has been collected. So for a table that
    /// a script still holds, the latest entry with its address is its own.
    ended: RefCell<VecDeque<(usize, Instance)>>,
}

pub(super) struct Definition {
    component: ComponentId,
    name: String,
    /// The names of fields and methods, for suggestions.
    member_names: Vec<String>,
    field_count: usize,
    /// Maps a field's name to `true`, and a method's to the function.
    members: Anchor,
    /// The defaults that are not nil.
    defaults: Anchor,
    metatable: Anchor,
    ended_metatable: Anchor,
}

#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub(super) entity: Entity,
    pub(super) component: ComponentId,
    /// Tells it from the others that its entity has had.
    pub(super) number: u32,
}

impl ScriptComponents {
    pub(super) fn is_defined(&self, component: ComponentId) -> bool {
        self.definitions.borrow().contains_key(&component)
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

/// `world:component(name, defaults, methods)`
pub(super) fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = check::capitalised(stack, stack.arg(2), "a component's name")?;
    let given_defaults = check::optional(stack, stack.arg(3), "the defaults", check::table)?;
    let given_methods = check::optional(stack, stack.arg(4), "the methods", check::table)?;

    let (members, defaults) = (stack.table(0, 4), stack.table(0, 4));
    let mut member_names = Vec::new();
    if let Some(given) = given_defaults {
        stack.for_each_pair(given, |stack, field, default| {
            member_names.push(check::text(stack, field, "a field's name")?.to_owned());
            let declared = stack.boolean(true);
            stack.set(members, field, declared);
            if stack.type_of(default) != Type::None {
                stack.set(defaults, field, default);
            }
            Ok(())
        })?;
        copy::deepen(stack, defaults)?;
    }
    let field_count = member_names.len();
    if let Some(given) = given_methods {
        stack.for_each_pair(given, |stack, key, method| {
            let method_name = check::text(stack, key, "a method's name")?;
            match method_name {
                // A table that is written as a class has this.
                "__index" => return Ok(()),
                name if name.starts_with("__") => {
                    return Err(invalid(format_args!(
                        "a component cannot have the metamethod {name}"
                    )));
                }
                _ => {}
            }
            check::function(stack, method, &format!("the method {method_name:?}"))?;
            let field = stack.get(members, key);
            if !stack.is_nil(field) {
                return Err(invalid(format_args!("{method_name:?} is both a field and a method")));
            }
            member_names.push(method_name.to_owned());
            stack.set(members, key, method);
            Ok(())
        })?;
    }

    let component = world.define_component(name, stack.bindings().extension())?;
    let metatables = [living_metatable(stack, members), ended_metatable(stack)];
    let definition = Rc::new(Definition {
        component,
        name: name.to_owned(),
        member_names,
        field_count,
        members: stack.anchor(members),
        defaults: stack.anchor(defaults),
        metatable: stack.anchor(metatables[0]),
        ended_metatable: stack.anchor(metatables[1]),
    });
    let all = &stack.bindings().script_components;
    for metatable in metatables {
        stack.set_field(metatable, "__metatable", stack.arg(2));
        let describe = stack.function(to_string);
        stack.set_field(metatable, "__tostring", describe);
        all.by_metatable.borrow_mut().insert(stack.address(metatable), definition.clone());
    }
    all.definitions.borrow_mut().insert(component, definition);
    Ok(Returns::NOTHING)
}

fn living_metatable<'s>(stack: &mut Stack<'s>, members: Table<'_>) -> Table<'s> {
    let metatable = stack.table(0, 4);
    let index = stack.function_with(&[members.into()], read_missing);
    stack.set_field(metatable, "__index", index);
    let assign = stack.function(|stack, world| {
        let table = check::table(stack, stack.arg(1), "a component")?;
        set_checked(stack, world, table, stack.arg(2), stack.arg(3)).map(|_| Returns::NOTHING)
    });
    stack.set_field(metatable, "__newindex", assign);
    metatable
}

fn ended_metatable<'s>(stack: &mut Stack<'s>) -> Table<'s> {
    let metatable = stack.table(0, 6);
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
fn set_field(stack: &mut Stack<'_>, table: Table<'_>, key: Val<'_>, value: Val<'_>) {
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

impl Definition {
    pub(super) fn ensure_field(&self, stack: &mut Stack<'_>, key: Val<'_>) -> Result<()> {
        stack.scope(|stack| {
            let members = stack.anchored_table(self.members);
            let member = stack.get(members, key);
            match stack.type_of(member) {
                Type::Boolean => Ok(()),
                Type::Function => Err(invalid(format_args!(
                    "{:?} is a method of {}, not a field",
                    check::text(stack, key, "a method's name")?,
                    self.name
                ))),
                _ => Err(self.unknown_field(stack, key)),
            }
        })
    }

    #[cold]
    fn unknown_field(&self, stack: &mut Stack<'_>, key: Val<'_>) -> Error {
        unknown_key(stack, &format!("{} field", self.name), key, &self.member_names)
    }

    /// A new table with the defaults, and each layer of fields over them. It is no instance yet.
    pub(super) fn build<'s>(
        &self,
        stack: &mut Stack<'s>,
        world: &World,
        layers: &[Val<'_>],
    ) -> Result<Table<'s>> {
        let table = stack.table(0, self.field_count);
        stack.scope(|stack| {
            let mut holds_tables = false;
            let mut set = |stack: &mut Stack<'_>, key: Val<'_>, value: Val<'_>| {
                holds_tables |= stack.type_of(value) == Type::Table;
                set_field(stack, table, key, value);
            };
            let defaults = stack.anchored_table(self.defaults);
            stack.for_each_pair(defaults, |stack, key, value| {
                set(stack, key, value);
                Ok(())
            })?;
            for &layer in layers {
                let Some(fields) = stack.as_table(layer) else {
                    return Err(check::mismatch(stack, layer, &self.name, "a table of fields"));
                };
                // Another instance says all there is, also where its fields are nil.
                if instance_of(stack, world, fields)?
                    .is_some_and(|it| it.component == self.component)
                {
                    stack.clear(table);
                }
                stack.for_each_pair(fields, |stack, key, value| {
                    self.ensure_field(stack, key).map(|()| set(stack, key, value))
                })?;
            }
            if holds_tables { copy::deepen(stack, table) } else { Ok(()) }
        })?;
        Ok(table)
    }
}

/// The definition behind a table that is or was an instance.
fn definition_of(stack: &mut Stack<'_>, table: Table<'_>) -> Option<Rc<Definition>> {
    let address = stack.scope(|stack| stack.metatable(table).map(|found| stack.address(found)))?;
    stack.bindings().script_components.by_metatable.borrow().get(&address).cloned()
}

pub(super) fn is_instance(stack: &Stack<'_>, value: Val<'_>) -> bool {
    stack.bindings().script_components.living.borrow().contains_key(&stack.address(value))
}

/// `None` for an ordinary table, and an error for an instance that has gone.
pub(super) fn instance_of(
    stack: &mut Stack<'_>,
    world: &World,
    table: Table<'_>,
) -> Result<Option<Instance>> {
    let Some(definition) = definition_of(stack, table) else { return Ok(None) };
    let (all, address) = (&stack.bindings().script_components, stack.address(table));
    if let Some(&instance) = all.living.borrow().get(&address) {
        return Ok(Some(instance));
    }
    Err(match all.ended.borrow().iter().rfind(|(ended, _)| *ended == address) {
        Some((_, instance)) => {
            world.explain_removal(instance.entity, instance.component, instance.number)
        }
        None => {
            let reason = format_args!("this {} went too long ago to say where", definition.name);
            Error::new(ErrorKind::Stale, reason)
        }
    })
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
}

pub(super) fn end_instance(stack: &mut Stack<'_>, key: Anchor) {
    let (all, table) = (&stack.bindings().script_components, stack.anchored(key));
    let address = stack.address(table);
    let (Some(table), Some(instance)) =
        (stack.as_table(table), all.living.borrow_mut().remove(&address))
    else {
        return;
    };
    let metatable = all.definitions.borrow()[&instance.component].ended_metatable;
    let metatable = stack.anchored_table(metatable);
    stack.clear(table);
    stack.set_metatable(table, Some(metatable));
    stack.release(key);

    let mut ended = all.ended.borrow_mut();
    if ended.len() == ENDED_KEPT {
        ended.pop_front();
    }
    ended.push_back((address, instance));
}

/// A copy of an entity's instance, for the host.
pub(crate) fn read_component(
    stack: &mut Stack<'_>,
    world: &World,
    entity: Entity,
    name: &str,
) -> Result<Value> {
    let component = {
        let definitions = stack.bindings().script_components.definitions.borrow();
        let names = definitions.values().map(|definition| &definition.name);
        let found = definitions.values().find(|definition| definition.name == name);
        found.ok_or_else(|| Error::unknown_name("script component", name, names))?.component
    };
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
