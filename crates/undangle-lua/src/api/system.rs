//! Systems written in Lua.
//!
//! A definition is a table: the functions `init` and `run`, the table that they get as `self`, and
//! the names that the system comes `before` and `after`.

use smallvec::SmallVec;
use undangle::{Error, Order, Result, System, World};

use super::callback::call_back;
use super::lua_ref::LuaRef;
use super::members::world_method;
use super::{check, inherit, registry, tables};
use crate::state::mode::Mode;
use crate::state::{SYSTEMS, Stack, Table, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    world_method::<2>(stack, "system", define);
    world_method::<1>(stack, "get_system", |stack, world| {
        let name = name_argument(stack)?;
        let definition = registry::get(stack, SYSTEMS, name);
        let this = match stack.as_table(definition) {
            Some(definition) if world.has_system(name) || !reaches_world(stack) => {
                stack.get_field(definition, "self")
            }
            _ => stack.nil(),
        };
        Ok(stack.give(this))
    });
    world_method::<1>(stack, "remove_system", |stack, world| {
        let (name, nil) = (name_argument(stack)?, stack.nil());
        let was_defined = registry::has(stack, SYSTEMS, name);
        registry::set(stack, world, SYSTEMS, name, nil);
        Ok(if reaches_world(stack) { world.remove_system(name) } else { was_defined })
    });
}

/// Whether the world is to be told of changes to systems at once. Otherwise they may yet be undone.
fn reaches_world(stack: &Stack<'_>) -> bool {
    matches!(stack.bindings().mode.get(), Mode::Play | Mode::Reload)
}

/// Runs whichever definition has this name.
struct ScriptSystem(LuaRef);

impl ScriptSystem {
    fn call(&self, world: &mut World, function: &str, dt: Option<f64>) -> Result<()> {
        call_back(&self.0, world, |stack, world, name| {
            let definition = tables::look_up(stack, SYSTEMS, name);
            let Some(definition) = stack.as_table(definition) else { return Ok(()) };
            let [function, this] = [function, "self"]
                .map(|key| Some(stack.get_field(definition, key)).filter(|&it| !stack.is_nil(it)));
            let arguments: SmallVec<[_; 2]> =
                this.into_iter().chain(dt.map(|dt| stack.float(dt))).collect();
            function.map_or(Ok(()), |function| stack.call(world, function, &arguments).map(drop))
        })
    }
}

impl System for ScriptSystem {
    fn init(&mut self, world: &mut World) -> Result<()> {
        self.call(world, "init", None)
    }

    fn run(&mut self, world: &mut World) -> Result<()> {
        self.call(world, "run", Some(world.dt()))
    }
}

/// `world:system(name, run)` or `world:system(name, table)` adds a system.
fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let (name, definition) = (name_argument(stack)?, stack.table(0, 4));
    match stack.as_table(stack.arg(3)) {
        Some(table) => read_table(stack, table, definition)?,
        None => stack.set_field(
            definition,
            "run",
            check::function(stack, 3, "a system that is no table")?,
        ),
    }
    if reaches_world(stack) {
        add(stack, world, name, definition)?;
    }
    registry::set(stack, world, SYSTEMS, name, definition);
    Ok(())
}

fn read_table(stack: &mut Stack<'_>, table: Table<'_>, definition: Table<'_>) -> Result<()> {
    for key in ["init", "run"] {
        let value = inherit::field(stack, table, key);
        let function =
            check::optional(stack, value, &format!("a system's {key}"), check::function)?;
        function.into_iter().for_each(|function| stack.set_field(definition, key, function));
    }
    if !has_function(stack, definition) {
        return Err(Error::invalid("a system's table needs a run or an init function"));
    }
    for key in ["before", "after"] {
        let names = names_in(stack, table, key)?;
        let names = tables::push_array(stack, names, |stack, name| stack.string(name));
        stack.set_field(definition, key, names);
    }
    stack.set_field(definition, "self", table);
    Ok(())
}

fn has_function(stack: &mut Stack<'_>, definition: Table<'_>) -> bool {
    ["init", "run"].iter().any(|key| tables::has_field(stack, definition, key))
}

/// Reads a field that is a name, or an array of names.
fn names_in(stack: &mut Stack<'_>, table: Table<'_>, key: &str) -> Result<Vec<String>> {
    let role = format!("a system's {key}");
    let read = |stack: &Stack<'_>, it: Val<'_>| Ok(check::text(stack, it, &role)?.to_owned());
    let value = inherit::field(stack, table, key);
    match stack.as_table(value) {
        Some(array) => inherit::elements(stack, array, read),
        None if check::is_nil_or_none(stack, value) => Ok(Vec::new()),
        None => Ok(vec![read(stack, value)?]),
    }
}

fn order_of(stack: &mut Stack<'_>, definition: Table<'_>) -> Result<Order> {
    let order =
        names_in(stack, definition, "before")?.into_iter().fold(Order::new(), Order::before);
    Ok(names_in(stack, definition, "after")?.into_iter().fold(order, Order::after))
}

fn add(stack: &mut Stack<'_>, world: &mut World, name: &str, definition: Table<'_>) -> Result<()> {
    let (order, key) = (order_of(stack, definition)?, stack.string(name));
    world.add_script_system(name, order, ScriptSystem(LuaRef::new(stack, key)))?;
    stack.bindings().defined.borrow_mut().systems.insert(name.to_owned());
    Ok(())
}

fn name_argument<'s>(stack: &Stack<'s>) -> Result<&'s str> {
    check::text(stack, 2, "a system's name")
}

/// Drops the definitions of the systems that the host has removed or replaced.
pub(super) fn follow_world(stack: &mut Stack<'_>, world: &World) {
    if stack.bindings().mode.get() != Mode::Play {
        return;
    }
    let (all, nil) = (stack.anchored_table(SYSTEMS), stack.nil());
    for name in registry::names(stack, SYSTEMS).iter().filter(|name| !world.is_script_system(name))
    {
        stack.set_field(all, name, nil);
    }
}

/// Gives the world the systems that are defined now, in place of those that were. One that it
/// cannot take is reported.
pub(super) fn follow_registry(stack: &mut Stack<'_>, world: &mut World) {
    let mut earlier = std::mem::take(&mut stack.bindings().defined.borrow_mut().systems);
    let (all, mut present) = (stack.anchored_table(SYSTEMS), Vec::new());
    tables::visit_fields(stack, all, |stack, name, definition| {
        present.extend(
            stack
                .as_table(definition)
                .filter(|&it| has_function(stack, it))
                .map(|_| name.to_owned()),
        );
    });
    present.iter().for_each(|name| _ = earlier.remove(name));
    for name in earlier.iter().filter(|name| world.is_script_system(name)).collect::<Vec<_>>() {
        world.remove_system(name);
    }

    for name in present {
        let outcome = stack.scope(|stack| match tables::inner(stack, all, &name) {
            Some(definition) if !world.is_script_system(&name) => {
                add(stack, world, &name, definition)
            }
            definition => {
                definition.map_or(Ok(()), |it| world.reorder_system(&name, order_of(stack, it)?))
            }
        });
        outcome.unwrap_or_else(|error| {
            world.report(error.context(format_args!("cannot bring back the system {name:?}")))
        });
        stack.bindings().defined.borrow_mut().systems.insert(name);
    }
}
