//! The standard library, fitted to a game: it stays inside the game folder, and all of it can be saved.
//!
//! A module's Lua file runs once, before any script, and takes what it needs into locals so that no
//! script can change how it works. The Rust file beside it has the functions that need the world,
//! the host or the guards.

mod base;
mod chance;
mod files;
mod modules;
mod os;
mod output;

use undangle::{Result, World};

use super::members::{Give, Native};
use super::{builtins, check, globals, tables};
use crate::Options;
use crate::state::{BUILTINS, OWN_CHUNK, PRIVILEGED, Stack, Val};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World, options: &Options) -> Result<()> {
    base::install(stack, world)?;
    chance::install(stack)?;
    os::install(stack, world, options)?;
    files::install(stack, world, options)?;
    // It comes last, since `require` knows the libraries that there are by then.
    modules::install(stack, world)
}

/// Names all that scripts start with, so that saves can refer to it.
pub(super) fn name_all(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    const HIDDEN: &[u8] = b"return { ['(strings)'] = getmetatable(''), ['ipairs step'] = ipairs({}), \
                            ['utf8.codes step'] = utf8.codes(''), ['utf8.codes lax step'] = utf8.codes('', true) }";
    let globals = stack.globals();
    let main = stack.running_coroutines()[0];
    let chunk = stack.compile(OWN_CHUNK, HIDDEN)?;
    builtins::add_library(stack, builtins::GLOBALS, globals);
    builtins::name(stack, "(main coroutine)", main);
    let hidden = stack.call(world, chunk, &[])?;
    tables::visit_fields(
        stack,
        check::table(stack, hidden, "what is hidden")?,
        |stack, name, value| match stack.as_table(value) {
            Some(library) => builtins::add_library(stack, name, library),
            None => builtins::name(stack, name, value),
        },
    );

    if stack.bindings().connection().has_system_access {
        let all = stack.anchored_table(BUILTINS);
        tables::visit_fields(stack, all, |stack, name, value| {
            if leads_out_of_sandbox(name) {
                tables::insert(stack, PRIVILEGED, value);
            }
        });
    }
    Ok(())
}

/// Whether the built-in value of that name is, or leads to, a part of what system access gives.
fn leads_out_of_sandbox(name: &str) -> bool {
    match name {
        "os.clock" | "os.date" | "os.difftime" | "os.time" => false,
        // It returns the globals.
        "debug" | "debug.getupvalue" => true,
        _ => {
            let global = name.split('.').next().unwrap_or(name);
            matches!(global, "_G" | "io" | "load" | "os" | "package" | "require")
        }
    }
}

/// Puts a native function in the place of a standard one, which becomes its upvalue.
fn replace(stack: &mut Stack<'_>, path: &str, body: impl Native) -> Result<()> {
    let original = globals::get(stack, path);
    let function = stack
        .function_with(&[original], move |stack, world| Ok(body(stack, world)?.give(stack, world)));
    globals::replace(stack, path, function)
}

/// Runs one of the Lua files, with a table of `host`'s values as its argument, and pushes its result.
fn run_lua<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    text: &str,
    host: &[(&str, Val<'_>)],
) -> Result<Val<'s>> {
    let argument = stack.table(0, host.len());
    for &(name, value) in host {
        stack.set_field(argument, name, value);
    }
    let chunk = stack.compile(OWN_CHUNK, text.as_bytes())?;
    stack.call(world, chunk, &[argument.into()])
}
