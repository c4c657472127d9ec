//! `require` and `package`, confined to the game folder.

use undangle::{Error, ErrorKind, Result, World};

use super::files::read_input;
use super::run_lua;
use crate::api::sources::{self, Role};
use crate::api::{baseline, check};
use crate::files;
use crate::state::{LOAD_MODULE, MODULES, Returns, Stack};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let host = [
        ("find_module", stack.function(find_module)),
        ("require_in_play", stack.function(require_in_play)),
        ("searchpath", stack.function(searchpath)),
        ("loaded", stack.anchored(MODULES)),
    ];
    let load_module = run_lua(stack, world, include_str!("modules.lua"), &host)?;
    stack.set_anchor(LOAD_MODULE, load_module);
    Ok(())
}

/// Returns a module's compiled chunk and its path; or nothing, if there is none and the third
/// argument allows that.
fn find_module(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let name = check::text(stack, 1, "a module's name")?;
    let patterns = check::text(stack, 2, "package.path")?;
    let game = stack.bindings().game.borrow().clone();
    let no_game = || {
        Error::new(ErrorKind::UnknownName, format!("module {name:?} not found: no game is loaded"))
    };
    let (path, source) = match game
        .ok_or_else(no_game)
        .and_then(|game| files::find_module(&*game.loader, name, patterns))
    {
        Err(error) if error.kind() == ErrorKind::UnknownName && stack.is_truthy(stack.arg(3)) => {
            return Ok(Returns::NOTHING);
        }
        found => found?,
    };
    let results = [
        sources::compile_script(stack, &path, &files::decode(&path, &source)?, Role::Module)?,
        stack.string(&path),
    ];
    Ok(stack.give_all(&results))
}

/// Loads a module and returns true, unless it is part of a top level or of another module.
fn require_in_play(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = check::text(stack, 1, "a module's name")?;
    let is_in_play = !stack.bindings().recorder.is_on();
    if is_in_play {
        baseline::require_in_play(stack, world, name)?;
    }
    Ok(stack.give_boolean(is_in_play))
}

/// `package.searchpath` returns the first path that names a file of the game's, or nil and those
/// that it has tried.
fn searchpath(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let name = check::text(stack, 1, "a module's name")?;
    let patterns = check::text(stack, 2, "a search path")?;
    let separator = check::optional(stack, 3, "a separator", check::text)?.unwrap_or(".");
    let replacement = check::optional(stack, 4, "a separator", check::text)?.unwrap_or("/");
    let stem =
        if separator.is_empty() { name.to_owned() } else { name.replace(separator, replacement) };

    let mut failures = Vec::new();
    for path in patterns.split(';').map(|pattern| pattern.replace('?', &stem)) {
        if read_input(stack, &path).is_ok() {
            let found = stack.string(path);
            return Ok(stack.give(found));
        }
        failures.push(format!("no file '{path}'"));
    }
    let results = [stack.nil(), stack.string(failures.join("\n\t"))];
    stack.enforce_memory_limit().map(|()| stack.give_all(&results))
}
