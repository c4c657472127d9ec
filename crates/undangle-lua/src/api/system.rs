//! Systems written in Lua.
//!
//! A definition is a table: the functions `init` and `run`, the table that they get as `self`, and
//! the options that say when it runs.

use smallvec::SmallVec;
use undangle::{Error, Result, System, World};

use super::callback::call_back;
use super::lua_ref::LuaRef;
use super::members::world_method;
use super::registry::reaches_world;
use super::{changes, check, game_states, inherit, order, registry, tables};
use crate::state::mode::Mode;
use crate::state::{SYSTEM_SETS, SYSTEMS, Stack, Table};

pub(super) fn install(stack: &mut Stack<'_>) {
    world_method::<3>(stack, "system", define);
    world_method::<2>(stack, "system_set", define_set);
    world_method::<2>(stack, "run_schedule", run_schedule);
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
            match function {
                Some(function) => stack.call(world, function, &arguments).map(drop),
                None => Ok(()),
            }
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

/// `world:system(name, run, options)` or `world:system(name, table, options)` adds a system.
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
    order::read_options(stack, 4, definition)?;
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
        if let Some(function) = function {
            stack.set_field(definition, key, function);
        }
    }
    if !has_function(stack, definition) {
        return Err(Error::invalid("a system's table needs a run or an init function"));
    }
    for key in ["run_if", "in_state"] {
        if tables::has_field(stack, table, key) {
            let reason =
                format_args!("{key} belongs in the options, which follow a system's table");
            return Err(Error::invalid(reason));
        }
    }
    for key in ["before", "after"] {
        order::copy_names(stack, table, key, definition)?;
    }
    stack.set_field(definition, "self", table);
    Ok(())
}

fn has_function(stack: &mut Stack<'_>, definition: Table<'_>) -> bool {
    ["init", "run"].iter().any(|key| tables::has_field(stack, definition, key))
}

fn add(stack: &mut Stack<'_>, world: &mut World, name: &str, definition: Table<'_>) -> Result<()> {
    let (order, key) = (order::of(stack, SYSTEMS, name, definition)?, stack.string(name));
    world.add_script_system(name, order, ScriptSystem(LuaRef::new(stack, key)))?;
    stack.bindings().defined.borrow_mut().systems.insert(name.to_owned());
    Ok(())
}

/// `world:system_set(name, options)` says when the systems of a set run.
fn define_set(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let (name, definition) = (check::text(stack, 2, "a set's name")?, stack.table(0, 4));
    order::read_options(stack, 3, definition)?;
    if reaches_world(stack) {
        add_set(stack, world, name, definition)?;
    }
    registry::set(stack, world, SYSTEM_SETS, name, definition);
    Ok(())
}

fn add_set(
    stack: &mut Stack<'_>,
    world: &mut World,
    name: &str,
    definition: Table<'_>,
) -> Result<()> {
    world.configure_script_set(name, Some(order::of(stack, SYSTEM_SETS, name, definition)?))?;
    stack.bindings().defined.borrow_mut().sets.insert(name.to_owned());
    Ok(())
}

/// `world:run_schedule(name, dt)` runs a schedule, unless what scripts do now is not to last.
fn run_schedule(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let name = check::text(stack, 2, "a schedule's name")?;
    let dt = check::optional(stack, 3, "a schedule's dt", check::number)?.unwrap_or(world.dt());
    stack.bindings().ensure_not_migrating()?;
    if stack.bindings().mode.get().is_undone() {
        return Ok(());
    }
    changes::flush(stack, world);
    let outcome = world.run_schedule(name, dt);
    stack.check_interrupt().and(outcome)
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

/// Gives the world the game states, the sets and the systems that are defined now, in place of those
/// that were. One that it cannot take is reported.
pub(super) fn follow_registry(stack: &mut Stack<'_>, world: &mut World) {
    game_states::follow_registry(stack, world);
    // An old set could close a cycle with a new system.
    for name in std::mem::take(&mut stack.bindings().defined.borrow_mut().sets) {
        world.configure_script_set(&name, None).unwrap_or_else(|error| world.report(error));
    }
    follow_systems(stack, world);
    for name in registry::names(stack, SYSTEM_SETS) {
        let outcome = stack.scope(|stack| {
            let definition = registry::get(stack, SYSTEM_SETS, &name);
            match stack.as_table(definition) {
                Some(it) => add_set(stack, world, &name, it),
                None => Ok(()),
            }
        });
        outcome.unwrap_or_else(|error| {
            world.report(error.context(format_args!("cannot bring back the set {name:?}")))
        });
    }
}

fn follow_systems(stack: &mut Stack<'_>, world: &mut World) {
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
            Some(definition) => {
                world.reorder_system(&name, order::of(stack, SYSTEMS, &name, definition)?)
            }
            None => Ok(()),
        });
        outcome.unwrap_or_else(|error| {
            world.report(error.context(format_args!("cannot bring back the system {name:?}")))
        });
        stack.bindings().defined.borrow_mut().systems.insert(name);
    }
}
