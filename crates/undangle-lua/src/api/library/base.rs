//! The basic functions that must respect components, guards and saves.

use undangle::{Error, Result, World};

use super::{output, replace, run_lua};
use crate::api::{check, instances, sources, tables};
use crate::state::{Returns, Stack};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    replace(stack, "rawset", rawset)?;
    replace(stack, "setmetatable", setmetatable)?;
    replace(stack, "warn", output::warn)?;

    let host = [("write", stack.function(output::write)), ("compile", stack.function(compile))];
    run_lua(stack, world, include_str!("base.lua"), &host).map(drop)
}

/// Sets a field with no metamethod, but on a component it is checked like any assignment.
fn rawset(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let table = check::table(stack, 1, "the first argument of rawset")?;
    let (key, value) = (stack.arg(2), stack.arg(3));
    if !instances::set_checked(stack, world, table, key, value)? && !stack.set(table, key, value) {
        return Err(Error::invalid("a table's key cannot be nil or NaN"));
    }
    Ok(stack.give(table))
}

/// Sets a metatable, unless it has `__gc`.
fn setmetatable(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let table = check::table(stack, 1, "the first argument of setmetatable")?;
    let metatable = check::optional(stack, 2, "a metatable", check::table)?;
    if stack.metatable(table).is_some_and(|it| tables::has_field(stack, it, "__metatable")) {
        return Err(Error::invalid("cannot change a protected metatable"));
    }
    if metatable.is_some_and(|it| stack.has_finalizer(it)) {
        return Err(Error::invalid(
            "scripts cannot have __gc; use __close, or listen for \"despawn\"",
        ));
    }
    stack.set_metatable(table, metatable);
    Ok(stack.give(table))
}

/// Compiles a text for `load`, under a name and perhaps with an environment. It returns nil and the
/// error if that fails.
pub(super) fn compile(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let text = stack.as_bytes(stack.arg(1)).unwrap_or_default();
    let name = stack
        .as_bytes(stack.arg(2))
        .ok_or_else(|| check::mismatch(stack, 2, "a chunk's name", "a string"))?;
    let results = match sources::compile_chunk(stack, &String::from_utf8_lossy(name), text) {
        Ok(main) => {
            let environment = stack.as_closure(main).and_then(|main| stack.variable_of(main, 0));
            if let Some(it) = environment.filter(|_| stack.arg_count() > 2) {
                stack.set_variable(it, stack.arg(3));
            }
            vec![main]
        }
        Err(error) => vec![stack.nil(), stack.string(error.reason())],
    };
    stack.enforce_memory_limit().map(|()| stack.give_all(&results))
}
